"""Pictures that pass for an ordinary photograph, through the whole first stage."""

import cv2
import numpy as np
import pytest
from skimage import data

from benchmarks.accuracy.running import analyse
from core.exports.catalogue import artifacts_of
from core.pipeline.options import Options
from core.pipeline.running import assess
from testkit.made_dicom import file_bytes, photograph_dataset
from testkit.made_files import retina, saved
from testkit.made_retinas import decoded

LEFT = retina(600, 600)
RIGHT = np.ascontiguousarray(LEFT[:, ::-1])
INSIDE = LEFT[..., :1] > 30


@pytest.fixture
def assessed(tmp_path):
    def assessed(picture, **options):
        (path := tmp_path / "upload").write_bytes(picture if isinstance(picture, bytes) else saved(picture, "BMP"))
        return assess(path, Options(**options)).result

    return assessed


def codes(result):
    return [reason.code for reason in result.quality.reasons]


def assert_rules_nothing_out(result, code):
    assert (result.quality.verdict, result.quality.gradable, codes(result)) == ("retake", False, [code])
    assert {each.analysis: each.code for each in result.skipped}.items() >= {"exudates": code, "drusen": code}.items()


def framed(rgb):
    return np.pad(rgb, ((20, 20), (20, 20), (0, 0)))


SEVERAL = {
    "side by side": np.hstack([framed(RIGHT), framed(LEFT)]),
    "one above the other, on white": np.vstack([np.where(INSIDE, LEFT, np.uint8(255))] * 2),
    "touching": np.hstack([RIGHT[:, 20:-20], LEFT[:, 20:-20]]),
    "without borders": np.hstack([RIGHT[100:-100, 100:-100], LEFT[100:-100, 100:-100]]),
    "four": np.vstack([np.hstack([RIGHT, LEFT])] * 2),
    "a smaller one": np.hstack([framed(LEFT), np.pad(RIGHT[::2, ::2], ((170, 170), (0, 20), (0, 0)))]),
}


@pytest.mark.parametrize("layout", SEVERAL)
def test_several_eyes_are_sent_back_and_filed_as_neither(assessed, layout):
    result = assessed(SEVERAL[layout], eye="left")
    assert_rules_nothing_out(result, "several_eyes")
    assert (result.anatomy.eye, result.anatomy.disc, result.anatomy.conflicts) == (None, None, ())


@pytest.mark.parametrize(
    "rgb",
    [
        np.hstack([framed(LEFT), framed(cv2.resize(data.astronaut(), (300, 600)))]),
        np.pad(LEFT, ((0, 0), (300, 300), (0, 0))),
        LEFT[150:-150, 50:-50],
        cv2.resize(LEFT, (900, 600)),
    ],
    ids=["beside something else", "wide margins", "a borderless strip", "stretched"],
)
def test_one_eye_in_a_wide_picture_is_one_eye(assessed, rgb):
    assert assessed(rgb).skipped == ()


@pytest.mark.parametrize("brightness", [0.5, 1])
def test_swapped_channels_are_sent_back(assessed, brightness):
    # A pale retina: without any blue, the swapped picture would have no red, and be red-free.
    pale = cv2.addWeighted(LEFT, 0.8 * brightness, INSIDE * np.uint8([1, 1, 1]), 40 * brightness, 0)
    assert assessed(pale).skipped == ()
    assert_rules_nothing_out(assessed(pale[..., ::-1]), "false_colour")


def angiogram():
    """Made otherwise than the head's training pictures: the green channel's fine detail, turned over."""
    green = LEFT[..., 1].astype(np.float32)
    detail = cv2.medianBlur(LEFT[..., 1], 25) - green
    return np.clip(0.6 * green + 7 * detail.clip(0), 0, 255).astype(np.uint8) * INSIDE[..., 0]


@pytest.mark.parametrize("brightness", [0.4, 1, 2.5])
@pytest.mark.parametrize("in_dicom", [False, True])
def test_an_angiogram_is_known_with_or_without_a_header(assessed, brightness, in_dicom):
    grey = cv2.convertScaleAbs(angiogram(), alpha=brightness)
    typed = photograph_dataset(grey, ImageType=["ORIGINAL", "PRIMARY", "", "FAG"])
    result = assessed(file_bytes(typed) if in_dicom else grey)
    assert (result.image.kind, result.image.light) == ("fundus", "angiography")
    assert not any("flash" in reason.advice for reason in result.quality.reasons)
    assert ("vessels", "angiography") in [(each.analysis, each.code) for each in result.skipped]


def test_an_angiograms_leaks_and_gaps_are_not_the_photographers_fault(assessed):
    grey, side = angiogram(), len(LEFT)
    for x, y in np.random.default_rng(0).uniform(0.25, 0.75, (12, 2)) * side:
        cv2.circle(grey, (round(x), round(y)), side // 50, 255, -1)
    grey[: side // 3] //= 4
    typed = photograph_dataset(cv2.GaussianBlur(grey, None, 1), ImageType=["ORIGINAL", "PRIMARY", "", "FA"])
    assert assessed(file_bytes(typed), analyses="quality").quality.reasons == ()


@pytest.mark.parametrize("channel", range(2))
def test_a_grey_photograph_is_no_angiogram(assessed, channel):
    assert assessed(LEFT[..., channel]).image.light == "grey"


def test_the_photograph_is_shown_in_its_own_colours(tmp_path):
    tinted = np.uint8(LEFT[..., 1:2] * np.array([0.3, 1, 0.5]))
    (path := tmp_path / "tinted").write_bytes(saved(tinted, "PNG"))
    analysed = analyse(path, Options(analyses=("quality",)))
    shown = decoded(b"".join(artifacts_of(analysed.result)["photograph.jpg"](analysed, None).chunks))
    assert analysed.result.image.light == "red-free"
    assert np.abs(shown.astype(int) - tinted).mean() < 2


@pytest.mark.parametrize("depth", [0.4, 0.6, 0.8])
@pytest.mark.parametrize("edge", ["round", "straight"])
def test_a_disc_cut_by_the_rim_keeps_its_size_and_place(assessed, depth, edge):
    whole = assessed(LEFT).anatomy.disc
    left = round(whole.x + whole.diameter_px * (0.5 - depth))
    aperture = cv2.circle(np.zeros((600, 600), np.uint8), (left + 230, round(whole.y)), 230, 1, -1)
    cut = assessed(LEFT * aperture[..., None] if edge == "round" else LEFT * (np.arange(600) >= left)[:, None]).anatomy
    assert (whole.in_view, cut.wide_field, cut.eye) == (1, False, "left")
    assert cut.disc.in_view == pytest.approx(depth, abs=0.15)
    assert cut.disc.diameter_px == pytest.approx(whole.diameter_px, rel=0.1)
    assert (cut.disc.x, cut.disc.y) == pytest.approx((whole.x, whole.y), abs=0.1 * whole.diameter_px)


@pytest.mark.parametrize(
    "rgb",
    [LEFT[120:-120, 115:475], LEFT[120:-120, 115:475, 1], cv2.resize(LEFT[100:-100], (400, 400))],
    ids=["a sliver of disc", "a narrow grey scan", "squeezed into a square"],
)
def test_a_disc_that_only_looks_small_makes_no_wide_field(assessed, rgb):
    assert not assessed(rgb).anatomy.wide_field


def test_a_laser_scan_is_wide_field_and_gets_no_advice_about_the_pupil(assessed):
    result = assessed(np.uint8(LEFT * (0.45, 1, 0)))
    assert result.anatomy.wide_field and codes(result) == ["wide_field"]
    assert ("exudates", "wide_field") in [(each.analysis, each.code) for each in result.skipped]


def cut_at_the_disc():
    return LEFT * (np.arange(600) >= 95)[:, None]


@pytest.mark.parametrize(
    ("rgb", "code"),
    [(cut_at_the_disc(), "disc_at_rim"), (retina(300, 300), "too_small"), (LEFT[..., 1], "needs_colour")],
    ids=["a cut disc", "too few pixels", "grey"],
)
def test_a_sharp_picture_that_could_not_be_cleared_is_retaken_at_once(assessed, rgb, code):
    result = assessed(rgb)
    assert (result.quality.verdict, result.quality.gradable, codes(result)[0]) == ("retake", True, code)


@pytest.mark.parametrize("rgb", [retina(300, 300), LEFT[..., 1]], ids=["too few pixels", "grey"])
def test_a_picture_need_not_suit_a_triage_that_nobody_asked_for(assessed, rgb):
    assert assessed(rgb, analyses="quality,vessels").quality.verdict == "accept"
