"""The cup of a real photograph, in everything that a user can get."""

import io
from dataclasses import replace

import highdicom as hd
import numpy as np
import pytest

from benchmarks.accuracy.running import analyse
from core.analyses.cup.analysis import ANALYSIS
from core.analyses.cup.result import Unmeasured
from core.exports.overlay import overlay
from core.exports.report.content import report_of
from core.exports.report.fhir import write_fhir
from core.exports.report.pdf import write_pdf
from core.pipeline.options import Options
from core.screening.comparison.figures import figure_changes
from testkit.dicom_checks import segments_of, validator_errors
from testkit.made_dicom import file_bytes, jpeg_dataset
from testkit.made_visits import Fhir, pages_of, visit
from tests.core.exports.test_vasculature_results import PIXELS, altered, draw


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("upload") / "retina.dcm"
    path.write_bytes(file_bytes(jpeg_dataset(PIXELS, ImageLaterality="L")))
    return analyse(path, Options(analyses=("cup",)))


def test_the_overlay_outlines_the_cup(source):
    drawn = np.argwhere(np.abs(overlay(source).astype(int) - ANALYSIS.layers[0].colour).max(axis=2) < 40)
    inside = np.argwhere(source.mask("cup"))
    assert [*drawn.min(axis=0), *drawn.max(axis=0)] == pytest.approx([*inside.min(axis=0), *inside.max(axis=0)], abs=2)


def test_dicom_holds_the_mask_and_every_figure(source, tmp_path):
    segmentation, report = draw(source, "seg.dcm"), draw(source, "report.dcm")
    assert validator_errors(segmentation, tmp_path) == validator_errors(report, tmp_path) == []
    assert np.array_equal(segments_of(segmentation)["cup"], source.mask("cup"))
    groups = hd.sr.srread(io.BytesIO(report)).content.get_image_measurement_groups()
    (group,) = (each for each in groups if each.tracking_identifier == "cup")
    expected = [source.result.cup.reported(each.name) for each in ANALYSIS.measurements]
    assert [each.value for each in group.get_measurements()] == expected


def test_a_cup_that_was_not_measured_gets_no_segment(source):
    unmeasured = altered(source.result, "cup", reason=Unmeasured(code="disc_unclear", detail="Blurred."))
    assert list(segments_of(draw(replace(source, result=unmeasured), "seg.dcm"))) == ["disc"]


def test_the_visits_report_has_the_vertical_ratio(source):
    report, ratio = report_of(visit(source)), source.result.cup.vertical_ratio
    pdf = write_pdf(report)
    assert f"Vertical cup-to-disc ratio Not assessed {ratio:.2f}" in " ".join(pages_of(pdf))
    assert Fhir(write_fhir(report, pdf)).observation("cup.vertical_ratio", "left")["valueQuantity"]["value"] == ratio


def test_a_comparison_gives_the_ratios_change_whatever_the_zoom(source):
    later = altered(source.result, "cup", vertical_ratio=source.result.cup.vertical_ratio + 0.15)
    changes = dict(figure_changes(source.result, later, zoom=2))
    assert (changes["cup.vertical_ratio"].change, changes["cup.area_ratio"].change) == pytest.approx((0.15, 0))
