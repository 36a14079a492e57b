"""Times the vascular measurements and PVBM's on the same experts' masks: `python -m benchmarks.speed.beside_pvbm`.

PVBM is no dependency of this project. Run `pip install --no-deps --target FOLDER pvbm==3.0.1.8`, and add the folder to
PYTHONPATH.
"""

import contextlib
import io
import sys
import time
from importlib import import_module

import cv2
import numpy as np
from skimage.morphology import skeletonize
from threadpoolctl import threadpool_limits

from benchmarks.accuracy.figures import table
from benchmarks.accuracy.running import analyse
from benchmarks.speed.measures import require
from core.analyses.anatomy.result import Disc
from core.analyses.vasculature.finding import disc_in_layer
from core.analyses.vasculature.measuring import measure
from core.imaging.frame import frame_mask, to_layer
from core.imaging.stored import INSIDE
from core.pipeline.options import Options
from core.values import Array
from training.common.datasets import Sample, samples

# Two megapixels.
_SIDE_PX = 1444
_PHOTOGRAPHS = 3


def _by_pvbm(masks: list[Array], disc: Disc) -> float:
    """CPU seconds for the geometry and the equivalents of both kinds, without fractal dimensions."""
    geometry = import_module("PVBM.GeometryAnalysis").GeometricalVBMs()
    central = import_module("PVBM.CentralRetinalAnalysis").CREVBMs()
    place = round(disc.x), round(disc.y), round(disc.diameter_px / 2)
    began = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        for mask, is_artery in zip(masks, (True, False), strict=True):
            vessels, skeleton = mask.astype(float), skeletonize(mask).astype(float)  # type: ignore[no-untyped-call]
            geometry.compute_geomVBMs(vessels, skeleton, *place)
            central.compute_central_retinal_equivalents(vessels, skeleton, *place, artery=is_artery)
    return time.process_time() - began


def _row(sample: Sample) -> tuple[str, ...]:
    source = analyse(sample.path, Options(analyses=("quality",)))
    fov, anatomy, scale = source.fov, source.result.anatomy, source.result.scale
    assert anatomy and anatomy.disc and scale
    masks = [to_layer(mask * np.uint8(255), fov, _SIDE_PX) >= INSIDE for mask in sample.arteries_and_veins()]
    disc, seen = disc_in_layer(anatomy.disc, fov, _SIDE_PX), frame_mask(fov, _SIDE_PX)
    began = time.process_time()
    arteries, veins = (mask * np.uint8(255) for mask in masks)
    measured = measure(arteries, veins, disc, seen, scale.um_per_px * 2 * fov.radius_px / _SIDE_PX)
    ours_s = time.process_time() - began
    require(measured.figures.avr, "the equivalents were not worked out")
    theirs_s = _by_pvbm(masks, disc)
    return sample.path.stem, f"{ours_s:.3f}", f"{theirs_s:.1f}", f"{theirs_s / ours_s:.0f}"


if __name__ == "__main__":
    # PVBM follows a vessel by recursion, a call for each pixel.
    sys.setrecursionlimit(100_000)
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        rows = [_row(sample) for sample in samples("hrf", "train")[:_PHOTOGRAPHS]]
    print(table(("`hrf`", "Fundusight, CPU s", "PVBM, CPU s", "times as fast"), rows))
