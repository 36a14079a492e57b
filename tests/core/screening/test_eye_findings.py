"""What holds for an eye, from all its photographs."""

import pytest

from core.analyses.conditions.result import Condition
from testkit.made_visits import exudates, shot, visit, visits_with_an_extra_shot

POOR = {"quality": {"verdict": "retake", "score": 1.5, "grade": 2}}
# Only a result without a score, as release 0.2.0 stored, leaves weak evidence undecided.
UNSCORED = {"emergency": None}


def left(of, code):
    return next(each for each in of.result.eyes.left.findings if each.code == code)


def test_a_missing_field_leaves_disease_open_but_not_the_place_that_was_seen():
    made = visit(shot("left"), protocol="two-field")
    assert {each.state for each in made.result.eyes.right.findings} == {"not_assessed"}
    assert left(made, "exudates.present").state == "undetermined"
    assert left(made, "exudates.within_one_dd").state == "not_found"


@pytest.mark.parametrize(("disc", "state"), [(exudates(False), "undetermined"), (exudates(True, None, 3), "suspected")])
def test_a_clear_disc_does_not_speak_for_an_unreadable_macula(disc, state):
    made = visit(shot("left", "disc", exudates=disc), shot("left", **POOR, exudates=exudates(None)))
    assert left(made, "exudates.present").state == state


@pytest.mark.parametrize(
    ("unsure", "other", "state"), [("macula", "disc", "undetermined"), ("disc", "macula", "not_found")]
)
def test_only_a_shot_that_is_not_centred_on_the_macula_may_leave_it_to_another(unsure, other, state):
    made = visit(
        shot("left", unsure, exudates=exudates(None), conditions=UNSCORED),
        shot("left", other, exudates=exudates(False, False)),
    )
    assert left(made, "exudates.within_one_dd").state == state


@pytest.mark.parametrize(
    ("other", "present", "near"),
    [
        ({"field": "disc", "exudates": exudates(True, True, 3)}, "suspected", "suspected"),
        ({"field": "disc", "exudates": exudates(False)}, "not_found", "not_found"),
        ({"field": "disc", "exudates": exudates(None)}, "undetermined", "not_found"),
        ({"field": "disc", "exudates": None}, "undetermined", "not_found"),
        ({**POOR, "exudates": exudates(None)}, "not_found", "not_found"),
        ({**POOR, "exudates": exudates(True, True, 3)}, "suspected", "suspected"),
    ],
)
def test_disease_counts_from_every_photograph_and_doubt_from_those_relied_on(other, present, near):
    made = visit(shot("left", **other), shot("left"))
    assert (left(made, "exudates.present").state, left(made, "exudates.within_one_dd").state) == (present, near)


def test_nothing_is_ruled_out_that_the_triage_leaves_open():
    made = {name: each for name, (each, _) in visits_with_an_extra_shot().items()}
    cleared = {name: left(each, "conditions.cataract.present").state == "not_found" for name, each in made.items()}
    assert cleared == {name: each.result.triage.level == "routine" for name, each in made.items()}


def test_a_better_shot_does_not_rule_out_what_an_unnamed_emergency_may_be():
    seen, unsure = Condition(present=True, probability=0.9), Condition(present=None, probability=0.3)
    lesser = shot(
        "left", quality={"score": 3.0}, conditions={"emergency": seen, "abnormal": seen, "detachment": unsure}
    )
    made = visit(lesser, shot("left"))
    assert [each.code for each in made.result.eyes.left.triage.reasons] == ["other_emergency"]
    assert left(made, "conditions.detachment.present").state == "undetermined"


def test_a_grade_is_the_eyes_worst_and_a_figure_that_of_its_best_photograph_that_has_one():
    shots = (("macula", 1, None), ("disc", 3, 0.5), ("temporal", None, 0.9))
    made = visit(
        *(
            shot("left", field, retinopathy={"grade": grade}, cup={"vertical_ratio": ratio})
            for field, grade, ratio in shots
        )
    )
    grade, ratio = left(made, "retinopathy.grade"), left(made, "cup.vertical_ratio")
    assert (grade.value, grade.job_id, ratio.value, ratio.state) == (3, "job_1", 0.5, "measured")
