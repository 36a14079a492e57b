"""What every DICOM result must satisfy."""

import io
import subprocess

import highdicom as hd
import numpy as np

from testkit.support import require_program


def validator_errors(data, folder):
    path = folder / "checked.dcm"
    path.write_bytes(data)
    report = subprocess.run(
        [require_program("dciodvfy"), path], capture_output=True, text=True, errors="replace"
    ).stderr
    assert any(name in report for name in ("Segmentation", "ComprehensiveSR", "SCImage", "EncapsulatedPDF")), report
    return [line for line in report.splitlines() if "Error" in line]


def segments_of(data):
    """Each segment's mask by its label, as highdicom reads it."""
    segmentation = hd.seg.segread(io.BytesIO(data))
    ((_, _, source_uid),) = segmentation.get_source_image_uids()
    source = segmentation.PerFrameFunctionalGroupsSequence[0].DerivationImageSequence[0].SourceImageSequence[0]
    if "ReferencedFrameNumber" in source:
        (masks,) = segmentation.get_pixels_by_source_frame(source_uid, [source.ReferencedFrameNumber])
    else:
        (masks,) = segmentation.get_pixels_by_source_instance([source_uid])
    labels = [segment.SegmentLabel for segment in segmentation.SegmentSequence]
    return dict(zip(labels, np.moveaxis(masks, -1, 0) > 0, strict=True))
