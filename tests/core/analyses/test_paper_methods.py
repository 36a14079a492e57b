from functools import cache

import cv2
import numpy as np
import pytest
from skimage.data import retina

from core.analyses.anatomy.disc_match import SIDE_PX, Maps, Peak
from core.analyses.anatomy.side_windows import eye_by_disc
from core.analyses.anatomy.template import find_anatomy
from core.analyses.quality import symmetry
from core.analyses.vessels import fcm, iuwt
from core.analyses.vessels.shapes import extend_outwards
from core.analyses.vessels.skeleton import skeleton_among_lesions, vessel_skeleton
from core.imaging.frame import from_layer, prepare_frame
from core.imaging.photograph import Photograph

DISC = (222, 645)
FOVEA = (705, 695)


@cache
def photograph():
    return retina()


def framed(pixels, side=512):
    return prepare_frame(Photograph.from_pixels(np.ascontiguousarray(pixels)), side)


def through_aperture(pixels):
    side = len(pixels)
    return pixels * cv2.circle(np.zeros((side, side), np.uint8), (side // 2,) * 2, side // 2 - 8, 1, -1)[..., None]


def noisy(pixels, deviation):
    noise = np.random.default_rng(0).normal(0, deviation, pixels.shape)
    return np.clip(pixels + noise, 0, 255).round().astype(np.uint8)


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


@cache
def phantom():
    """Dark wavy lines over a seventh of a shaded orange disc, and where they are."""
    lines, x = np.zeros((1024, 1024), np.uint8), np.arange(1024)
    for row in range(40, 1024, 64):
        cv2.polylines(lines, [np.int32(np.column_stack([x, row + 15 * np.sin(x / 50)]))], False, 1, 8)
    light = np.linspace(0.7, 1, 1024) * (1 - 0.3 * cv2.GaussianBlur(np.float32(lines), (0, 0), 1.5))
    return through_aperture(np.uint8(light[..., None] * (220, 130, 50))), through_aperture(lines[..., None])[..., 0] > 0


def test_wavelet_levels_are_those_of_the_b3_spline():
    impulse = np.zeros((41, 41))
    impulse[20, 20] = 1
    assert iuwt.wavelet_detail(impulse, 1, 1)[20, 20] == pytest.approx(1 - (6 / 16) ** 2)
    assert iuwt.wavelet_detail(impulse, 2, 2)[20, 20] == pytest.approx((6 / 16) ** 2 - (44 / 256) ** 2)


def test_bayes_shrink_removes_noise_and_spares_a_clean_picture():
    clean = phantom()[0][300:601, 300:601, 1]
    inside = np.ones(clean.shape, bool)
    assert np.std(fcm.bayes_shrink(noisy(clean, 10), inside) - clean) < 5.5
    assert np.abs(fcm.bayes_shrink(clean, inside) - clean).max() < 1


@pytest.mark.parametrize("method", [iuwt, fcm])
@pytest.mark.parametrize("noise", [0, 10])
def test_vessels_of_known_shape_are_found(method, noise):
    pixels, lines = phantom()
    frame = framed(through_aperture(noisy(pixels, noise)), 1024)
    found = from_layer(method.segment(frame).astype(np.uint8), frame.fov) > 0
    assert dice(found, lines) > 0.85


@pytest.mark.parametrize("method", [iuwt, fcm])
def test_vessels_of_a_photograph_mirror_with_it_and_keep_off_the_rim(method):
    frame = framed(photograph(), 1024)
    vessels = method.segment(frame)
    assert 0.06 < vessels[frame.mask].mean() < 0.16
    assert not vessels[~frame.inner_mask(4)].any()
    assert dice(vessels, method.segment(framed(photograph()[:, ::-1], 1024))[:, ::-1]) > 0.9


@pytest.mark.parametrize("shape", [(300, 300, 3), (32, 4000, 3)])
@pytest.mark.parametrize("level", [0, 130])
def test_a_blank_picture_has_no_vessels_field_or_quality(shape, level):
    blank = np.full(shape, level, np.uint8)
    assert not iuwt.segment(framed(blank, 1024)).any()
    assert not fcm.segment(framed(blank, 1024)).any()
    assert symmetry.score(framed(blank)) < 2
    anatomy = find_anatomy(framed(blank))
    assert (anatomy.eye, anatomy.field, anatomy.disc) == (None, None, None)


def test_symmetry_features_see_a_lost_half():
    frame = framed(photograph())
    half = vessel_skeleton(frame) & (np.arange(512) < 256)[:, None]
    mask = frame.mask & frame.mask[::-1]
    (whole_density, whole_imbalance), (density, imbalance) = (
        symmetry.features(skeleton, mask)[:2] for skeleton in (half | half[::-1], half)
    )
    assert whole_imbalance == 0 < imbalance
    assert density == pytest.approx(whole_density / np.sqrt(2))


def test_exudates_take_little_from_the_skeleton_or_add_little_to_it():
    clean, spots = cv2.pyrDown(photograph()), np.zeros((706, 706), np.uint8)
    for centre in np.random.default_rng(0).integers(150, 550, (400, 2)).tolist():
        cv2.circle(spots, centre, 3, (60,), cv2.FILLED)
    spotted = cv2.add(clean, cv2.merge([cv2.GaussianBlur(spots, (0, 0), 1)] * 3))
    before, after = (skeleton_among_lesions(framed(each)) for each in (clean, spotted))
    near_before, near_after = (cv2.dilate(each.view(np.uint8), None, iterations=2) > 0 for each in (before, after))
    assert near_after[before].mean() > 0.8 and near_before[after].mean() > 0.9
    assert symmetry.score(framed(spotted)) > 3.5


def test_symmetry_score_ignores_mirroring_and_size():
    pixels = photograph()
    scores = [symmetry.score(framed(each)) for each in (pixels, pixels[:, ::-1], pixels[::-1], cv2.pyrDown(pixels))]
    assert min(scores) > 3.5
    assert np.ptp(scores) < 0.4


def test_symmetry_score_falls_as_vessels_sink_into_noise():
    small = cv2.pyrDown(photograph())
    hazy = [through_aperture(noisy(small * (1 - haze) + 150 * haze, 3)) for haze in (0, 0.6, 0.9)]
    clear, veiled, lost = (symmetry.score(framed(pixels)) for pixels in hazy)
    assert clear > veiled > lost
    assert clear > 3.5 and lost < 2.5


@pytest.mark.parametrize("sigma_px", [16, 32])
def test_symmetry_rejects_a_badly_blurred_picture_that_has_no_noise(sigma_px):
    assert symmetry.score(framed(cv2.GaussianBlur(photograph(), (0, 0), sigma_px))) < 2.5


def test_template_finds_the_disc_and_mirroring_swaps_the_eye():
    anatomy, mirrored = find_anatomy(framed(photograph())), find_anatomy(framed(photograph()[:, ::-1]))
    assert (anatomy.field, anatomy.eye, mirrored.field, mirrored.eye) == ("macula", "left", "macula", "right")
    assert np.hypot(anatomy.disc.x - DISC[0], anatomy.disc.y - DISC[1]) < 40
    assert 150 < anatomy.disc.diameter_px < 250


def test_template_takes_a_view_without_a_disc_as_temporal():
    view = through_aperture(cv2.getRectSubPix(photograph(), (900, 900), (FOVEA[0] + 200, FOVEA[1])))
    anatomy, mirrored = find_anatomy(framed(view)), find_anatomy(framed(view[:, ::-1]))
    assert (anatomy.field, anatomy.disc, anatomy.eye, mirrored.eye) == ("temporal", None, "left", "right")


def disc_centred(pigment=0.0):
    rows, columns = np.indices(photograph().shape[:2])
    light = 1 - pigment * np.exp(-((columns - FOVEA[0]) ** 2 + (rows - FOVEA[1]) ** 2) / (2 * 50**2))
    beyond_rim = extend_outwards(np.uint8(photograph() * light[..., None]), np.hypot(rows - 705, columns - 705) < 660)
    return cv2.getRectSubPix(beyond_rim, (1000, 1000), (DISC[0] + 50, DISC[1]))


@pytest.mark.parametrize("pigment", [-0.15, 0.15])
def test_template_names_the_eye_of_a_disc_centred_view_whether_or_not_the_macula_is_dark(pigment):
    view = through_aperture(disc_centred(pigment))
    anatomy, mirrored = find_anatomy(framed(view)), find_anatomy(framed(view[:, ::-1]))
    assert (anatomy.field, anatomy.eye, mirrored.field, mirrored.eye) == ("disc", "left", "disc", "right")


def test_windows_name_no_eye_where_both_sides_of_the_disc_are_alike():
    temporal = disc_centred()[:, 450:951]
    maps = Maps.of(framed(through_aperture(np.hstack([temporal[:, :1:-1], temporal])), SIDE_PX))
    assert eye_by_disc(maps, Peak(x=0.5, y=0.5, diameter=0.2, height=0.8, area_dd2=0.2)) is None
