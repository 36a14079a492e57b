import pytest
from skimage.data import retina

from benchmarks.accuracy.running import analyse_pixels
from core.analyses.conditions.result import Condition
from core.pipeline.options import Options
from core.pipeline.triage_rule import SCREENING_ANALYSES, triage_of

SEEN, UNKNOWN = Condition(present=True, probability=0.9), Condition(present=None, probability=0.1)


@pytest.fixture(scope="module")
def healthy():
    return analyse_pixels(retina(), Options(analyses=SCREENING_ANALYSES)).result


def changed(result, **sections):
    updates = {name: getattr(result, name).model_copy(update=fields) for name, fields in sections.items()}
    return triage_of(result.model_copy(update=updates))


@pytest.mark.parametrize(
    ("grade", "referable", "level", "codes"),
    [
        (0, False, "routine", []),
        (1, False, "routine", []),
        (None, None, "ungradable", ["undecided"]),
        (2, True, "refer", ["moderate_retinopathy"]),
        (3, True, "urgent", ["severe_retinopathy"]),
        (4, True, "urgent", ["proliferative_retinopathy"]),
    ],
)
def test_the_level_follows_the_grade(healthy, grade, referable, level, codes):
    triage = changed(healthy, retinopathy={"grade": grade, "referable": referable})
    assert (triage.level, [each.code for each in triage.reasons]) == (level, codes)


@pytest.mark.parametrize(
    ("name", "part"),
    [("glaucoma", "disc"), ("macular_degeneration", "macula"), ("cataract", "conditions"), ("myopia", "conditions")],
)
def test_a_condition_refers_under_its_own_name_and_doubt_is_never_routine(healthy, name, part):
    triage = changed(healthy, conditions={name: SEEN, "abnormal": SEEN})
    assert (triage.level, [each.code for each in triage.reasons]) == ("refer", [f"suspected_{name}"])
    triage = changed(healthy, conditions={name: UNKNOWN})
    assert (triage.level, triage.not_assessed) == ("ungradable", (part,))


def test_an_abnormality_without_a_name_refers(healthy):
    assert [each.code for each in changed(healthy, conditions={"abnormal": SEEN}).signs] == ["other_abnormality"]


@pytest.mark.parametrize("name", SCREENING_ANALYSES)
def test_routine_needs_every_screening_analysis(healthy, name):
    triage = triage_of(healthy.model_copy(update={name: None}))
    assert triage.level == "ungradable" and name in triage.not_assessed
