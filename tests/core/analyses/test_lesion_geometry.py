import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from scipy.special import logit
from skimage.draw import disk

from core.analyses.anatomy.result import Anatomy, Disc
from core.analyses.evidence.decisions import Decision, Legibility
from core.analyses.lesions import geometry
from core.analyses.lesions.marks import Marks
from core.analyses.quality.reasons import reason
from core.analyses.quality.result import Quadrants, Quality
from core.analyses.scene import Scene
from core.imaging.field_of_view import FieldOfView
from core.imaging.frame import Frame, frame_mask
from core.imaging.stored import INSIDE, spread, to_levels
from core.values import Point


def phantom(*, zoom=2, fovea=(400, 512), disc=(876, 512), eye="right", grade=4, spacing_um=None):
    """Landmarks are (x, y) in the frame. By default its pixels are 10 um and the disc is 180 of them wide."""
    side, turn = round(1024 * zoom), np.linspace(0, 2 * np.pi, 200)
    middle = (side - 1) / 2
    outline = middle + side / 2 * np.column_stack([np.cos(turn), np.sin(turn)])
    fov = FieldOfView(width=side, height=side, x=middle, y=middle, radius_px=side / 2, outline=outline.tolist())
    frame = Frame(np.zeros((1024, 1024, 3), np.uint8), frame_mask(fov, 1024), fov)
    made = {"method": "phantom", "model_version": "1"}
    anatomy = Anatomy(
        **made,
        eye=eye,
        fovea=fovea and frame.to_upload(*fovea[::-1]),
        disc=disc and Disc(**frame.to_upload(*disc[::-1]).model_dump(), diameter_px=180 * zoom),
    )
    quality = Quality(**made, score=grade, grade=grade, verdict="accept")
    return Scene(frame, anatomy, quality, spots(), spacing_um)


def spots(*circles):
    mask = np.zeros((1024, 1024), bool)
    for x, y, radius in circles:
        mask[disk((y, x), radius, shape=mask.shape)] = True
    return mask


def marked(mask, scene):
    return Marks.of(mask, scene.frame.fov)


def areas(mask, scene, rules_out=True):
    return {
        each.name: each.area_mm2 for each in geometry.subfield_areas(marked(mask, scene), scene, rules_out=rules_out)
    }


@pytest.mark.parametrize(
    ("changes", "source", "um_per_px"),
    [
        ({"spacing_um": 4.0}, "dicom", 4),
        ({}, "disc_to_fovea", 5),
        ({"fovea": None}, "disc", 5),
        ({"fovea": (876, 512)}, "disc", 5),
        ({"disc": None}, "field_of_view", 13_000 / 2048),
    ],
)
def test_scale_uses_the_best_evidence(changes, source, um_per_px):
    scale = phantom(**changes).scale
    assert (scale.source, scale.estimated) == (source, source != "dicom")
    assert scale.um_per_px == pytest.approx(um_per_px, rel=1e-4)


@pytest.mark.parametrize("zoom", [0.5, 1, 4])
def test_lesions_measure_the_same_at_any_resolution(zoom):
    scene = phantom(zoom=zoom)
    large, small = geometry.list_lesions(marked(spots((400, 100, 5), (600, 512, 20.5)), scene), scene)
    assert Point(x=large.x, y=large.y) == scene.frame.to_upload(512, 600)
    assert large.diameter_um == pytest.approx(410, rel=0.01)
    assert large.area_px == np.count_nonzero(spread(to_levels(spots((600, 512, 20.5))), scene.frame.fov) >= INSIDE)
    assert large.fovea_distance_dd == pytest.approx(1, abs=0.003)
    assert small.fovea_distance_dd > 2


def test_without_a_fovea_nothing_is_measured_from_it():
    scene, mask = phantom(fovea=None), spots((400, 512, 5))
    assert geometry.list_lesions(marked(mask, scene), scene)[0].fovea_distance_dd is None
    assert geometry.subfield_areas(marked(mask, scene), scene, rules_out=True) is None
    assert not geometry.sees_around_fovea(scene, 1)


@pytest.mark.parametrize(
    ("eye", "fovea_x", "disc_x", "right", "above"),
    [
        ("right", 400, 876, "inner_nasal", "outer_superior"),
        ("left", 600, 124, "inner_temporal", "outer_superior"),
        ("right", 600, 124, "inner_temporal", "outer_inferior"),
    ],
    ids=["right eye", "left eye", "inverting camera"],
)
def test_the_grid_follows_the_eye(eye, fovea_x, disc_x, right, above):
    scene = phantom(eye=eye, fovea=(fovea_x, 512), disc=(disc_x, 512))
    found = areas(spots((fovea_x + 100, 512, 20), (fovea_x, 300, 10)), scene)
    expected = {right: math.pi * 0.2**2, above: math.pi * 0.1**2}
    assert {name: area for name, area in found.items() if area != 0} == pytest.approx(expected, rel=0.04)


def test_subfields_tile_the_six_millimetre_circle():
    found = areas(np.ones((1024, 1024), bool), phantom())
    assert list(found.values()) == pytest.approx(np.pi * np.array([0.25] + [0.5] * 4 + [1.6875] * 4), rel=0.02)


def test_what_was_not_seen_is_not_clear():
    scene = phantom(fovea=(100, 512), disc=(576, 512))
    found = areas(spots(), scene)
    assert (found["centre"], found["outer_nasal"], found["outer_temporal"]) == (0, 0, None)
    assert set(areas(spots(), scene, rules_out=False).values()) == {None}
    assert set(areas(spots(), phantom(fovea=(-900, 512), disc=(-424, 512))).values()) == {None}
    assert [geometry.sees_around_fovea(scene, radius_dd) for radius_dd in (0.5, 1)] == [True, False]


def answers(scene, *probabilities):
    decision = Decision(weights={"odds": 1}, intercept=0, absent_below=0.3, present_above=0.6, plain_above=0.8)
    return [decision.judge({"odds": logit(each)}, Legibility.of(scene)).present for each in probabilities]


def test_a_poor_photograph_shows_only_what_is_plain():
    assert answers(phantom(), 0.7, 0.9) == [True, True]
    assert answers(phantom(grade=2), 0.7, 0.9) == [None, True]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [({}, [False, None, True]), ({"grade": 2}, [None, None, True]), ({"zoom": 0.25}, [None, None, True])],
)
def test_a_poor_photograph_never_reads_as_clear(changes, expected):
    scene = phantom(**changes)
    assert answers(scene, 0.1, 0.4, 0.9) == expected


@pytest.mark.parametrize(
    "changes",
    [{"spacing_um": 84.7}, {"spacing_um": 1.3}, {"spacing_um": 8, "fovea": None}, {"spacing_um": 6.3, "disc": None}],
    ids=["a printer's", "a sensor's", "against the disc alone", "with nothing to check it by"],
)
def test_a_spacing_that_the_anatomy_does_not_bear_out_is_set_aside(changes):
    scale, without = phantom(**changes).scale, phantom(**changes | {"spacing_um": None}).scale
    assert scale == without.model_copy(update={"set_aside_um_per_px": changes["spacing_um"]})
    assert scale.estimated and phantom(spacing_um=4.5).scale.set_aside_um_per_px is None


@pytest.mark.parametrize("zoom", [0.3, 0.5, 1, 1.37, 3])
def test_lesions_are_the_spots_of_the_downloaded_mask(zoom):
    scene, rng = phantom(zoom=zoom), np.random.default_rng(0)
    layer = ndimage.gaussian_filter(rng.normal(size=(1024, 1024)), 1.2).astype(np.float32)
    layer[:200] = layer[500:700] = layer[:, 300:600] = 0
    layer = layer.clip(0, 1)
    labels, count = ndimage.label(spread(to_levels(layer), scene.frame.fov) >= INSIDE, np.ones((3, 3)))
    lesions = geometry.list_lesions(marked(layer, scene), scene)
    assert count > 5
    assert [each.area_px for each in lesions] == sorted(np.bincount(labels.ravel())[1:], reverse=True)


@pytest.mark.parametrize(
    "fault",
    [
        {"reasons": (reason("macula_unreadable"),)},
        {"quadrants": Quadrants(top_left=4, top_right=1.9, bottom_left=4, bottom_right=4)},
    ],
)
def test_nothing_is_ruled_out_when_a_part_cannot_be_read(fault):
    scene = phantom()
    scene = replace(scene, quality=scene.quality.model_copy(update=fault))
    assert answers(scene, 0.1, 0.9) == [None, True]


def test_a_quarter_that_is_weak_but_readable_lets_disease_be_ruled_out():
    scene, weak = phantom(), Quadrants(top_left=4, top_right=2, bottom_left=4, bottom_right=4)
    scene = replace(scene, quality=scene.quality.model_copy(update={"quadrants": weak}))
    assert answers(scene, 0.1, 0.9) == [False, True]
