"""Draws pairs of pictures for the quality network, with what is known of each and of how they compare."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from core.analyses.quality.network import KINDS, SIDE_PX, network_input
from core.analyses.quality.reasons import FAULTS, Fault
from core.imaging.resampling import resize
from core.values import Array, Kind
from training.common.augmentation import Random, choose, log_uniform, random_view, recolour, red_free, warp
from training.common.degradations import degrade, degrade_one_side, mean_colour
from training.common.loop import Example
from training.quality import non_fundus
from training.quality.sources import DISEASED_SETS, Source, matching_curve, quantiles

_OPEN = 30.0
_GOOD_SCORE = 4.6
_FAULT_SHARES = (0.19, 0.12, 0.1, 0.15, 0.14, 0.15, 0.11, 0.04)
_RANKED: tuple[Fault, ...] = ("out_of_focus", "too_dark", "haze")
_DISC_CENTRED = ("chase", "drishti")
_DETAILED = ("idrid_landmarks", "hrf", "diaretdb1", "mexico", "drive")
_X, _Y = np.meshgrid(*[np.linspace(-1, 1, SIDE_PX, dtype=np.float32)] * 2)
_CIRCLE = np.hypot(_X, _Y) <= 1


@dataclass(frozen=True)
class _Picture:
    """Scores are known as (lowest, highest) bounds. A fault's target is NaN, and `kind` None, where unknown."""

    rgb: Array
    mask: Array
    score: Array
    quadrants: Array
    faults: Array
    kind: Kind | None = "fundus"
    fold: int = -1


class Examples:
    """Each input holds two pictures' channels side by side, and each target has a first axis of two."""

    def __init__(self, sources: list[Source], everyday: list[Array]) -> None:
        def pool(*datasets: str, grades: tuple[int, int] | None = None) -> list[Source]:
            return [s for s in sources if s.sample.dataset in datasets and grades in (None, s.grades)]

        graded = [
            (share * part, pool(dataset, grades=grades))
            for dataset, share in (("eyeq", 0.27), ("eyeq_equalised", 0.45))
            for grades, part in (((1, 2), 0.33), ((3, 3), 0.3), ((4, 5), 0.37))
        ]
        ungraded = pool("odir", "palm", "idrid_landmarks", "diaretdb1")
        self._real = [*graded, (0.14, pool("mexico")), (0.09, ungraded), (0.05, pool(*_DISC_CENTRED))]
        self._real += [(0.2, pool("deepdrid")), (0.14, pool("jsiec")), (0.09, pool(*DISEASED_SETS[1:]))]
        good = [source for source in sources if source.grades[0] >= 4 and source.frame.side > SIDE_PX]
        self._good = [
            (len(camera) ** 0.5, camera)
            for name in sorted({source.sample.dataset for source in good})
            if (camera := [source for source in good if source.sample.dataset == name])
        ]
        self._everyday = everyday

    def draw(self, rng: Random) -> Example:
        """The targets end with the patients' folds and with how far the second score must fall: NaN if unrelated."""
        relation = rng.random()
        first = self._fundus(rng) if relation < 0.4 else self._anything(rng)
        if relation < 0.28:
            strength = rng.random() ** 2 * 0.8 + 0.02
            second, fall = _worsen(rng, first, _RANKED[rng.integers(3)], strength), 0.05 + strength
        elif relation < 0.4:
            second, fall = replace(first, rgb=_resave(rng, first.rgb, always=True)), 0
        else:
            second, fall = self._anything(rng), np.nan
        pair = (first, second)
        targets = (
            [picture.score for picture in pair],
            [picture.quadrants for picture in pair],
            [picture.faults for picture in pair],
            [[picture.kind == kind for kind in KINDS] for picture in pair],
            [picture.fold for picture in pair],
            fall,
        )
        image = np.dstack([network_input(picture.rgb, picture.mask) for picture in pair])
        return [image, *(np.array(target, np.float32) for target in targets)]

    def _anything(self, rng: Random) -> _Picture:
        return self._not_fundus(rng) if rng.random() < 0.3 else self._fundus(rng)

    def _fundus(self, rng: Random) -> _Picture:
        if rng.random() < 0.6:
            picture = _photograph(rng, choose(rng, self._real), colour_strength=0.45)
        else:
            source = choose(rng, self._good)
            reframe = source.sample.dataset in _DETAILED and rng.random() < 0.35
            picture = _photograph(rng, source, colour_strength=0.9, reframe=reframe)
            has_macula = not reframe and source.sample.dataset not in _DISC_CENTRED
            picture = _damage(rng, picture, rng.choice(3, p=(0.2, 0.62, 0.18)), has_macula=has_macula)
        if picture.score[0] >= 2.5 and rng.random() < 0.08:
            # Without an aperture, only a readable picture can be known for a fundus.
            picture = replace(picture, mask=picture.mask & _rectangle(rng))
        rgb = _resave(rng, picture.rgb)
        return replace(picture, rgb=_without_colour(rng, rgb) if rng.random() < 0.1 else rgb)

    def _not_fundus(self, rng: Random) -> _Picture:
        style, aperture = rng.random(), rng.random() < 0.5
        kind: Kind = "external" if style < 0.13 else "other"
        if kind == "external":
            rgb = recolour(rng, non_fundus.external_eye(rng, SIDE_PX))
        elif style < 0.23:
            rgb, aperture = non_fundus.orange_disc(rng, SIDE_PX), rng.random() < 0.9
        elif style < 0.48:
            rgb = non_fundus.DRAWINGS[rng.integers(1, len(non_fundus.DRAWINGS))](rng, SIDE_PX)
        else:
            rgb = recolour(rng, _crop(rng, self._everyday[rng.integers(len(self._everyday))]), strength=0.6)
        if style > 0.23 and rng.random() < 0.35:
            # Otherwise anything soft, dim or flat would pass for a poor photograph of a retina.
            rgb = degrade(rng, rgb, _RANKED[rng.choice(3, p=(0.5, 0.15, 0.35))], rng.uniform(0.3, 0.85)).rgb
        mask = _clip(rng, _CIRCLE) if aperture else _rectangle(rng)
        if style > 0.23 and rng.random() < 0.4:
            # With a real fundus's colours, only structure tells it apart.
            donor = choose(rng, self._good).frame
            rgb = red_free(rgb) if rng.random() < 0.7 else rgb
            tinted = cv2.LUT(rgb, matching_curve(quantiles(rgb, mask), quantiles(donor.rgb[::2], donor.mask[::2])))
            rgb = tinted if rng.random() < 0.6 else cv2.multiply(rgb, (*rng.uniform((1, 0.35, 0), (1.4, 0.7, 0.3)), 0))
        elif rng.random() < 0.4:
            rgb = red_free(rgb)
        score = np.array([-_OPEN, 1.5])
        return _Picture(_resave(rng, rgb), mask, score, np.tile(score, (2, 2, 1)), np.full(len(FAULTS), np.nan), kind)


def _photograph(rng: Random, source: Source, *, colour_strength: float, reframe: bool = False) -> _Picture:
    """As another camera might have taken it. Reframing gives a narrower field, anywhere on the retina."""
    rgb, mask, side = source.frame.rgb, source.frame.mask, source.frame.side
    if source.curves:
        rgb = cv2.LUT(rgb, source.curves[rng.integers(len(source.curves))])
    zoom = rng.uniform(1.25, 1.7) if reframe else rng.choice([1, rng.uniform(1, 1.08)])
    shift = side / 2 * (1 - 1 / zoom) * np.array([rng.uniform(-1, 1), rng.uniform(-0.3, 0.3)])
    view = random_view(rng, (side - 1) / 2 + shift, side, zoom=zoom, max_turn_deg=rng.choice([0, 20]))
    if rng.random() < 0.3:
        view[1] = (0, 0, side - 1) - view[1]
    if side == SIDE_PX:
        rgb, mask = cv2.warpAffine(rgb, view, (side, side), flags=cv2.INTER_CUBIC), warp(mask, view, side)
    else:
        rgb, mask = resize(warp(rgb, view, side), SIDE_PX, SIDE_PX), warp(mask, view, side)[::2, ::2]
    mask = mask & _CIRCLE
    mask = _clip(rng, mask) if mask.sum() > 0.9 * _CIRCLE.sum() else mask

    recoloured = recolour(rng, rgb, strength=colour_strength)
    before, after = mean_colour(rgb), mean_colour(recoloured)
    # A change of camera must not turn into a fault of exposure.
    if after.mean() > min(42, 0.9 * before.mean()) and after[1] < max(150, 1.05 * before[1]):
        rgb = recoloured

    low, high = source.grades
    score = np.array([low - 0.5 if low > 1 else -_OPEN, high + 0.5 if high < 5 else _OPEN])
    faults = np.full(len(FAULTS), np.nan if source.faults is None else 0.0)
    for rank, fault in enumerate(source.faults or ()):
        faults[FAULTS.index(fault)] = (0.95 if high < 3 else 0.75) - 0.2 * bool(rank)
    # A grade for the whole leaves room for a better quadrant, and for a much worse one unless it is good.
    quadrants = np.tile(np.add(score, (-0.2 if low >= 4 else -0.8, 0.8)), (2, 2, 1))
    return _Picture(rgb, mask, score, quadrants, faults, fold=source.sample.fold)


def _damage(rng: Random, picture: _Picture, count: int, *, has_macula: bool) -> _Picture:
    """Faults of known kind, strength and place, on a good photograph."""
    if not count:
        return picture
    shares = np.array(_FAULT_SHARES) * [has_macula or fault != "macula_unreadable" for fault in FAULTS]
    rgb, strengths, local = picture.rgb, np.zeros(len(FAULTS)), np.zeros((SIDE_PX, SIDE_PX))
    for index in rng.choice(len(FAULTS), count, replace=False, p=shares / shares.sum()):
        fault, strengths[index] = FAULTS[index], rng.uniform(0.12, 1 if count == 1 else 0.7)
        one_side = fault in ("out_of_focus", "haze") and rng.random() < 0.2
        damaged = (degrade_one_side if one_side else degrade)(rng, rgb, fault, strengths[index])
        rgb, local = damaged.rgb, np.hypot(local, damaged.strength)
    halves = (2, SIDE_PX // 2, 2, SIDE_PX // 2)
    quadrants = (local * picture.mask).reshape(halves).sum((1, 3)) / picture.mask.reshape(halves).sum((1, 3)).clip(1)
    total = np.linalg.norm(strengths)
    faults = np.clip((strengths - 0.1) / 0.5, 0, 0.7 + 0.3 * strengths)
    # The very worst damage leaves a blank disc, which may be called either.
    kind = picture.kind if total < 0.93 else None
    return replace(picture, rgb=rgb, score=_bounds(total), quadrants=_bounds(quadrants), faults=faults, kind=kind)


def _worsen(rng: Random, picture: _Picture, fault: Fault, strength: float) -> _Picture:
    def lowered(bounds: Array) -> Array:
        return np.stack([np.full(bounds.shape[:-1], -_OPEN), np.minimum(bounds[..., 1], _bounds(strength)[1])], -1)

    rgb = degrade(rng, picture.rgb, fault, strength).rgb
    faults = np.full(len(FAULTS), np.nan)
    return replace(picture, rgb=rgb, score=lowered(picture.score), quadrants=lowered(picture.quadrants), faults=faults)


def _bounds(strength: Array | float | np.floating) -> Array:
    score = _GOOD_SCORE - 3.6 * np.minimum(strength, 1)
    return np.stack([np.where(score < 1.5, -_OPEN, score - 0.5), np.where(score > 4, _OPEN, score + 0.5)], axis=-1)


def _clip(rng: Random, mask: Array) -> Array:
    """Sensors and crops cut the aperture in many ways, none of which says anything of quality."""
    style, height = rng.random(), rng.uniform(0.75, 1)
    if style < 0.55:
        return mask
    return np.asarray(mask & (np.abs(_Y) < height) & (np.abs(_X) < (1 if style < 0.8 else height)))


def _rectangle(rng: Random) -> Array:
    angle = rng.choice([np.pi / 4, rng.uniform(0.5, 1)])
    return np.asarray((np.abs(_X) < np.cos(angle)) & (np.abs(_Y) < np.sin(angle)))


def _crop(rng: Random, picture: Array) -> Array:
    height, width = picture.shape[:2]
    side = int(min(height, width) * min(1, log_uniform(rng, 0.25, 1.6)))
    top, left = rng.integers(height - side + 1), rng.integers(width - side + 1)
    square = resize(picture[top : top + side, left : left + side], SIDE_PX, SIDE_PX)
    return np.ascontiguousarray(np.rot90(square, rng.choice([0, 0, 1, 2, 3])))


def _resave(rng: Random, rgb: Array, *, always: bool = False) -> Array:
    """Another file size, noise level and JPEG setting, none of which should move the score."""
    if not always and rng.random() < 0.3:
        rgb = cv2.add(rgb, rng.standard_normal(rgb.shape, np.float32) * log_uniform(rng, 0.3, 3), dtype=cv2.CV_8U)
    if always or rng.random() < 0.3:
        side = int(log_uniform(rng, 195, 400))
        small = cv2.resize(rgb, (side, side), interpolation=cv2.INTER_CUBIC)
        encoded = cv2.imencode(".jpg", small[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(72, 100))])[1]
        rgb = cv2.resize(
            np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)), rgb.shape[:2], None, 0, 0, cv2.INTER_CUBIC
        )
    return rgb


def _without_colour(rng: Random, rgb: Array) -> Array:
    grey = red_free(rgb) if rng.random() < 0.6 else cv2.merge([cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)] * 3)
    level = mean_colour(rgb).mean()
    gain = max(min(level, 36) / mean_colour(grey)[1], rng.uniform(1, 1.7) if 45 < mean_colour(grey)[1] < 90 else 1)
    return cv2.convertScaleAbs(grey, alpha=gain)
