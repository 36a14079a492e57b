"""The lesions, retinopathy and conditions, through the shipped networks, on painted pictures."""

from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest
from skimage.data import retina

from benchmarks.accuracy.running import analyse_pixels
from core import networks
from core.analyses.conditions.detection import find_conditions
from core.analyses.evidence.decisions import decisions
from core.analyses.evidence.lesion_maps import LESIONS
from core.analyses.evidence.spots import Spots
from core.exports.catalogue import artifacts_of
from core.pipeline.options import Options
from core.screening.scoring import lesion_scores
from testkit.bleeding import bleeding_retina
from tests.core.analyses.test_exudates import scene_with

SCREENING = Options(analyses=(*LESIONS, "retinopathy", "conditions"))


@pytest.fixture(scope="module")
def diseased():
    return analyse_pixels(bleeding_retina()[0], SCREENING)


def test_a_healthy_retina_is_routine():
    result = analyse_pixels(retina(), SCREENING).result
    assert (result.triage.level, result.triage.reasons, result.triage.not_assessed) == ("routine", (), ())
    assert result.retinopathy.referable is False
    # This retina has a red dot, which puts its microaneurysms at their limit.
    assert result.retinopathy.grade == int(result.microaneurysms.present)
    assert {(each.present, each.count) for each in (result.exudates, result.haemorrhages, result.cotton_wool)} == {
        (False, 0)
    }
    assert result.conditions.abnormal.present is False


@pytest.mark.parametrize("name", LESIONS[1:])
def test_each_kind_of_lesion_is_found_and_counted_as_its_mask_shows(diseased, name):
    section, scores = getattr(diseased.result, name), lesion_scores(diseased.mask(name), bleeding_retina()[1][name])
    assert section.present and section.count == scores.found_lesions == len(section.lesions)
    assert scores.sensitivity >= 0.5 and scores.ppv >= 0.5


def test_retinopathy_is_referred_with_the_lesions_that_show_it(diseased):
    result = diseased.result
    assert result.retinopathy.referable and result.retinopathy.grade >= 2 and result.conditions.abnormal.present
    reason = result.triage.reasons[0]
    assert reason.code.endswith("_retinopathy") and set(reason.layers) == set(LESIONS)


def test_the_map_points_at_the_disease_and_a_healthy_retina_has_none(diseased):
    lesions = np.any(list(bleeding_retina()[1].values()), axis=0)
    heat = diseased.levels("attention-probability")
    assert "attention.png" in artifacts_of(diseased.result) and diseased.mask("attention")[lesions].any()
    assert heat[lesions].mean() > heat[retina()[..., 0] > 30].mean()
    assert "attention.png" not in artifacts_of(analyse_pixels(retina(), SCREENING).result)


def test_each_network_runs_once(monkeypatch):
    runs, session = Counter(), networks._session
    monkeypatch.setattr(networks, "_session", lambda name: runs.update([name]) or session(name))
    analyse_pixels(retina(), SCREENING)
    assert (runs["lesions"], runs["photograph"]) == (1, 1)


def stamped(rgb):
    for line, colour in enumerate([(255, 255, 255), (255, 225, 70)]):
        cv2.putText(rgb, "2031-04-17 09:52 OS", (560, 880 + 60 * line), cv2.FONT_HERSHEY_SIMPLEX, 1.2, colour, 2)
    return rgb


def glinting(rgb):
    light = np.zeros_like(rgb)
    for x, y, radius in np.random.default_rng(0).integers((600, 550, 3), (900, 850, 12), (12, 3)).tolist():
        cv2.circle(light, (x, y), radius, (255, 255, 255), -1)
    return cv2.add(rgb, cv2.GaussianBlur(light, (0, 0), 2))


def flaring(rgb):
    """A crescent that burns out red, then green, then blue."""
    rows, columns = np.indices(rgb.shape[:2])
    glow = np.clip((np.hypot(rows - 620, columns - 790) - 700) / 40, 0, None) ** 2
    return np.clip(rgb + glow[..., None] * (220, 130, 20) * (rgb[..., :1] > 30), 0, 255).astype(np.uint8)


def reflecting(rgb):
    """A window's panes and a spray of lit dust, drawn otherwise than the training pictures."""
    light = np.zeros_like(rgb)
    for x, y in np.ndindex(3, 2):
        light[600 + 34 * y : 628 + 34 * y, 760 + 22 * x : 777 + 22 * x] = (60, 90, 130)
    for x, y in np.random.default_rng(0).normal((850, 850), 90, (150, 2)).astype(int).tolist():
        cv2.circle(light, (x, y), 2, (90, 130, 150), -1)
    return cv2.add(rgb, cv2.GaussianBlur(light, (0, 0), 1))


def blurred(rgb):
    return cv2.GaussianBlur(rgb, (0, 0), 12)


def nearly_black(rgb):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 8, rgb.shape), (0, 0), 1.2)
    return np.clip((0.1 * rgb + noise) * (rgb[..., :1] > 30), 0, 255).astype(np.uint8)


@pytest.mark.parametrize("spoil", [stamped, glinting, reflecting, flaring, blurred, nearly_black])
def test_an_artefact_is_no_lesion_and_no_reason_to_refer(spoil):
    rgb = spoil(retina().copy())
    analysed, touched = analyse_pixels(rgb, SCREENING), (rgb != retina()).any(axis=2)
    assert [name for name in LESIONS if analysed.mask(name)[touched].any()] == []
    assert not analysed.result.triage.signs


def test_a_dark_shot_that_shows_nothing_makes_retinopathy_no_likelier_than_in_any_eye():
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 2, retina().shape), (0, 0), 1.2)
    murk = (0.08 * blurred(retina()) + (10, 16, 14) + noise) * (retina()[..., :1] > 30)
    assert analyse_pixels(murk.astype(np.uint8), SCREENING).result.retinopathy.probability < 0.2


def test_nothing_is_ruled_out_in_a_poor_photograph():
    result = analyse_pixels(blurred(retina()), SCREENING).result
    assert (result.triage.level, result.retinopathy.grade, result.retinopathy.referable) == ("ungradable", None, None)
    assert result.conditions.glaucoma.present is result.conditions.abnormal.present is None


@pytest.mark.parametrize(("place", "name"), [("disc", "glaucoma"), ("macula", "macular_degeneration")])
def test_a_condition_is_not_ruled_out_unless_its_place_is_in_view(place, name):
    scene = scene_with(retina())
    unseen = replace(scene, anatomy=scene.anatomy.model_copy(update={"shows": tuple({"disc", "macula"} - {place})}))
    assert [getattr(find_conditions(each)[0], name).present for each in (scene, unseen)] == [False, None]


@pytest.mark.parametrize(("name", "expected"), [("central_vein_occlusion", None), ("tumour", False)])
def test_haemorrhages_are_not_ruled_out_beside_a_condition_that_bleeds(name, expected, monkeypatch):
    for each in ("abnormal", name):
        monkeypatch.setitem(decisions(), each, decisions()[each].model_copy(update={"weights": {}, "intercept": 9}))
    result = analyse_pixels(retina(), SCREENING).result
    assert getattr(result.conditions, name).present and result.haemorrhages.present is expected


def test_disease_that_is_plain_in_a_poor_photograph_still_refers():
    shadow = np.clip(np.linspace(-1.5, 2.5, 1411), 0.03, 1)[:, None, None]
    result = analyse_pixels((bleeding_retina()[0] * shadow).astype(np.uint8), SCREENING).result
    assert result.quality.verdict == "retake" and result.triage.level in ("refer", "urgent")


def test_spots_are_measured_where_they_are():
    layer = np.zeros((100, 100), np.float32)
    assert Spots.of(layer).measures("x")["x.count"] == 0
    layer[24:27, 74:77], layer[50, 50] = 0.5, 1
    spots = Spots.of(layer)
    np.testing.assert_allclose(np.c_[spots.places, spots.peaks, spots.areas], [[0.5, -0.5, 0.5, 4.5], [0, 0, 1, 1]])
    assert spots.measures("x")["x.count"] == pytest.approx(np.log(2.25))


def test_more_sign_of_disease_never_makes_it_less_likely():
    for decision in decisions().values():
        assert min(decision.weights.values()) >= 0
        assert 0 < decision.absent_below <= decision.present_above <= decision.plain_above <= 1
