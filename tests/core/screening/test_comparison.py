from dataclasses import replace

import cv2
import numpy as np
import pytest
from skimage import data

from benchmarks.accuracy.running import analyse
from core.analyses.evidence.lesion_maps import LESIONS
from core.analyses.quality.result import Reason
from core.exports.comparison import draw_aligned, draw_change, pictures_of
from core.pipeline.options import Options
from core.screening.comparison.centrelines import Centrelines
from core.screening.comparison.change import ChangeLayers, omission
from core.screening.comparison.comparable import Comparable
from core.screening.comparison.comparing import compare, compare_prepared
from core.screening.comparison.keypoints import find_keypoints
from core.screening.comparison.signature import partition_signature
from core.screening.comparison.warp import Warp
from testkit.made_retinas import (
    SOFT_DRUSEN,
    decoded,
    jpeg,
    other_eye,
    photographed,
    with_dirt,
    with_drusen,
    with_drusen_found,
)

MOVE = {"turn_deg": 9, "shift": (50, -40), "side": 1100}
NEW, GONE = SOFT_DRUSEN[-6:], SOFT_DRUSEN[:3]


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    def make(rgb, analyses=("vessels",), drusen=False):
        path = tmp_path_factory.mktemp("visit") / "eye.jpg"
        path.write_bytes(jpeg(rgb))
        source = analyse(path, Options(analyses=analyses))
        return Comparable.of(with_drusen_found(source) if drusen else source)

    return make


@pytest.fixture(scope="module")
def earlier(visit):
    rgb, _ = with_drusen(data.retina(), SOFT_DRUSEN[:-6])
    return visit(photographed(rgb)[0], drusen=True)


@pytest.fixture(scope="module")
def later(visit):
    rgb, _ = with_drusen(data.retina(), SOFT_DRUSEN[3:])
    return visit(cv2.convertScaleAbs(photographed(rgb, **MOVE)[0], alpha=0.8), drusen=True)


@pytest.fixture(scope="module")
def stranger(visit):
    return visit(with_dirt(photographed(other_eye())[0]))


@pytest.fixture(scope="module")
def compared(earlier, later):
    return compare_prepared(earlier, later)


def altered(visit, section, **changes):
    result = visit.source.result
    result = result.model_copy(update={section: getattr(result, section).model_copy(update=changes)})
    return replace(visit, source=replace(visit.source, result=result))


@pytest.mark.parametrize("seed", range(5))
def test_a_warp_in_other_coordinates_is_the_same_map(seed):
    rng = np.random.default_rng(seed)
    warp, (before, after), points = Warp(rng.normal(size=(2, 6))), rng.normal(size=(2, 2, 3)), rng.normal(size=(9, 2))
    stepwise = Warp.from_affine(after)(warp(Warp.from_affine(before)(points)))
    np.testing.assert_allclose(warp.between(before, after)(points), stepwise)


def test_turning_shifts_the_signature():
    vessels = cv2.blur(np.random.default_rng(0).random((200, 200)), (9, 9)) > 0.52
    region = np.hypot(*(np.indices((200, 200)) - 99.5)) < 95
    signature, turned = partition_signature(vessels, region), partition_signature(np.rot90(vessels, -1), region)
    np.testing.assert_allclose(np.roll(signature, 6, axis=1), turned, atol=0.06)


def test_a_slight_shift_is_no_change_and_neither_is_what_only_one_shows():
    first, second, shared = np.zeros((3, 100, 100), bool)
    shared[:80] = True
    first[10:20, 10:20] = second[12:22, 10:20] = True
    first[40:45, 10:15] = second[40:46, 50:56] = first[90:95, 10:15] = second[90:95, 50:55] = True
    change = ChangeLayers.between(first, second, shared)
    assert [layer.sum() for layer in (change.first, change.second, change.gained, change.lost)] == [125, 136, 36, 25]


def test_the_alignment_is_in_the_uploads_pixels(compared):
    assert compared.same_eye
    alignment, truth = compared.alignment, Warp.from_affine(photographed(data.retina(), **MOVE)[1])
    points = np.random.default_rng(0).uniform(350, 1050, (50, 2))
    for found in (Warp(np.array(alignment.quadratic)), Warp.from_affine(np.array(alignment.affine))):
        assert np.abs(found(points) - truth(points)).max() < 1.5
    assert alignment.rotation_deg == pytest.approx(9, abs=0.1)
    assert alignment.zoom == pytest.approx(1100 / 1411, rel=0.005)
    assert alignment.shared == pytest.approx(0.93, abs=0.02)


def test_the_area_gained_and_lost_is_what_was_painted(earlier, later, compared):
    mm2_per_px = (earlier.source.result.drusen.scale.um_per_px / 1000) ** 2
    new, gone = (sum(np.pi * radius**2 for *_, radius in circles) * mm2_per_px for circles in (NEW, GONE))
    assert (compared.drusen.gained_mm2, compared.drusen.lost_mm2) == pytest.approx((new, gone), rel=0.4)
    backwards = compare_prepared(later, earlier).drusen
    assert backwards.lost_mm2 == pytest.approx(compared.drusen.gained_mm2, rel=0.15)


def test_the_picture_of_change_marks_the_right_spots(earlier, later, compared):
    assert set(pictures_of(compared)) == {"aligned.png", "change.png"}
    picture = decoded(b"".join(draw_change(earlier.source, later.source, compared, None).chunks))
    for circles, colour in ((NEW, [255, 90, 0]), (GONE, [0, 140, 255]), (SOFT_DRUSEN[3:-6], [255, 255, 255])):
        assert np.mean([picture[round(y), round(x)].tolist() == colour for x, y, _ in circles]) > 0.6


def test_the_aligned_picture_lies_over_the_first(earlier, later, compared):
    picture = decoded(b"".join(draw_aligned(earlier.source, later.source, compared, 700).chunks))
    wanted = cv2.resize(with_drusen(data.retina(), SOFT_DRUSEN[3:])[0], (700, 700), interpolation=cv2.INTER_AREA)
    assert np.abs(picture - 0.8 * wanted)[180:520, 150:500].mean() < 1


def test_an_inverting_camera_and_a_job_without_vessels_still_match(earlier, visit):
    inverted = visit(photographed(data.retina(), turn_deg=180)[0], ("quality",))
    result = compare_prepared(earlier, inverted)
    assert abs(result.alignment.rotation_deg) == pytest.approx(180, abs=0.2)
    assert result.omitted == dict.fromkeys((*LESIONS, "drusen"), "not_analysed")
    assert set(pictures_of(result)) == {"aligned.png"}


def test_dirt_on_the_lens_neither_makes_nor_breaks_a_match(stranger, visit):
    dirty = visit(with_dirt(photographed(data.retina())[0]))
    result = compare_prepared(dirty, stranger)
    assert (result.same_eye, result.alignment, pictures_of(result)) == (False, None, {})
    moved = visit(with_dirt(photographed(data.retina(), turn_deg=5, shift=(60, 30))[0]))
    assert compare_prepared(dirty, moved).alignment.rotation_deg == pytest.approx(5, abs=0.2)


@pytest.mark.parametrize(
    ("section", "changes", "same_eye", "doubt"),
    [
        ("quality", {"grade": 2}, None, "too_poor"),
        ("quality", {"verdict": "retake"}, False, None),
        ("anatomy", {"disc": None, "fovea": None}, None, "no_shared_landmark"),
        ("anatomy", {"wide_field": True}, None, "different_magnification"),
    ],
)
def test_only_photographs_that_should_have_matched_show_different_eyes(
    earlier, stranger, section, changes, same_eye, doubt
):
    result = compare_prepared(earlier, altered(stranger, section, **changes))
    assert (result.same_eye, result.doubt) == (same_eye, doubt)


@pytest.mark.parametrize(
    ("quality", "anatomy", "same_eye"),
    [
        ({"grade": 2}, {}, False),
        ({}, {"wide_field": True}, False),
        ({}, {"disc": None, "fovea": None}, False),
        ({"grade": 2}, {"disc": None}, None),
    ],
)
def test_a_left_eye_is_not_a_right_one_however_unlike_the_photographs(earlier, stranger, quality, anatomy, same_eye):
    right = altered(altered(stranger, "quality", **quality), "anatomy", eye="right", **anatomy)
    assert compare_prepared(earlier, right).same_eye is same_eye


def test_a_photograph_without_vessels_is_too_poor(earlier):
    none = np.zeros_like(earlier.vessels)
    bare = Comparable(
        earlier.source, earlier.frame, none, Centrelines.of(none, ~none), find_keypoints(earlier.frame, none)
    )
    for pair in ((earlier, bare), (bare, earlier), (bare, bare)):
        result = compare_prepared(*pair)
        assert (result.same_eye, result.doubt) == (None, "too_poor")


def test_a_picture_that_is_no_fundus_cannot_be_told(earlier):
    result = compare(earlier.source, altered(earlier, "image", kind="other").source)
    assert (result.same_eye, result.doubt) == (None, "not_fundus")


@pytest.mark.parametrize(
    ("section", "changes", "reason"),
    [
        ("quality", {"grade": 2}, "too_poor"),
        ("quality", {"reasons": (Reason(code="macula_unreadable", advice=""),)}, "too_poor"),
        ("drusen", {"present": None}, "uncertain"),
        ("drusen", {"model_version": "older"}, "different_methods"),
    ],
)
def test_change_is_not_measured_between_unlike_findings(earlier, later, section, changes, reason):
    assert omission("drusen", earlier.source, altered(later, section, **changes).source) == reason
