"""Which artifacts a result has."""

from collections.abc import Callable
from functools import partial

from core.exports import masks
from core.exports.dicom.artifacts import dicom_artifacts
from core.exports.overlay import overlay
from core.imaging.encoding import Artifact, jpeg
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.catalogue import DECLARED
from core.pipeline.result import Result

DrawAnalysed = Callable[[AnalysedPhotograph, int | None], Artifact]


def artifacts_of(result: Result) -> dict[str, DrawAnalysed]:
    """Each artifact's name, and the function that draws it from the photograph and the longest side wanted."""
    offered: dict[str, DrawAnalysed] = {
        "photograph.jpg": lambda source, max_side: jpeg(source.pixels(max_side)),
        "overlay.jpg": lambda source, max_side: jpeg(overlay(source, max_side)),
        "fov.png": masks.draw_field_of_view,
    }
    for analysis in DECLARED:
        if section := analysis.of(result):
            for layer in analysis.layers_of(result):
                offered[layer.artifact] = partial(masks.draw_mask, layer.name)
                if layer.probability_artifact:
                    offered[layer.probability_artifact] = partial(masks.draw_levels, f"{layer.name}-probability")
            offered |= analysis.artifacts(section)
    if result.image.dicom:
        offered |= dicom_artifacts(result)
    return offered
