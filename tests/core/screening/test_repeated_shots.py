"""What a second shot of an eye can take away from the first, and what it cannot."""

from dataclasses import replace

import pytest

from core.analyses.quality.reasons import reason
from core.pipeline.triage import Calibration
from core.pipeline.triage_rule import calibrated
from tests.core.screening.test_exams import shot
from tests.core.screening.test_visit_score import SICK, reasons, screened, state, visit

VERY_CLEAR = -7


def told_to_retake(job, code):
    quality = job.result.quality.retaken_for(reason(code))
    return replace(job, result=job.result.model_copy(update={"quality": quality}))


def test_a_shot_that_cuts_the_disc_does_not_outvote_the_glaucoma_in_its_retake():
    cut = told_to_retake(screened("right", VERY_CLEAR, shows=("macula",)), "disc_at_rim")
    assert reasons(visit(cut, screened("right", SICK, glaucoma=True))) == [("suspected_glaucoma", "right")]


def test_one_part_of_the_periphery_does_not_outvote_another():
    scar, elsewhere = screened("right", SICK, "other", inflammation=True), screened("right", VERY_CLEAR, "other")
    assert reasons(visit(screened("right"), scar, elsewhere)) == [("suspected_inflammation", "right")]


def test_a_sign_that_is_outvoted_leaves_its_doubt_about_an_emergency():
    result = visit(screened("right", SICK, emergency=None), screened("right", VERY_CLEAR))
    assert reasons(result) == [("possible_emergency", "right")]


def test_only_a_majority_outvotes_a_possible_emergency():
    unsure, sick = screened("right", emergency=None), screened("right", SICK, emergency=None)
    assert visit(unsure, screened("right"), screened("right")).triage.level == "routine"
    assert visit(unsure, sick, screened("right")).triage.level == "borderline"


@pytest.mark.parametrize("code", ["off_centre", "wrong_field"])
def test_a_possible_emergency_counts_in_a_sharp_shot_that_was_told_to_retake(code):
    aside = told_to_retake(screened("right", 2, "other", emergency=None), code)
    result = visit(aside, screened("right"))
    assert reasons(result) == [("possible_emergency", "right")]
    assert state(result, "conditions.emergency.present") == "undetermined"


def test_a_calibration_has_no_say_in_the_vote_on_an_emergency():
    shots, loose = [screened("right", emergency=None), screened("right", 1), screened("right")], 0.9
    calibration = Calibration(name="own", routine_below=loose)
    under_it = [replace(each, result=calibrated(each.result, calibration)) for each in shots]
    assert reasons(visit(*under_it, calibration=calibration)) == reasons(visit(*shots))


def test_a_better_shot_does_not_rule_out_what_made_the_eye_borderline():
    result = visit(screened("right", emergency=None), screened("right", score=5))
    assert (result.triage.level, state(result, "conditions.emergency.present")) == ("borderline", "undetermined")


@pytest.mark.parametrize(("field", "shows"), [("disc", ("macula",)), ("macula", ("disc",))])
def test_a_shot_that_misses_its_own_place_leaves_a_complete_visit_gradable(field, shows):
    result = visit(screened("right", field=field, shows=shows), screened("right", score=5))
    assert (result.verdict, result.triage.level) == ("accept", "routine")


@pytest.mark.parametrize("score", [1, 4], ids=["poor", "good"])
def test_shots_that_miss_an_emergency_do_not_lower_the_score(score):
    seen = screened("right", SICK, score=score, detachment=True, emergency=True)
    assert visit(seen, screened("right"), screened("right", field="disc")).triage.score == visit(seen).triage.score


def test_a_rerun_that_has_not_screened_keeps_the_score_with_the_signs():
    seen, again = screened("right", SICK, detachment=True, emergency=True), shot("right", "macula")
    assert visit(seen, replace(again, rerun_of=seen.job_id)).triage.score == visit(seen).triage.score
