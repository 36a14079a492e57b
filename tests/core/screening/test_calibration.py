"""The bound on misses, on made-up visits whose true share of misses is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from core.errors import AnalysisError
from core.pipeline.triage import Triage, doubt
from core.pipeline.triage_rule import POSSIBLE_EMERGENCY, SIGN_REASONS, WEAK_SIGNS
from core.screening.calibration.cases import Case, weighted
from core.screening.calibration.figures import Figures, cleared
from core.screening.calibration.limit import bound_on_misses, fit_limit
from core.screening.shares import Share

SHIPPED, REFERRED_FROM = 0.3, 0.8
HEALTHY = stats.beta(1.5, 5)


def case(score, outcome="refer"):
    score = round(float(score), 4)
    level = "routine" if score < SHIPPED else "borderline" if score < REFERRED_FROM else "refer"
    return Case(level=level, score=score, movable=level != "refer", outcome=outcome)


def drawn(scores, count, outcome, rng):
    return [case(score, outcome) for score in scores.rvs(count, random_state=rng)]


@pytest.mark.parametrize(
    ("scores", "count"),
    [(stats.beta(5, 2), 30), (stats.beta(2.5, 1), 60), (stats.beta(0.6, 0.4), 130), (stats.uniform(), 400)],
    ids=["few", "near the shipped limit", "two humps", "flat"],
)
def test_the_bound_holds_in_the_long_run_and_on_a_second_sample_and_is_not_idle(scores, count):
    rng, true_shares, next_shares, bounds = np.random.default_rng(0), [], [], []
    for _ in range(200):
        fit = fit_limit(drawn(scores, count, "refer", rng), shipped=SHIPPED)
        limit = min(fit.routine_below, REFERRED_FROM)
        bounds.append(fit.bound)
        true_shares.append(scores.cdf(limit))
        next_shares.append(np.mean(scores.rvs(count, random_state=rng) < limit))
    assert np.mean(np.greater(true_shares, bounds)) <= 0.05
    assert np.mean(np.greater(next_shares, bounds)) <= 0.05
    assert np.mean(true_shares) > np.mean(bounds) / 6


def test_the_bound_holds_when_low_scores_are_seldom_signed_but_not_if_that_is_ignored():
    rng, scores, broken = np.random.default_rng(0), stats.beta(2.5, 1.2), {"weighted": 0, "ignored": 0}
    for _ in range(40):
        visits = drawn(scores, 900, "refer", rng) + drawn(HEALTHY, 300, "routine", rng)
        unsigned = (each.level == "routine" and rng.random() > 0.15 for each in visits)
        visits = [
            each.model_copy(update={"outcome": None}) if no else each for each, no in zip(visits, unsigned, strict=True)
        ]
        for name, signed in (("weighted", weighted(visits)[0]), ("ignored", [each for each in visits if each.outcome])):
            fit = fit_limit(signed, shipped=SHIPPED)
            broken[name] += scores.cdf(fit.routine_below) > fit.bound
    assert broken["weighted"] <= 2 and broken["ignored"] > 30


def test_with_no_miss_the_bound_is_at_least_the_exact_binomial_one():
    assert all(1 - 0.05 ** (1 / count) <= bound_on_misses(0, count) + 1e-12 < 6 / count for count in range(10, 300, 7))


def test_a_small_sample_states_a_wider_bound_and_a_smaller_one_is_refused():
    diseased = [case(score) for score in np.linspace(0.4, 0.99, 50)]
    unscored = Case(level="routine", score=None, movable=False, outcome="refer")
    ungradable = Case(level="ungradable", score=0.1, movable=False, outcome="refer")
    fit = fit_limit(diseased, shipped=SHIPPED)
    assert (fit.routine_below, fit.bound) == (0.4, 0.1)
    with pytest.raises(
        AnalysisError, match=r"too few diseased visits: 24\. Another 2000 could not be graded\. A calibration takes 25"
    ):
        fit_limit(diseased[:24] + [case(0.1, "routine"), unscored, ungradable] * 1000, shipped=SHIPPED)
    with pytest.raises(AnalysisError, match=r"5\.0% on misses takes 100"):
        fit_limit(diseased, shipped=SHIPPED, bound=0.05)


@pytest.mark.parametrize(("missed", "limit"), [(0, 0.52), (2, 0.5), (3, SHIPPED), (5, SHIPPED), (6, 0.05), (20, 0.05)])
def test_the_limit_moves_only_if_it_misses_under_three_or_over_five_in_a_hundred(missed, limit):
    scores = [
        *(0.01 * each for each in range(missed)),
        *(0.5 + 0.01 * each for each in range(50)),
        *[1] * (50 - missed),
    ]
    fit = fit_limit(list(map(case, scores)), shipped=SHIPPED)
    assert (fit.routine_below, fit.bound) == (limit, bound_on_misses(min(max(missed, 2), 5), 100))


def test_one_wrong_label_in_a_small_sample_widens_the_bound_and_leaves_the_limit():
    referred = [case(0.9)] * 39
    sound, mislabelled = (fit_limit([*referred, case(score)], shipped=SHIPPED) for score in (0.9, 0.001))
    assert sound.routine_below == mislabelled.routine_below == SHIPPED and sound.bound < mislabelled.bound


def test_the_limit_goes_no_higher_than_the_scores_seen_and_clears_no_urgent_visit():
    referred = [case(0.9)] * 1000
    assert fit_limit([*referred, case(0.5, "routine")], shipped=SHIPPED).routine_below == 0.5001
    assert fit_limit(referred, shipped=SHIPPED).routine_below == SHIPPED
    fit = fit_limit([*referred, case(0.5, "routine"), case(0.2, "urgent")], shipped=SHIPPED)
    assert (fit.routine_below, fit.held_by_urgent) == (0.2, True)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.sampled_from([0.0, 0.1, 0.25, 0.5, 0.7, 0.9, 1.0]), min_size=40, max_size=300))
def test_tied_scores_never_let_more_be_missed_than_the_bound_allows(scores):
    cases = list(map(case, scores))
    fit = fit_limit(cases, shipped=SHIPPED)
    missed = sum(each.under(fit.routine_below).is_missed for each in cases)
    assert bound_on_misses(missed, len(cases)) <= fit.bound
    assert cleared(cases, np.array([fit.routine_below])) == missed / len(cases)


@pytest.mark.parametrize("reason", [POSSIBLE_EMERGENCY, doubt("eye_missing", ""), *SIGN_REASONS], ids=lambda r: r.code)
def test_no_limit_clears_a_sign_a_possible_emergency_or_a_doubt(reason):
    triage = Triage.of([reason, WEAK_SIGNS], (), score=0.4)
    assert Case.of(triage, "refer").under(1).level == triage.level != "routine"
    assert Case.of(Triage.of([WEAK_SIGNS], (), score=0.4), "refer").under(1).level == "routine"


def test_the_figures_count_any_level_but_routine_as_found_and_weigh_the_unsigned():
    ungradable = Case(level="ungradable", score=None, movable=False, outcome="refer")
    signed = [case(0.1), case(0.5), case(0.9), ungradable, case(0.1, "routine"), case(0.5, "routine")]
    figures = Figures.of([*signed, case(0.5, "ungradable")])
    assert (figures.sensitivity, figures.specificity) == (Share.counted(3, 4), Share.counted(1, 2))
    assert figures.ungradable == Share.counted(1, 7)

    # Each of the two signed routine visits stands for five.
    standing, unaccounted = weighted([*signed, *[case(0.1, None)] * 8])
    sensitivity = Figures.of(standing).sensitivity
    assert (sensitivity.count, sensitivity.of, sensitivity.value, unaccounted) == (3, 4, 3 / 8, [])
    assert sensitivity.low < figures.sensitivity.low


def test_routine_visits_that_were_signed_only_from_the_top_of_the_queue_do_not_stand_for_the_rest():
    visits = [case(score, "routine" if score > 0.25 else None) for score in np.linspace(0, 0.29, 90)]
    assert len(weighted(visits)[1]) == 60
