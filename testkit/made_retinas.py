"""The one retina that tests have, with drusen painted on it, and as later visits and other eyes would look."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from skimage.data import retina

from core.analyses.lesions.drusen.detection import find_drusen
from core.pipeline import running

SIDE = 1411
# (x, y, radius): a ring of soft drusen around the fovea.
SOFT_DRUSEN = [
    (700 + reach * np.cos(turn), 700 + reach * np.sin(turn), radius)
    for reach, radius, count in ((45, 7, 5), (85, 9, 9), (125, 6, 12))
    for turn in reach + np.linspace(0, 2 * np.pi, count, endpoint=False)
]


def with_drusen(rgb, circles):
    """The picture, and the boolean mask of where the spots reach half their height."""
    rows, columns = np.indices(rgb.shape[:2], np.float32)
    height = np.zeros(rgb.shape[:2], np.float32)
    for x, y, radius in circles:
        near = np.s_[int(y) - 30 : int(y) + 30, int(x) - 30 : int(x) + 30]
        distance = np.hypot(columns[near] - x, rows[near] - y)
        height[near] = np.maximum(height[near], 0.5 ** ((distance / radius) ** 3))
    painted = cv2.multiply(rgb, 1 + height[..., None] * np.float32([0.1, 0.22, 0.08]), dtype=cv2.CV_8U)
    return painted, height > 0.5


@cache
def _aperture():
    return cv2.circle(np.zeros((SIDE, SIDE), np.uint8), (SIDE // 2, SIDE // 2), 610, 1, -1)


def photographed(rgb, *, turn_deg=0, shift=(0, 0), side=SIDE):
    """The retina turned clockwise and shifted behind a fixed aperture, and the 2 x 3 matrix that moved it."""
    matrix = cv2.getRotationMatrix2D((SIDE // 2, SIDE // 2), -turn_deg, 1)
    matrix[:, 2] += shift
    shot = cv2.copyTo(cv2.warpAffine(rgb, matrix, (SIDE, SIDE)), _aperture())
    matrix[:, 2] += 0.5
    matrix *= side / SIDE
    matrix[:, 2] -= 0.5
    return cv2.resize(shot, (side, side), interpolation=cv2.INTER_AREA), matrix


def other_eye():
    """Upside down but not mirrored: the same side, with the disc and arcades in like places, and other vessels."""
    return np.ascontiguousarray(retina()[::-1])


def with_dirt(rgb):
    """The same dark and bright specks on every picture."""
    rng, specks = np.random.default_rng(0), np.ones(rgb.shape[:2], np.float32)
    for centre in rng.integers(200, SIDE - 200, (250, 2)):
        axes = rng.integers(3, 12, 2).tolist()
        cv2.ellipse(specks, centre.tolist(), axes, rng.uniform(0, 180), 0, 360, rng.choice([0.65, 1.3]), -1)
    return cv2.multiply(rgb, cv2.merge([cv2.GaussianBlur(specks, (0, 0), 1.5)] * 3), dtype=cv2.CV_8U)


def jpeg(rgb):
    return cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 97])[1].tobytes()


def decoded(png):
    image = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)
    return image if image.ndim == 2 else image[..., ::-1]


def scene_of(source):
    return running.scene_of(source.upload(), source.options, running.ResultWithFiles(source.result, source.files))


def with_drusen_found(source):
    """Painted spots are as much exudates as drusen, so here none is taken for an exudate."""
    scene = scene_of(source)
    drusen, files = find_drusen(scene, exudates=np.zeros_like(scene.disc))
    return replace(source, result=source.result.model_copy(update={"drusen": drusen}), files={**source.files, **files})
