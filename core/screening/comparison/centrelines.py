"""Fits one vessel tree onto another, and measures how well they then agree. Lengths are working-frame pixels."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from core.analyses.vasculature.thinning import thinned
from core.screening.comparison.warp import Warp, terms
from core.values import Array

# Each round pairs points within a shorter reach. The first ones are affine, so that a rough start cannot bend the map.
_ROUNDS = ((24, 3), (16, 3), (12, 3), (12, 6), (10, 6), (8, 6), (6, 6), (6, 6), (4, 6), (3, 6))
_FITTED_POINTS = 1000
_MIN_PAIRS = 30
_MIN_COSINE = np.cos(np.radians(25))
_AGREEING_PX = 2.5


@dataclass(frozen=True)
class Centrelines:
    """The (x, y) `points` along the vessels' middles, their unit `normals`, and the boolean `mask` of what was seen."""

    points: Array
    normals: Array
    tree: KDTree
    mask: Array

    @classmethod
    def of(cls, vessels: Array, mask: Array) -> "Centrelines":
        skeleton = thinned(vessels & mask)
        rows, columns = np.nonzero(skeleton)
        smooth = cv2.GaussianBlur(skeleton.astype(np.float32), (0, 0), 1.5)
        dx, dy = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
        # The structure tensor gives the direction across each line.
        sine, cosine = (cv2.blur(part, (7, 7))[rows, columns] for part in (2 * dx * dy, dx * dx - dy * dy))
        angle = np.arctan2(sine, cosine) / 2
        points = np.column_stack([columns, rows]).astype(float)
        return cls(points, np.column_stack([np.cos(angle), np.sin(angle)]), KDTree(points), mask)

    def sees(self, points: Array) -> Array:
        columns, rows = np.clip(points.round(), 0, len(self.mask) - 1).astype(int).T
        seen: Array = self.mask[rows, columns]
        return seen


@dataclass(frozen=True)
class Agreement:
    """Of the sparser tree's `length_px` in the shared region, the `share` that runs along the other tree."""

    share: float
    length_px: int
    error_px: float


def refine(warp: Warp, first: Centrelines, second: Centrelines) -> Warp:
    """Iterative closest points, each free to slide along its vessel."""
    chosen = np.s_[:: max(1, len(first.points) // _FITTED_POINTS)]
    points, normals = first.points[chosen], first.normals[chosen]
    # About the frame's centre and in units of its radius, so that one damping suits all terms.
    radius = len(first.mask) / 2
    to_unit = np.array([[1 / radius, 0, -1], [0, 1 / radius, -1]])
    basis = terms(points / radius - 1)
    for reach_px, used in _ROUNDS:
        paired, nearest, offsets = _pair(warp, points, normals, second, reach_px)
        if len(paired) < _MIN_PAIRS:
            break
        design = (second.normals[nearest, :, None] * basis[paired, None, :used]).reshape(len(paired), -1)
        weighted = design.T / (1 + (3 * offsets / reach_px) ** 2)
        step = np.zeros((2, 6))
        step[:, :used] = np.linalg.solve(weighted @ design + 0.1 * np.eye(2 * used), weighted @ offsets).reshape(2, -1)
        warp = Warp(warp.coefficients + Warp(step).between(to_unit, np.eye(2, 3)).coefficients)
    return warp


def measure_agreement(warp: Warp, first: Centrelines, second: Centrelines) -> Agreement:
    """A hazy photograph shows fewer vessels than a clear one, so the sparser tree is the one that has to be matched."""
    moved = warp(first.points)
    shared = second.sees(moved)
    paired, _, offsets = _pair(warp, first.points[shared], first.normals[shared], second, _AGREEING_PX)
    if len(paired) < _MIN_PAIRS:
        return Agreement(0, 0, 0)
    inverse = Warp(np.linalg.lstsq(terms(moved[shared]), first.points[shared])[0].T)
    zoom = np.sqrt(moved[shared].var(axis=0).sum() / first.points[shared].var(axis=0).sum())
    length = min(shared.sum(), first.sees(inverse(second.points)).sum() / zoom)
    return Agreement(min(1, len(paired) / max(length, 1)), int(length), float(np.sqrt(np.mean(offsets**2))))


def _pair(warp: Warp, points: Array, normals: Array, onto: Centrelines, reach_px: float) -> tuple[Array, Array, Array]:
    """The points that land near a parallel vessel, their nearest points on it, and the signed distances across."""
    moved = warp(points)
    distances, nearest = onto.tree.query(moved, distance_upper_bound=reach_px)
    near = np.flatnonzero(np.isfinite(distances))
    turned = warp(points[near] + normals[near]) - moved[near]
    parallel = np.abs((turned * onto.normals[nearest[near]]).sum(axis=1)) > _MIN_COSINE * np.hypot(*turned.T)
    paired = near[parallel]
    nearest = nearest[paired]
    return paired, nearest, ((onto.points[nearest] - moved[paired]) * onto.normals[nearest]).sum(axis=1)
