"""The arteries and veins of a real photograph, in everything that a user can get."""

import csv
import io
from dataclasses import replace

import cv2
import highdicom as hd
import numpy as np
import pytest

from benchmarks.accuracy.running import analyse, analyse_pixels
from core.analyses.quality.result import Quadrants
from core.analyses.vasculature.analysis import ANALYSIS
from core.analyses.vasculature.finding import find_vasculature
from core.exports.catalogue import artifacts_of
from core.exports.overlay import overlay
from core.exports.report.content import report_of
from core.exports.report.fhir import write_fhir
from core.exports.report.pdf import write_pdf
from core.exports.table import result_cells
from core.pipeline.options import Options
from core.pipeline.result import Result
from core.pipeline.running import ResultWithFiles, scene_of
from core.screening.comparison.figures import figure_changes
from core.screening.evaluation import evaluate
from testkit.dicom_checks import segments_of, validator_errors
from testkit.made_dicom import file_bytes, jpeg_dataset
from testkit.made_retinas import retina
from testkit.made_visits import Fhir, pages_of, visit

# Off centre, so that the upload's pixels are not the frame's.
PIXELS = np.pad(retina(), ((0, 0), (150, 39), (0, 0)))
OPTIONS = Options(analyses=("vessels", "vasculature"))


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("upload") / "retina.dcm"
    path.write_bytes(file_bytes(jpeg_dataset(PIXELS, ImageLaterality="L")))
    return analyse(path, OPTIONS)


def draw(source, name):
    return b"".join(artifacts_of(source.result)[name](source, None).chunks)


def altered(result, section, **changes):
    return result.model_copy(update={section: getattr(result, section).model_copy(update=changes)})


def test_arteries_and_veins_share_out_the_vessels_and_veins_are_darker_and_wider(source):
    arteries, veins, vessels = map(source.mask, ("arteries", "veins", "vessels"))
    found = source.result.vasculature
    assert not ((arteries | veins) & ~vessels).any()
    assert (arteries | veins).sum() > 0.995 * vessels.sum() and (arteries & veins).sum() < 0.1 * vessels.sum()
    assert arteries.sum() / vessels.sum() == pytest.approx(found.arteries.density / source.result.vessels.density, 0.03)
    darkness = cv2.medianBlur(PIXELS[..., 1], 41).astype(int) - PIXELS[..., 1]
    assert darkness[veins].mean() > darkness[arteries].mean()
    assert 100 < found.crae_um < found.crve_um < 300 and found.reason is None


def test_a_small_upload_has_the_widths_of_a_large_one(source):
    small = analyse_pixels(cv2.resize(retina(), (520, 520), interpolation=cv2.INTER_AREA), OPTIONS).result.vasculature
    large = source.result.vasculature
    assert (small.crae_um, small.crve_um) == pytest.approx((large.crae_um, large.crve_um), rel=0.1)


def test_the_segments_lie_on_their_masks_and_average_to_the_figures(source):
    rows = list(csv.DictReader(io.StringIO(draw(source, "segments.csv").decode())))
    for kind, layer in (("artery", "arteries"), ("vein", "veins")):
        numbers = np.array([list(row.values())[1:] for row in rows if row["kind"] == kind], float)
        found = getattr(source.result.vasculature, layer)
        means = np.average(numbers[:, 1:3], axis=0, weights=numbers[:, 0])
        assert means == pytest.approx([found.width_um, found.tortuosity], rel=0.002)
        x, y = numbers[:, 3:].reshape(-1, 2).round().astype(int).T
        assert (cv2.dilate(source.levels(layer), None)[y, x] > 64).mean() > 0.95


def test_the_overlay_has_red_arteries_blue_veins_and_the_ring(source):
    picture, arteries, veins = overlay(source), source.mask("arteries"), source.mask("veins")
    red, green, blue = np.median(picture[arteries & ~veins], axis=0)
    assert red > 200 and max(green, blue) < 50
    red, green, blue = np.median(picture[veins & ~arteries], axis=0)
    assert blue > 1.5 * max(red, green)
    disc = source.result.anatomy.disc
    for diameters in (1, 1.5):
        turns, radius = np.radians(np.arange(0, 360, 6)), diameters * disc.diameter_px
        x, y = np.round([disc.x + radius * np.cos(turns), disc.y + radius * np.sin(turns)]).astype(int)
        is_drawn = cv2.dilate(picture.min(axis=2), None)[y[x >= 0], x[x >= 0]] > 150
        assert is_drawn.mean() == pytest.approx(0.5, abs=0.1), "a dash and a gap in turn"


def test_dicom_holds_the_masks_and_every_figure(source, tmp_path):
    segmentation, report = draw(source, "seg.dcm"), draw(source, "report.dcm")
    assert validator_errors(segmentation, tmp_path) == validator_errors(report, tmp_path) == []
    segments = segments_of(segmentation)
    assert all(np.array_equal(segments[layer], source.mask(layer)) for layer in ("arteries", "veins"))
    groups = hd.sr.srread(io.BytesIO(report)).content.get_image_measurement_groups()
    (group,) = (each for each in groups if each.tracking_identifier == "vasculature")
    expected = [source.result.vasculature.reported(each.name) for each in ANALYSIS.measurements]
    assert [each.value for each in group.get_measurements()] == expected


def test_the_visits_report_has_the_ratio_and_its_bundle_every_figure(source):
    report, found = report_of(visit(source)), source.result.vasculature
    pdf = write_pdf(report)
    assert f"Artery-to-vein ratio Not assessed {found.avr:.2f}" in " ".join(pages_of(pdf))
    quantities = [each.get("valueQuantity", {}) for each in Fhir(write_fhir(report, pdf)).all("Observation")]
    expected = {(found.reported(each.name), each.unit.value) for each in ANALYSIS.measurements}
    assert expected <= {(each.get("value"), each.get("code")) for each in quantities}


def test_a_users_mask_of_the_arteries_is_scored(source, tmp_path):
    (truth := tmp_path / "truth.png").write_bytes(draw(source, "arteries.png"))
    assert evaluate(source, "arteries", truth).pixels.dice == 1
    assert evaluate(source, "veins", truth).pixels.dice < 0.2


@pytest.mark.parametrize(
    ("quality", "reason"),
    [
        ({"grade": 2}, "too_poor"),
        ({"quadrants": Quadrants(top_left=2, top_right=5, bottom_right=5, bottom_left=5)}, "ring_unseen"),
    ],
)
def test_the_summary_says_why_a_poor_photographs_ratio_is_blank(source, quality, reason):
    poor = altered(source.result, "quality", **quality)
    section, files = find_vasculature(scene_of(source.upload(), OPTIONS, ResultWithFiles(poor, source.files)))
    cells = result_cells(poor.model_copy(update={"vasculature": section}))
    assert cells["vasculature_avr"] is None and f"vasculature:{reason}" in cells["blanks"].split()
    assert (cells["vasculature_veins_tortuosity"] is None) == (reason == "too_poor")
    assert np.array_equal(replace(source, files={**source.files, **files}).mask("veins"), source.mask("veins"))
    assert "vasculature" not in result_cells(source.result)["blanks"]


def test_a_comparison_puts_both_visits_on_one_scale(source):
    first, found = source.result, source.result.vasculature
    # The same eye at twice the size, whose scale was misjudged by a tenth, and whose arteries alone have widened.
    second = altered(first, "scale", um_per_px=1.1 * first.scale.um_per_px / 2)
    second = altered(second, "vasculature", crve_um=1.1 * found.crve_um, crae_um=1.1 * (found.crae_um + 9), avr=None)
    changes = dict(figure_changes(first, second, zoom=2))
    assert [changes[f"vasculature.{name}"].change for name in ("crae_um", "crve_um", "avr")] == [9, 0, None]
    assert changes["vasculature.avr"].omitted == "not_measured"
    retrained = dict(figure_changes(first, altered(first, "vasculature", model_version="other"), zoom=1))
    assert (retrained["vasculature.avr"].change, retrained["vasculature.avr"].omitted) == (None, "different_methods")


def test_a_result_stored_without_the_section_opens_and_is_drawn(source):
    older = Result.model_validate_json(source.result.model_dump_json(exclude={"vasculature"}))
    assert not {"arteries.png", "segments.csv"} & set(artifacts_of(older))
    assert not dict(figure_changes(older, source.result, zoom=1))
    red, green, _ = np.median(overlay(replace(source, result=older))[source.mask("vessels")], axis=0)
    assert green > red
