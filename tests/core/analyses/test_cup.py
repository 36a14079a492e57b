"""The cup's geometry on drawn shapes, and the shipped network on one retina."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from skimage.data import retina

from benchmarks.accuracy.running import analyse_pixels
from core.analyses.anatomy.result import Disc
from core.analyses.cup.crop import CROP_DD, CROP_PX, Crop
from core.analyses.cup.measuring import measure_cup
from core.analyses.cup.network import cup_evidence
from core.analyses.cup.shapes import Shapes
from core.exports.table import result_cells
from core.imaging.stored import load_layer
from core.pipeline.options import Options
from core.pipeline.result import Result
from testkit.exudative import DISC, DISC_DIAMETER_PX
from tests.core.analyses.test_exudates import scene_with

ROWS, COLUMNS = np.indices((320, 320))


def oval(x, y, half_width, half_height):
    """Positive inside."""
    return 1 - np.hypot((COLUMNS - x + 0.5) / half_width, (ROWS - y + 0.5) / half_height)


def analysed(rgb, **options):
    return analyse_pixels(np.ascontiguousarray(rgb), Options(analyses=("cup",), **options))


def with_anatomy(scene, **parts):
    return replace(scene, anatomy=scene.anatomy.model_copy(update=parts))


@pytest.fixture(scope="module")
def healthy():
    return analysed(retina())


@pytest.fixture(scope="module")
def scene():
    return scene_with(retina())


def test_ratios_and_rim_of_drawn_ovals():
    shapes = Shapes.from_logits(oval(160, 160, 80, 100), oval(150, 175, 32, 60))
    assert (shapes.vertical_ratio, shapes.horizontal_ratio) == (0.6, 0.4)
    assert shapes.area_ratio == pytest.approx(0.24, abs=0.002)
    assert shapes.rim_px().tolist() == [38, 55, 58, 25]


def test_specks_holes_and_a_cup_beyond_its_disc_do_not_count():
    disc, speck, hole = oval(160, 160, 80, 100), oval(160, 70, 4, 4), oval(160, 200, 8, 8)
    shapes = Shapes.from_logits(np.maximum(disc, oval(9, 9, 5, 5)), np.maximum(oval(160, 220, 40, 60), speck))
    assert (shapes.vertical_ratio, shapes.rim_px()[3]) == (0.5, 0)
    assert Shapes.from_logits(disc, np.minimum(disc, -hole)).area_ratio == 1


def test_a_disc_without_a_cup_is_all_rim_and_no_disc_has_no_shapes():
    disc, nothing = oval(160, 160, 80, 100), -np.ones(ROWS.shape)
    shapes = Shapes.from_logits(disc, nothing)
    assert (shapes.vertical_ratio, shapes.area_ratio, shapes.rim_px().tolist()) == (0, 0, [80, 100, 80, 100])
    assert Shapes.from_logits(nothing, disc) is None


def test_a_crop_centres_the_disc_and_maps_back_to_it(scene):
    crop = Crop.around(scene.anatomy.disc, scene.frame)
    radius = CROP_PX / CROP_DD
    layer = crop.to_layer(oval(160, 160, radius, radius) > 0, scene.frame.side) > 0.5
    assert np.count_nonzero(layer != scene.disc) < 0.01 * np.count_nonzero(scene.disc)
    assert np.argwhere(crop.of(scene.disc.view(np.uint8))).mean(axis=0) == pytest.approx((CROP_PX - 1) / 2, abs=0.4)


def test_a_healthy_cup_is_small_and_its_mask_bears_out_its_figures(healthy):
    cup, shapes = healthy.result.cup, Shapes(healthy.mask("disc"), healthy.mask("cup"))
    assert 0.2 < cup.vertical_ratio < 0.6 and cup.reason is None
    assert not (shapes.cup & ~shapes.disc).any()
    assert (cup.vertical_ratio, cup.horizontal_ratio, cup.area_ratio) == pytest.approx(
        (shapes.vertical_ratio, shapes.horizontal_ratio, shapes.area_ratio), abs=0.05
    )
    # In a left eye the nose is to the left.
    rim = cup.rim.nasal_dd, cup.rim.superior_dd, cup.rim.temporal_dd, cup.rim.inferior_dd
    assert rim == pytest.approx(shapes.rim_px() / healthy.result.scale.disc_diameter_px, abs=0.06)
    assert cup.rim.nasal_dd > cup.rim.temporal_dd


@pytest.mark.parametrize(
    ("change", "options"),
    [(np.fliplr, {}), (cv2.pyrDown, {}), (lambda rgb: rgb[::-1, ::-1], {"camera_inverts": True})],
    ids=["mirrored", "halved", "inverting_camera"],
)
def test_the_same_disc_gives_the_same_figures(healthy, change, options):
    cup, usual = analysed(change(retina()), **options).result.cup, healthy.result.cup
    assert cup.vertical_ratio == pytest.approx(usual.vertical_ratio, abs=0.05)
    assert cup.rim.model_dump() == pytest.approx(usual.rim.model_dump(), abs=0.04)


def test_a_wider_cup_has_a_greater_ratio_and_more_signs_of_glaucoma(scene):
    offsets = np.indices(retina().shape[:2], np.float32)[::-1] - np.float32(DISC)[:, None, None]
    nearness = np.maximum(1 - np.sum(offsets**2, axis=0) / (0.55 * DISC_DIAMETER_PX) ** 2, 0)
    places = offsets * (1 - 0.6 * nearness) + np.float32(DISC)[:, None, None]
    usual, cupped = cup_evidence(scene), cup_evidence(scene_with(cv2.remap(retina(), *places, cv2.INTER_LINEAR)))
    assert cupped["cup.vertical_ratio"] > usual["cup.vertical_ratio"] + 0.1
    assert cupped["cup.glaucoma"] > usual["cup.glaucoma"]


def test_nasal_and_temporal_need_the_eye(scene):
    cup, _ = measure_cup(with_anatomy(scene, eye=None))
    assert (cup.rim.nasal_dd, cup.rim.temporal_dd, cup.why_blank) == (None, None, "eye_unknown")
    assert cup.rim.superior_dd == measure_cup(scene)[0].rim.superior_dd > 0


def assert_unmeasured(scene, code):
    cup, files = measure_cup(scene)
    assert (cup.reason.code, cup.vertical_ratio, cup.horizontal_ratio, cup.area_ratio, cup.rim) == (code, *[None] * 4)
    assert cup.says_nothing and not load_layer(files, "cup").any()


def test_a_missing_disc_gets_null_and_neutral_evidence(scene):
    without = with_anatomy(scene, disc=None)
    assert_unmeasured(without, "no_disc")
    assert cup_evidence(without).keys() == cup_evidence(scene).keys()


def test_a_place_that_was_taken_for_a_disc_gets_null(scene):
    assert_unmeasured(with_anatomy(scene, disc=Disc(x=900, y=500, diameter_px=DISC_DIAMETER_PX)), "disc_unclear")


@pytest.mark.parametrize(
    "spoil", [lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 14), lambda rgb: cv2.add(rgb, rgb)], ids=["blurred", "burnt"]
)
def test_an_unreadable_disc_gets_null(spoil):
    assert_unmeasured(scene_with(spoil(retina())), "disc_unclear")


def test_a_cut_disc_gets_null_and_the_summary_says_why():
    cells = result_cells(analysed(retina()[:, DISC[0] - 40 :]).result)
    assert cells["cup_vertical_ratio"] is None and "cup:disc_cut" in cells["blanks"].split()


def test_a_result_that_was_stored_without_the_section_opens(healthy):
    assert Result.model_validate(healthy.result.model_dump(exclude={"cup"})).cup is None
