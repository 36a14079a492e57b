"""A visit's one score, what its photographs cover, and its eyes' findings, from made-up results."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit

from core.analyses.conditions.catalogue import CONDITIONS
from core.analyses.conditions.result import Condition, Conditions
from core.analyses.lesions.exudates.result import Exudates
from core.analyses.quality.reasons import reason
from core.analyses.retinopathy.result import Retinopathy
from core.pipeline.triage import LEVELS, Calibration
from core.pipeline.triage_rule import routine_below, triage_of
from core.screening.exams.summary import summarise
from tests.core.screening.test_exams import shot

MADE = {"method": "network", "model_version": "0"}
CLEAR, WEAK, SICK = -6, 1.5, 5


def screened(eye, risk=CLEAR, field="macula", *, score=4, shows=("macula", "disc"), adequate_as=(), **found):
    """`risk` is in log odds above the limit. `found` gives conditions their answers."""
    made, probability = shot(eye, field, (score,) * 4), round(float(expit(logit(routine_below(None)) + risk)), 4)
    clear = False if score >= 2.5 else None
    answers = {each.name: clear if each.place in (None, *shows) else None for each in CONDITIONS}
    answers |= {"emergency": clear, "abnormal": True if risk >= SICK else None if risk >= 0 else clear} | found
    sections = {
        "anatomy": made.result.anatomy.model_copy(update={"shows": shows, "adequate_as": adequate_as}),
        "conditions": Conditions(
            **MADE, **{name: Condition(present=each, probability=probability) for name, each in answers.items()}
        ),
        "retinopathy": Retinopathy(**MADE, grade=None if clear is None else 0, referable=clear, probability=0),
        "exudates": Exudates.model_construct(
            **MADE, present=clear, count=0, within_one_dd=clear if "macula" in shows else None, fovea_distance_dd=None
        ),
    }
    result = made.result.model_copy(update=sections)
    return replace(made, result=result.model_copy(update={"triage": triage_of(result)}))


def visit(*right, protocol=None, **more):
    return summarise([screened("left", field=field) for field in ("macula", "disc")] + [*right], protocol, **more)


def reasons(result):
    return [(each.code, each.eye) for each in result.triage.reasons]


def state(result, code, eye="right"):
    return next(each.state for each in getattr(result.eyes, eye).findings if each.code == code)


def test_weak_signs_in_both_eyes_are_borderline_and_a_calibration_moves_the_limit():
    shots = [screened(eye, WEAK) for eye in ("right", "left")]
    assert reasons(summarise(shots, None)) == [("weak_signs", "right"), ("weak_signs", "left")]
    own = summarise(shots, None, calibration=Calibration(name="own", routine_below=0.999)).triage
    assert (own.level, own.calibration) == ("routine", "own")


def test_a_clear_visit_clears_the_findings_that_one_weak_photograph_left_open():
    result = visit(screened("right", 0.1), screened("right"))
    assert (result.triage.level, state(result, "conditions.abnormal.present")) == ("routine", "not_found")


@pytest.mark.parametrize("emergency", [None, True])
def test_no_calibration_and_no_other_field_clears_an_emergency(emergency):
    shots = screened("right", field="disc", emergency=emergency), screened("right")
    triage = visit(*shots, calibration=Calibration(name="own", routine_below=1)).triage
    assert triage.level == ("urgent" if emergency else "borderline")


def test_repeats_of_a_field_outweigh_one_stray_sign_but_never_an_urgent_one():
    repeats = [screened("right"), screened("right")]
    result = visit(screened("right", SICK, glaucoma=True), *repeats)
    assert (result.triage.level, state(result, "conditions.glaucoma.present")) == ("routine", "not_found")
    assert visit(screened("right", SICK, detachment=True, emergency=True), *repeats).triage.level == "urgent"
    other_field = visit(screened("right", SICK, "disc", glaucoma=True), *repeats)
    assert reasons(other_field) == [("suspected_glaucoma", "right")]
    assert state(other_field, "conditions.glaucoma.present") == "suspected"


_RISKS = st.floats(-5, 6)


@settings(derandomize=True, deadline=None)
@given(_RISKS, _RISKS, st.lists(st.floats(0, 3), min_size=1, max_size=4), st.sampled_from(["macula", "disc"]))
def test_more_photographs_that_look_no_worse_never_make_a_visit_worse(right, left, margins, field):
    shots = [screened("right", right), screened("left", left)]
    before = summarise(shots, None).triage
    after = summarise(shots + [screened("right", right - each, field) for each in margins], None).triage
    assert after.score <= before.score and LEVELS.index(after.level) >= LEVELS.index(before.level)


_SHOTS = st.builds(
    screened,
    st.sampled_from(["left", "right", None]),
    _RISKS,
    st.sampled_from(["disc", "macula", "temporal"]),
    score=st.sampled_from([1, 3, 5]),
) | st.builds(screened, st.sampled_from(["left", "right"]), _RISKS, st.just("disc"), shows=st.just(("disc",)))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(_SHOTS, min_size=2, max_size=6), st.sampled_from([None, "one-field", "two-field"]))
def test_a_visit_is_ungradable_only_if_it_is_incomplete_and_routine_only_if_it_is_complete(shots, protocol):
    result = summarise(shots, protocol)
    assert result.triage.level != ("ungradable" if result.verdict == "accept" else "routine")


def test_an_eye_without_a_view_of_its_macula_is_asked_for_one_before_the_analyses_end():
    eye = visit(replace(screened("right", field="disc", shows=("disc",)), ended=False)).eyes.right
    assert (eye.verdict, eye.missing_fields) == ("retake", ("macula",))


def test_a_disc_at_the_rim_is_made_up_for_by_a_shot_of_the_disc_which_also_clears_glaucoma():
    cut = screened("right", shows=("macula",))
    quality = cut.result.quality.retaken_for(reason("disc_at_rim"))
    cut = replace(cut, result=cut.result.model_copy(update={"quality": quality}))
    alone, helped = visit(cut), visit(cut, screened("right", field="disc", shows=("disc",)), protocol="two-field")
    assert (alone.eyes.right.retake_fields, state(alone, "conditions.glaucoma.present")) == (
        ("macula",),
        "undetermined",
    )
    assert (helped.triage.level, state(helped, "conditions.glaucoma.present")) == ("routine", "not_found")


@pytest.mark.parametrize("order", [1, -1])
def test_a_spare_shot_that_is_adequate_serves_as_the_missing_field(order):
    both = screened("right", score=5, adequate_as=("macula", "disc"))
    plain = screened("right", adequate_as=("macula",))
    eye = visit(*[both, plain][::order], protocol="two-field").eyes.right
    assert (eye.verdict, eye.best_shots) == ("accept", {"disc": both.job_id, "macula": plain.job_id})
    assert visit(both, protocol="two-field").eyes.right.missing_fields == ("disc",)


def test_a_poor_shot_that_is_framed_for_the_missing_field_is_the_one_to_retake():
    poor, plain = screened("right", score=1, adequate_as=("macula", "disc")), screened("right")
    eye = visit(poor, plain, protocol="two-field").eyes.right
    assert (eye.missing_fields, eye.retake_fields, eye.best_shots["macula"]) == ((), ("disc",), plain.job_id)


def test_an_absent_eye_needs_no_photograph_unless_there_is_one():
    result = visit(protocol="two-field", absent_eye="right")
    assert (result.verdict, result.triage.level, result.eyes.right.absent) == ("accept", "routine", True)
    seen = visit(screened("right", SICK, myopia=True), absent_eye="right")
    assert (reasons(seen), seen.eyes.right.absent) == ([("suspected_myopia", "right")], False)


@pytest.mark.parametrize(("field", "other", "level"), [("disc", "macula", "routine"), ("macula", "disc", "ungradable")])
def test_a_shadow_on_the_macula_calls_for_a_retake_only_in_its_own_field(field, other, level):
    shaded = screened("right", field=field)
    quality = shaded.result.quality.retaken_for(reason("macula_unreadable"))
    shaded = replace(shaded, result=shaded.result.model_copy(update={"quality": quality}))
    assert visit(shaded, screened("right", field=other), protocol="two-field").triage.level == level
