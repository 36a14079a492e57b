"""A real photograph whose wide upper vein passes for an artery."""

import cv2
import numpy as np
import pytest

from benchmarks.accuracy.running import analyse_pixels
from core.imaging.decoding import decode
from core.pipeline.options import Options
from training.common.datasets import Sample

SAMPLE = Sample("idrid_lesions", {"image": "IDRiD_17.jpg"})


@pytest.mark.slow
@pytest.mark.skipif(not SAMPLE.path.exists(), reason="needs the data folder")
@pytest.mark.parametrize(("turn_deg", "painted_out"), [(0, False), (4, False), (4, True)])
def test_it_has_no_ratio_however_it_is_turned_or_painted(turn_deg, painted_out):
    rgb = decode(SAMPLE.path).pixels
    if painted_out:
        rgb = cv2.inpaint(
            rgb, cv2.dilate(SAMPLE.mask("exudates").view(np.uint8), np.ones((5, 5))), 3, cv2.INPAINT_TELEA
        )
    height, width = rgb.shape[:2]
    rgb = cv2.warpAffine(rgb, cv2.getRotationMatrix2D((width / 2, height / 2), turn_deg, 1), (width, height))
    found = analyse_pixels(rgb, Options(analyses=("vasculature",))).result.vasculature
    assert (found.avr, found.reason.code) == (None, "doubtful_labels")
