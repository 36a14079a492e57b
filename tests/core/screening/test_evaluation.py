"""Which part of a user's mask is scored, and when there is nothing to score."""

import numpy as np
import pytest
from PIL import Image

from benchmarks.accuracy.running import analyse
from core.errors import AnalysisError
from core.imaging.marked_masks import read_mask
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.options import Options
from core.screening.evaluation import evaluate
from testkit.made_files import retina, saved

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
COLOURS = np.array([(0, 0, 0), RED, BLUE, GREEN], np.uint8)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    (path := tmp_path_factory.mktemp("upload") / "retina.bmp").write_bytes(saved(retina(900, 900), "BMP"))
    return analyse(path, Options(analyses=("vessels", "vasculature", "exudates")))


@pytest.fixture(scope="module")
def codes(source):
    """1 for an artery, 2 for a vein and 3 for a crossing."""
    return (source.mask("arteries") + 2 * source.mask("veins")).astype(np.uint8)


def in_a_palette(codes):
    image = Image.fromarray(codes)
    image.putpalette(COLOURS.tobytes())
    return image


def dice(source, subject, image, tmp_path, suffix=".png", **options):
    image.save(path := tmp_path / f"mask{suffix}", quality=95, subsampling=0)
    return evaluate(source, subject, path, **options).pixels.dice


@pytest.mark.parametrize("subject", ["arteries", "veins", "vessels"])
def test_red_is_arteries_blue_is_veins_and_all_is_vessels(source, codes, subject, tmp_path):
    for image in (in_a_palette(codes), Image.fromarray(COLOURS[codes])):
        assert dice(source, subject, image, tmp_path) > (0.99 if subject == "vessels" else 0.9999)
    assert dice(source, subject, Image.fromarray(COLOURS[codes]), tmp_path, ".jpg") > 0.97


@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
def test_numbered_classes_are_named_until_the_user_picks(source, codes, kind, tmp_path):
    image = Image.fromarray(codes.astype(kind))
    for classes in ((), ("4",)):
        with pytest.raises(AnalysisError, match="the classes 1, 2, 3") as raised:
            dice(source, "veins", image, tmp_path, classes=classes)
        assert raised.value.code == "several_classes"
    assert dice(source, "veins", image, tmp_path, classes=("2", "3")) == 1
    assert dice(source, "veins", image, tmp_path, classes=("all",)) < 0.8


def test_a_mask_of_one_colour_is_the_subject_whatever_the_colour(source, tmp_path):
    assert dice(source, "veins", Image.fromarray(COLOURS[source.mask("veins").view(np.uint8)]), tmp_path) == 1


def test_soft_edges_are_no_classes(tmp_path):
    ramp = np.tile(np.arange(-700, 324).clip(0, 255).astype(np.uint8), (40, 1))
    Image.fromarray(ramp).save(path := tmp_path / "mask.png")
    assert np.array_equal(read_mask(path, (1024, 40), name="mask", choose=lambda classes: ()), ramp > 127)


def test_a_withheld_mask_is_refused_with_its_reason_and_not_scored_as_a_miss(source, tmp_path):
    result = source.result
    poor = {
        "quality": result.quality.model_copy(update={"method": "symmetry", "score": 1.3, "grade": 1}),
        "exudates": result.exudates.model_copy(update={"present": None, "count": 0}),
    }
    withheld = AnalysedPhotograph(source.upload, source.options, result.model_copy(update=poor), source.files)
    with pytest.raises(AnalysisError, match=r"poor photograph.*`symmetry` gave the photograph 1\.3") as raised:
        dice(withheld, "exudates", Image.fromarray(source.mask("veins")), tmp_path)
    assert raised.value.code == "mask_withheld"
