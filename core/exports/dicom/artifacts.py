"""Results as DICOM objects in the photograph's own study."""

from collections.abc import Callable
from functools import partial

from core.analyses.declaration import Layer
from core.imaging.encoding import Artifact
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.catalogue import DECLARED
from core.pipeline.result import Result
from core.values import Section

SEGMENTATION, REPORT, OVERLAY = DICOM_ARTIFACTS = ("seg.dcm", "report.dcm", "overlay.dcm")


def dicom_artifacts(result: Result) -> dict[str, Callable[[AnalysedPhotograph, int | None], Artifact]]:
    return {name: partial(_draw, name) for name in DICOM_ARTIFACTS if name != SEGMENTATION or _segments(result)}


def _segments(result: Result) -> list[tuple[Layer, Section]]:
    """In the overlay's order. An empty segment says that nothing is there, so an undecided one is left out."""
    layers = ((layer, analysis.of(result)) for analysis in DECLARED for layer in analysis.layers_of(result))
    kept = [(layer, section) for layer, section in layers if section and not section.says_nothing]
    return sorted(kept, key=lambda segment: segment[0].style != "fill")


def _draw(name: str, source: AnalysedPhotograph, max_side: int | None) -> Artifact:
    """`max_side` has no effect: one UID must always name the same object."""
    # highdicom takes a second to load.
    from core.exports.dicom import capture, report, segmentation
    from core.exports.dicom.origin import Origin, to_file

    origin = Origin(source)
    if name == SEGMENTATION:
        dataset = segmentation.build(origin, _segments(source.result))
    else:
        dataset = report.build(origin) if name == REPORT else capture.build(origin)
    return Artifact.whole("application/dicom", to_file(dataset))
