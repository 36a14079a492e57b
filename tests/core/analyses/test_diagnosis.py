"""What is made of the evidence, with decisions that each read one made-up number."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.analyses.conditions.catalogue import CONDITIONS
from core.analyses.evidence.decisions import Decision, Legibility
from core.analyses.evidence.diagnosis import diagnose

NAMES = (
    *("abnormal", "acute", "severe", "proliferative", "moderate", "diabetic", "retinopathy", "other"),
    *(each.name for each in CONDITIONS),
)
DECISIONS = {
    name: Decision(weights={name: 1}, intercept=0, absent_below=0.3, present_above=0.7, plain_above=0.95)
    for name in NAMES
}
CLEAR, WEAK, SEEN, PLAIN = -3, 0, 2, 5
GOOD, POOR = Legibility(gradable=True, rules_out=True), Legibility(gradable=False, rules_out=False)


def diagnosis(legibility=GOOD, **evidence):
    return diagnose(dict.fromkeys(NAMES, CLEAR) | {"diabetic": SEEN} | evidence, legibility, DECISIONS)


@pytest.mark.parametrize(("abnormal", "expected"), [(CLEAR, False), (WEAK, None), (SEEN, True)])
def test_a_disease_is_named_only_in_a_photograph_that_shows_disease(abnormal, expected):
    found = diagnosis(abnormal=abnormal, glaucoma=SEEN, moderate=SEEN)
    assert found.conditions["glaucoma"].present is found.referable.present is expected


@pytest.mark.parametrize(
    ("evidence", "grade"), [({}, 2), ({"severe": SEEN}, 3), ({"severe": SEEN, "proliferative": SEEN}, 4)]
)
def test_retinopathy_is_graded_by_its_worst_sign(evidence, grade):
    found = diagnosis(abnormal=SEEN, moderate=SEEN, **evidence)
    assert (found.grade, found.emergency.present) == (grade, grade > 2)


def test_a_vein_occlusion_is_no_retinopathy_and_a_branch_one_no_emergency():
    bleeding = {"abnormal": SEEN, "moderate": SEEN, "severe": SEEN, "diabetic": CLEAR}
    named, unnamed = diagnosis(**bleeding, branch_vein_occlusion=SEEN), diagnosis(**bleeding)
    assert named.referable.present is named.grade is unnamed.grade is None
    assert not named.emergency.present and unnamed.emergency.present


@pytest.mark.parametrize(
    ("evidence", "detachment", "dystrophy"),
    [
        ({"acute": SEEN}, None, None),
        ({"acute": SEEN, "moderate": SEEN}, None, False),
        ({"acute": SEEN, "tumour": SEEN}, False, False),
        ({"acute": SEEN, "severe": SEEN}, False, False),
        ({"acute": WEAK}, None, None),
        ({}, False, None),
        ({"laser_scars": SEEN}, False, False),
    ],
)
def test_disease_without_a_name_rules_out_no_rare_condition_of_its_level(evidence, detachment, dystrophy):
    found = diagnosis(abnormal=SEEN, **evidence).conditions
    assert (found["detachment"].present, found["dystrophy"].present) == (detachment, dystrophy)
    assert found["glaucoma"].present is False


@pytest.mark.parametrize(("acute", "expected"), [(CLEAR, None), (SEEN, None), (PLAIN, True)])
def test_a_poor_photograph_shows_only_what_is_plain_and_rules_nothing_out(acute, expected):
    found = diagnosis(POOR, acute=acute)
    assert found.emergency.present is found.abnormal.present is expected


@settings(derandomize=True, deadline=None)
@given(
    st.fixed_dictionaries(dict.fromkeys(NAMES, st.sampled_from([CLEAR, WEAK, SEEN, PLAIN]))),
    st.sampled_from([GOOD, POOR]),
)
def test_the_answers_never_contradict_each_other(evidence, legibility):
    found = diagnosis(legibility, **evidence)
    named = [each for each in CONDITIONS if found.conditions[each.name].present]
    if named or found.referable.present or found.emergency.present:
        assert found.abnormal.present
    if any(each.level == "urgent" for each in named) or (found.grade or 0) > 2:
        assert found.emergency.present
    assert (found.grade is None) == (not found.referable.present)
