import io
from dataclasses import replace
from datetime import UTC, datetime

import highdicom as hd
import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import uid

from core.analyses.anatomy.scale import Scale
from core.analyses.lesions.drusen.result import Drusen
from core.analyses.lesions.exudates.result import Exudates
from core.analyses.vessels.result import Vessels
from core.exports.catalogue import artifacts_of
from core.exports.dicom.artifacts import DICOM_ARTIFACTS
from core.imaging import stored
from core.imaging.decoding import decode, identify
from core.imaging.field_of_view import find_field_of_view
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.options import Options
from core.pipeline.result import Result
from testkit.dicom_checks import segments_of, validator_errors
from testkit.made_dicom import file_bytes, jpeg_dataset
from testkit.made_files import retina

# Neither a row nor a frame of bits fills whole bytes.
PIXELS = retina(603, 597)
LAYERS = ("vessels", "disc", "exudates", "drusen")


MADE_BY = {"method": "network", "model_version": "1"}
SCALE = Scale(um_per_px=20, source="dicom", estimated=False, disc_diameter_px=80)
RESULT = Result(
    image={"width": 603, "height": 597, "kind": "fundus", "light": "colour", "dicom": True},
    quality={
        **MADE_BY,
        "score": 2.2,
        "grade": 2,
        "verdict": "retake",
        "reasons": [{"code": "a_fault_with_a_long_name", "advice": "Refocus."}],
    },
    anatomy={
        **MADE_BY,
        "eye": "right",
        "field": "macula",
        "disc": {"x": 100, "y": 280, "diameter_px": 80},
        "fovea": {"x": 300, "y": 300},
        "conflicts": [{"subject": "eye", "source": "dicom", "stated": "left", "found": "right"}],
    },
    vessels=Vessels.model_construct(**MADE_BY, density=1 / 11),
    exudates=Exudates.model_construct(
        **MADE_BY,
        present=True,
        probability=0.9,
        count=1,
        area_mm2=0.3,
        fovea_distance_dd=0.8,
        within_one_dd=True,
        scale=SCALE,
    ),
    drusen=Drusen.model_construct(**MADE_BY, present=None, probability=0.4, count=0, area_mm2=0, scale=SCALE),
)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("dicom") / "upload"
    path.write_bytes(file_bytes(jpeg_dataset(PIXELS)))
    files = {stored.FIELD_OF_VIEW: find_field_of_view(decode(path)).model_dump_json().encode()}
    chance = np.random.default_rng(0).random((64, 64))
    for layer, inside in zip(LAYERS, (chance < 0.1, chance > 0.99, chance.T > 0.99, chance > 1), strict=True):
        files |= stored.store_layer(layer, inside)
    return AnalysedPhotograph(lambda: path, Options(), RESULT, files)


@pytest.fixture
def with_upload(source, tmp_path):
    def with_upload(dataset, frame_index=0):
        path = tmp_path / "upload"
        path.write_bytes(file_bytes(dataset))
        return replace(source, upload=lambda: path, options=Options(frame_index=frame_index))

    return with_upload


def draw(source, name):
    return b"".join(artifacts_of(source.result)[name](source, None).chunks)


def read(source, name):
    return pydicom.dcmread(io.BytesIO(draw(source, name)))


HEADERS = {
    "ophthalmic": {"AccessionNumber": "A1", "IssuerOfPatientID": "North", "BurnedInAnnotation": "YES"},
    "chinese": {
        "SOPClassUID": uid.VLPhotographicImageStorage,
        "SpecificCharacterSet": "GB18030",
        "PatientName": "Test^Fundus=测试^眼底",
        "StudyDescription": "眼底照相",
        "NumberOfFrames": None,
    },
    "japanese": {"SpecificCharacterSet": ["", "ISO 2022 IR 87"], "PatientName": "Test^Fundus=試験^眼底"},
    "latin": {"SpecificCharacterSet": "ISO_IR 100", "PatientName": "Tést^Fündus"},
    "bare": {
        "SOPClassUID": uid.SecondaryCaptureImageStorage,
        **dict.fromkeys(("PatientName", "PatientID", "StudyDate", "StudyTime", "StudyID", "ImageLaterality")),
    },
}


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize("name", DICOM_ARTIFACTS)
def test_results_are_valid_and_belong_to_the_study(with_upload, tmp_path, name, header):
    photograph = jpeg_dataset(PIXELS, **HEADERS[header])
    data = draw(with_upload(photograph), name)
    assert validator_errors(data, tmp_path) == []
    derived = pydicom.dcmread(io.BytesIO(data))
    for keyword in (
        "PatientName",
        "PatientID",
        "IssuerOfPatientID",
        "SpecificCharacterSet",
        "StudyInstanceUID",
        "StudyDescription",
    ):
        assert (derived.get(keyword) or None) == photograph.get(keyword)
    referenced = {
        (each.keyword, each.value)
        for each in derived.iterall()
        if each.keyword.startswith("ReferencedSOP") and each.VR == "UI"
    }
    assert referenced == {
        ("ReferencedSOPClassUID", photograph.SOPClassUID),
        ("ReferencedSOPInstanceUID", photograph.SOPInstanceUID),
    }
    assert identify(tmp_path / "checked.dcm").is_own_result


@pytest.mark.filterwarnings("ignore:::pydicom[.].*")
@pytest.mark.parametrize("name", DICOM_ARTIFACTS)
def test_a_flawed_header_still_gets_its_results(with_upload, name):
    flaws = {"PatientSex": "MALE", "PatientName": "no caret", "StudyID": "x" * 40, "StudyInstanceUID": "1.02.003"}
    derived = read(with_upload(jpeg_dataset(PIXELS, **flaws)), name)
    assert {keyword: derived.get(keyword) for keyword in flaws} == flaws


@pytest.mark.parametrize("name", DICOM_ARTIFACTS)
@pytest.mark.parametrize("character_set", ["ISO_IR 192", "GB18030", "ISO_IR 100", None])
def test_identifiers_keep_their_bytes_whatever_the_header_calls_them(with_upload, name, character_set):
    texts = {
        "PatientID": "MÜLLER-7".encode("latin-1"),
        "PatientName": "Tést^眼底 ".encode(),
        "IssuerOfPatientID": "診療所".encode("shift_jis"),
        "AccessionNumber": b" A\x81\\7 ",
    }
    derived = read(with_upload(jpeg_dataset(PIXELS, SpecificCharacterSet=character_set, **texts)), name)
    assert {keyword: derived.get_item(keyword).value.rstrip() for keyword in texts} == {
        keyword: text.rstrip() for keyword, text in texts.items()
    }


@pytest.mark.parametrize("name", DICOM_ARTIFACTS)
def test_times_are_in_the_photograph_s_zone(with_upload, tmp_path, name):
    photograph = with_upload(jpeg_dataset(PIXELS, TimezoneOffsetFromUTC="+0530"))
    data = draw(replace(photograph, analysed_at=datetime(2026, 1, 1, 20, 0, tzinfo=UTC)), name)
    derived = pydicom.dcmread(io.BytesIO(data))
    assert (derived.TimezoneOffsetFromUTC, derived.StudyTime) == ("+0530", "093000")
    assert (derived.ContentDate, derived.ContentTime, derived.SeriesTime) == ("20260102", "013000", "013000")
    assert validator_errors(data, tmp_path) == []


@pytest.mark.parametrize(("x", "points"), [(590, [[590.5, 280.5], [550.5, 280.5]]), (620, None)])
def test_a_cut_disc_is_marked_only_inside_the_picture(source, x, points):
    anatomy = RESULT.anatomy.model_copy(update={"disc": RESULT.anatomy.disc.model_copy(update={"x": x})})
    report = draw(replace(source, result=RESULT.model_copy(update={"anatomy": anatomy})), "report.dcm")
    groups = hd.sr.srread(io.BytesIO(report)).content.get_planar_roi_measurement_groups()
    assert {group.tracking_identifier: group.roi.value.tolist() for group in groups}.get("disc") == points


def test_segments_equal_the_png_masks(source):
    segments = segments_of(draw(source, "seg.dcm"))
    assert tuple(segments) == LAYERS[:3]
    for layer in segments:
        assert segments[layer].any()
        assert np.array_equal(segments[layer], np.asarray(Image.open(io.BytesIO(draw(source, f"{layer}.png")))) > 0)


def test_an_undecided_lesion_gets_no_empty_segment_and_a_retake_is_named(source):
    def labels(result):
        return [each.SegmentLabel for each in read(replace(source, result=result), "seg.dcm").SegmentSequence]

    assert labels(RESULT) == ["vessels", "disc", "exudates"]
    ruled_out = RESULT.model_copy(update={"drusen": RESULT.drusen.model_copy(update={"present": False})})
    assert labels(ruled_out) == ["vessels", "disc", "exudates", "drusen"]
    poor = RESULT.model_copy(update={"quality": RESULT.quality.model_copy(update={"verdict": "retake"})})
    assert "RETAKE" in read(replace(source, result=poor), "overlay.dcm").SeriesDescription


def test_the_report_holds_the_result(source):
    content = hd.sr.srread(io.BytesIO(draw(source, "report.dcm"))).content
    groups = {group.tracking_identifier: group for group in content.get_image_measurement_groups()}
    regions = {group.tracking_identifier: group.roi.value for group in content.get_planar_roi_measurement_groups()}
    numbers = {
        name: {each.name.value: each.value for each in group.get_measurements()} for name, group in groups.items()
    }
    answers = {
        name: {each.name.value: each.value.meaning for each in group.get_qualitative_evaluations()}
        for name, group in groups.items()
    }
    result = source.result
    assert numbers["quality"] == {"QUALITY_SCORE": result.quality.score, "QUALITY_GRADE": result.quality.grade}
    assert answers["quality"] == {
        "VERDICT": result.quality.verdict.title(),
        "QUALITY_REASON": "A fault with a long name",
    }
    assert answers["anatomy"]["CONFLICT"] == "Laterality"
    assert numbers["exudates"] == {"122157": 0.9, "COUNT": 1, "42798000": 0.3, "FOVEA_DISTANCE": 0.8}
    assert numbers["vessels"] == {"VESSEL_DENSITY": result.vessels.density}
    assert (answers["drusen"], list(numbers["drusen"].values())) == (
        {"PRESENCE": "Undetermined"},
        [result.drusen.probability],
    )
    assert regions["disc"].tolist() == [[100.5, 280.5], [140.5, 280.5]]
    assert regions["fovea"].tolist() == [[300.5, 300.5]]


def test_the_capture_shows_the_overlay(source):
    capture = read(source, "overlay.dcm")
    overlay = np.asarray(Image.open(io.BytesIO(draw(source, "overlay.jpg"))))
    assert np.abs(capture.pixel_array.astype(int) - overlay).mean() < 3
    assert capture.ImageLaterality == "L"


@pytest.mark.parametrize("name", DICOM_ARTIFACTS)
def test_uids_change_only_with_the_frame_or_the_result(with_upload, tmp_path, name):
    photograph = jpeg_dataset(PIXELS, PIXELS[:, ::-1].copy())
    first, second = with_upload(photograph), with_upload(photograph, frame_index=1)
    vessels = first.result.vessels.model_copy(update={"method": "iuwt"})
    rerun = replace(first, result=first.result.model_copy(update={"vessels": vessels}))
    assert draw(first, name) == draw(replace(first), name)
    assert len({read(each, name).SOPInstanceUID for each in (first, second, rerun)}) == 3
    assert {each.value for each in read(second, name).iterall() if each.keyword == "ReferencedFrameNumber"} == {2}
    assert validator_errors(draw(second, name), tmp_path) == []


def test_a_result_without_masks_has_a_report_but_no_segmentation(source, tmp_path):
    bare = replace(
        source, result=Result(image=RESULT.image.model_copy(update={"kind": "other"}), quality=RESULT.quality)
    )
    assert "seg.dcm" not in artifacts_of(bare.result)
    assert validator_errors(draw(bare, "report.dcm"), tmp_path) == []
