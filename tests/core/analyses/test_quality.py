"""The score, the reasons and the verdict, on a real photograph and on known damage to it."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import skimage.data

from benchmarks.accuracy.unseen_pictures import in_aperture, in_orange, unseen_pictures
from core.analyses.anatomy.result import Anatomy, Conflict, Disc
from core.analyses.quality.grading import grade
from core.analyses.quality.reasons import FAULTS
from core.analyses.quality.recognition import recognise
from core.imaging.frame import VERDICT_SIDE_PX, prepare_frame
from core.imaging.photograph import Photograph
from core.imaging.resampling import resize
from core.pipeline.options import Options
from core.values import Point
from training.common.augmentation import red_free
from training.common.degradations import degrade
from training.quality import non_fundus

SIDE = 704
RETINA = resize(skimage.data.retina(), SIDE, SIDE)
INSIDE = RETINA.max(axis=2, keepdims=True) > 25
PORTRAIT = skimage.data.astronaut()


def judge(rgb, *, light="colour", anatomy=None, **options):
    photograph = replace(Photograph.from_pixels(np.ascontiguousarray(rgb)), light=light)
    frame = prepare_frame(photograph, VERDICT_SIDE_PX)
    found = Anatomy(method="given", model_version="0", **(anatomy or {}))
    asked = Options(**options)
    picture = recognise(photograph, frame, asked)
    return picture.kind, grade(picture, frame, found, asked, method=asked.quality_method)


def score(rgb):
    return judge(rgb)[1].score


def codes(quality):
    return [reason.code for reason in quality.reasons]


def damaged(fault, strength, seed=0):
    return degrade(np.random.default_rng(seed), RETINA, fault, strength).rgb * INSIDE


def test_a_good_photograph_is_kept_without_remarks():
    kind, quality = judge(RETINA)
    assert (kind, quality.verdict, quality.reasons) == ("fundus", "accept", ())
    assert quality.grade >= 4
    assert min(quality.quadrants.model_dump().values()) >= 3.5


@pytest.mark.parametrize(
    "rgb",
    [
        red_free(RETINA),
        cv2.merge([cv2.cvtColor(RETINA, cv2.COLOR_RGB2GRAY)] * 3),
        RETINA[110:-110, 110:-110],
        np.where(INSIDE, RETINA, 255).astype(np.uint8),
        (RETINA * (0.55, 0.6, 0.4)).astype(np.uint8),
    ],
    ids=["red-free", "grey", "borderless", "white surround", "dark pigment"],
)
def test_other_looks_of_a_good_photograph_are_kept(rgb):
    kind, quality = judge(rgb)
    assert (kind, quality.verdict) == ("fundus", "accept")


@pytest.mark.parametrize("rgb", [RETINA, damaged("haze", 0.45)], ids=["good", "borderline"])
def test_size_margins_mirroring_and_saving_leave_the_score_alone(rgb):
    copies = [
        resize(rgb, SIDE // 2, SIDE // 2),
        np.pad(rgb, ((40, 90), (250, 200), (0, 0))),
        rgb[:, ::-1],
        cv2.imdecode(cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1], cv2.IMREAD_COLOR_RGB),
    ]
    assert [score(copy) for copy in copies] == pytest.approx([score(rgb)] * len(copies), abs=0.3)


@pytest.mark.parametrize("fault", ["out_of_focus", "too_dark", "haze"])
@pytest.mark.parametrize("seed", range(2))
def test_stronger_damage_never_raises_the_score(fault, seed):
    scores = [score(damaged(fault, strength, seed)) for strength in np.linspace(0, 1, 9)]
    assert scores == sorted(scores, reverse=True)
    assert scores[-1] < 2


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("seed", range(2))
def test_a_severe_fault_is_a_retake_that_names_it(fault, seed):
    kind, quality = judge(damaged(fault, 0.9, seed))
    assert (kind, quality.verdict) == ("fundus", "retake")
    # A shadow this wide hides the macula too, which may be named ahead of it.
    assert fault in codes(quality)[: 2 if fault == "shadow" else 1]


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("top_left", np.s_[: SIDE // 2, : SIDE // 2]),
        ("top_right", np.s_[: SIDE // 2, SIDE // 2 :]),
        ("bottom_right", np.s_[SIDE // 2 :, SIDE // 2 :]),
        ("bottom_left", np.s_[SIDE // 2 :, : SIDE // 2]),
    ],
)
def test_damage_lowers_its_own_quadrant(name, part):
    rgb = RETINA.copy()
    rgb[part] //= 6
    quadrants = judge(rgb)[1].quadrants.model_dump()
    worst = quadrants.pop(name)
    assert worst < 3.5 < min(quadrants.values())
    assert worst + 0.5 < min(quadrants.values())


def test_a_blacked_out_macula_is_a_retake_however_sharp_the_rest():
    rgb = cv2.circle(RETINA.copy(), (SIDE // 2, SIDE // 2), SIDE // 7, (15, 8, 5), -1)
    quality = judge(rgb)[1]
    assert (quality.verdict, codes(quality)[0]) == ("retake", "macula_unreadable")


@pytest.mark.parametrize(
    ("name", "rgb"), list(unseen_pictures()), ids=lambda value: value if isinstance(value, str) else ""
)
def test_real_pictures_of_other_things_are_refused_even_in_disguise(name, rgb):
    kind, quality = judge(rgb)
    assert kind != "fundus"
    assert (quality.score, quality.verdict, quality.quadrants) == (1, "retake", None)
    assert judge(in_aperture(in_orange(rgb)))[1].verdict == "retake"


@pytest.mark.parametrize(
    "rgb",
    [
        np.zeros((480, 640, 3), np.uint8),
        np.full((480, 640, 3), 255, np.uint8),
        np.full((1, 1, 3), 90, np.uint8),
        np.full((3, 900, 3), 90, np.uint8),
        np.random.default_rng(0).integers(256, size=(512, 512, 3), dtype=np.uint8),
        in_aperture(np.full((8, 8, 3), (210, 100, 40), np.uint8)),
        non_fundus.document(np.random.default_rng(0), 600),
    ],
    ids=["black", "white", "one pixel", "strip", "noise", "orange disc", "document"],
)
def test_empty_and_drawn_pictures_are_no_fundus(rgb):
    kind, quality = judge(rgb)
    assert (kind, quality.verdict, codes(quality)) == ("other", "retake", ["not_fundus"])


def test_symmetry_gives_the_score_but_the_same_gate():
    kind, quality = judge(RETINA, quality_method="symmetry")
    assert (kind, quality.method, quality.verdict) == ("fundus", "symmetry", "accept")
    assert quality.model_version != judge(RETINA)[1].model_version
    kind, quality = judge(PORTRAIT, quality_method="symmetry")
    assert (kind, quality.score, codes(quality)) == ("other", 1, ["not_fundus"])
    quality = judge(damaged("out_of_focus", 0.85), quality_method="symmetry")[1]
    assert (quality.verdict, codes(quality)[0]) == ("retake", "out_of_focus")


@pytest.mark.parametrize("seed", range(3))
def test_an_external_view_is_kept_only_when_it_was_meant(seed):
    eye = in_aperture(non_fundus.external_eye(np.random.default_rng(seed), 512))
    kind, quality = judge(eye)
    assert (kind, quality.score, quality.verdict, codes(quality)) == ("external", 1, "retake", ["external_eye"])
    kind, quality = judge(eye, field="external")
    assert (kind, quality.verdict, codes(quality)) == ("external", "accept", ["external_view"])


def test_calling_something_else_external_does_not_get_it_accepted():
    for rgb, code in ((PORTRAIT, "not_fundus"), (RETINA, "wrong_field")):
        quality = judge(rgb, field="external")[1]
        assert (quality.verdict, codes(quality)) == ("retake", [code])


@pytest.mark.parametrize(("subject", "stated", "found"), [("eye", "right", "left"), ("field", "disc", "macula")])
def test_the_wrong_eye_or_field_is_a_retake_with_its_score_intact(subject, stated, found):
    conflict = Conflict(subject=subject, source="request", stated=stated, found=found)
    quality = judge(RETINA, anatomy={"conflicts": [conflict]}, **{subject: stated})[1]
    assert (quality.verdict, codes(quality), quality.score) == ("retake", [f"wrong_{subject}"], score(RETINA))


@pytest.mark.parametrize(
    ("anatomy", "field", "expected"),
    [
        ({"fovea": Point(x=380, y=350), "field": "macula"}, "macula", []),
        ({"fovea": Point(x=380, y=130), "field": "macula"}, None, ["off_centre"]),
        ({"disc": Disc(x=130, y=350, diameter_px=100)}, "disc", ["off_centre"]),
        ({"disc": Disc(x=130, y=350, diameter_px=100)}, "macula", []),
        ({"fovea": Point(x=100, y=350), "field": "temporal"}, "temporal", []),
        ({"field": "other"}, None, ["off_centre"]),
        ({"field": "other"}, "other", []),
    ],
)
def test_off_centre_is_advice_about_the_intended_field(anatomy, field, expected):
    quality = judge(RETINA, anatomy={"shows": ("macula", "disc"), **anatomy}, field=field)[1]
    assert (quality.verdict, codes(quality)) == ("accept", expected)


@pytest.mark.parametrize(
    ("anatomy", "field", "expected"),
    [
        ({"fovea": Point(x=380, y=130), "field": "macula"}, None, ("retake", ["disc_at_rim", "off_centre"])),
        ({"fovea": Point(x=380, y=350), "field": "macula"}, None, ("accept", [])),
        ({"field": "other"}, None, ("retake", ["off_centre"])),
        ({"field": "other"}, "other", ("accept", [])),
    ],
    ids=["badly aimed", "a narrow camera", "no known field", "another field on purpose"],
)
def test_a_view_without_the_disc_is_retaken_unless_it_was_meant(anatomy, field, expected):
    quality = judge(RETINA, anatomy={"shows": ("macula",), **anatomy}, field=field)[1]
    assert (quality.verdict, codes(quality)) == expected
