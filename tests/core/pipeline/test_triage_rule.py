import pytest
from skimage.data import retina

from benchmarks.accuracy.running import analyse_pixels
from core.analyses.conditions.catalogue import CONDITIONS
from core.analyses.conditions.result import Condition
from core.pipeline.options import Options
from core.pipeline.triage import Calibration
from core.pipeline.triage_rule import SCREENING_ANALYSES, calibrated, routine_below, triage_of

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
        (None, None, "routine", []),
        (2, True, "refer", ["moderate_retinopathy"]),
        (3, True, "urgent", ["severe_retinopathy"]),
        (4, True, "urgent", ["proliferative_retinopathy"]),
    ],
)
def test_the_level_follows_the_grade(healthy, grade, referable, level, codes):
    triage = changed(healthy, retinopathy={"grade": grade, "referable": referable})
    assert (triage.level, [each.code for each in triage.reasons]) == (level, codes)


@pytest.mark.parametrize("condition", CONDITIONS, ids=lambda each: each.name)
def test_a_condition_is_given_under_its_own_name_and_level(healthy, condition):
    emergency = {"emergency": SEEN} if condition.level == "urgent" else {}
    triage = changed(healthy, conditions={condition.name: SEEN, "abnormal": SEEN, **emergency})
    assert (triage.level, [each.code for each in triage.reasons]) == (condition.level, [f"suspected_{condition.name}"])


@pytest.mark.parametrize(("name", "place"), [("glaucoma", "disc"), ("macular_degeneration", "macula")])
def test_a_place_out_of_view_is_never_routine(healthy, name, place):
    triage = changed(healthy, conditions={name: UNKNOWN}, anatomy={"shows": tuple({"disc", "macula"} - {place})})
    assert (triage.level, triage.not_assessed) == ("ungradable", (place,))


def test_weak_signs_in_a_good_photograph_are_borderline_until_a_calibration_clears_them(healthy):
    weak = Condition(present=None, probability=round(routine_below(None) + 0.01, 4))
    result = healthy.model_copy(update={"conditions": healthy.conditions.model_copy(update={"abnormal": weak})})
    assert [(each.code, each.level) for each in triage_of(result).reasons] == [("weak_signs", "borderline")]
    cleared = calibrated(result, Calibration(name="own", routine_below=0.99)).triage
    assert (cleared.level, cleared.calibration, cleared.score) == ("routine", "own", weak.probability)


@pytest.mark.parametrize(("present", "code"), [(None, "possible_emergency"), (True, "other_emergency")])
def test_no_calibration_clears_an_emergency(healthy, present, code):
    conditions = healthy.conditions.model_copy(update={"emergency": Condition(present=present, probability=0.1)})
    triage = triage_of(healthy.model_copy(update={"conditions": conditions}), Calibration(name="own", routine_below=1))
    assert [each.code for each in triage.reasons] == [code]


def test_an_unnamed_emergency_is_not_hidden_by_a_milder_name(healthy):
    triage = changed(healthy, conditions={"myopia": SEEN, "emergency": SEEN, "abnormal": SEEN})
    assert [each.code for each in triage.reasons] == ["other_emergency", "suspected_myopia"]


def test_an_abnormality_without_a_name_refers(healthy):
    assert [each.code for each in changed(healthy, conditions={"abnormal": SEEN}).signs] == ["other_abnormality"]


@pytest.mark.parametrize("name", SCREENING_ANALYSES)
def test_routine_needs_every_screening_analysis(healthy, name):
    triage = triage_of(healthy.model_copy(update={name: None}))
    assert triage.level == "ungradable" and name in triage.not_assessed
