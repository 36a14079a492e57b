"""The quality score against expert grades, its steadiness, its reasons, and the refusal of other pictures."""

from collections.abc import Callable

import cv2
import numpy as np

from benchmarks.accuracy.checks import changed, samples
from benchmarks.accuracy.figures import auc, interval, kappa, share, table
from benchmarks.accuracy.running import analyse_pixels, verdict_of
from benchmarks.accuracy.unseen_pictures import in_aperture, in_orange, unseen_pictures
from core.analyses.quality.reasons import FAULTS, Fault
from core.imaging.decoding import decode
from core.imaging.frame import VERDICT_SIDE_PX, Frame
from core.imaging.resampling import resize
from core.pipeline.options import Options
from core.pipeline.result import Result
from core.values import Array
from training.common.augmentation import red_free
from training.common.datasets import Sample
from training.common.degradations import degrade
from training.quality import non_fundus

Row = tuple[str, str, str]

_LEVELS = ("reject", "usable", "good")
_CHANGES: dict[str, Callable[[Array], Array]] = {
    "halving the size": lambda rgb: resize(rgb, rgb.shape[1] // 2, rgb.shape[0] // 2),
    "padding": lambda rgb: np.pad(rgb, ((len(rgb) // 10,) * 2, (len(rgb) // 4,) * 2, (0, 0))),
    "mirroring": lambda rgb: rgb[:, ::-1],
    "re-saving at JPEG quality 80": lambda rgb: _resaved(rgb),
}
# Plainer than the simulations that the network was trained on, and applied to the surround too.
_LADDERS: dict[str, Callable[[Array, int], Array]] = {
    "blur": lambda rgb, step: cv2.GaussianBlur(rgb, (0, 0), len(rgb) / 1000 * 2**step),
    "darkness": lambda rgb, step: cv2.convertScaleAbs(rgb, alpha=0.6**step),
    "haze": lambda rgb, step: cv2.convertScaleAbs(rgb, alpha=1 - 0.2 * step, beta=0.2 * step * 190),
}


def report() -> str:
    eyeq = samples("eyeq", "test")
    good = [sample for sample in eyeq if sample.labels["quality"] == "good"][::13]
    frames = [sample.frame(VERDICT_SIDE_PX) for sample in good + _some("drive", 3) + _some("idrid_landmarks", 3)]
    mixed = eyeq[::4] + _some("mexico", 15)
    rows = _against_experts(eyeq) + _other_cameras() + _steadiness(mixed) + _ladders(mixed[::3]) + _refusals()
    return "\n\n".join(
        [
            "## Quality",
            table(("what", "measured", "best known"), rows),
            "Steadiness and the steps of damage use `eyeq` and `mexico` photographs of every grade. The real pictures "
            "that are no fundus come with scikit-image and pydicom. None was trained on, but failures on four of them "
            "led to more varied training pictures. No real external eye photograph was available, so that row and the "
            "other drawings come from the programs that drew the training pictures.",
            "To test the reasons, good photographs are given one simulated fault at strength 0.75. The network learnt "
            "from the same simulations, so it names real faults less surely.",
            table(("fault", "told to retake", "named first"), [_reason(fault, frames) for fault in FAULTS]),
        ]
    )


def _against_experts(eyeq: list[Sample]) -> list[Row]:
    levels = np.array([_LEVELS.index(sample.labels["quality"]) for sample in eyeq])
    found = [verdict_of(sample.path) for sample in eyeq]
    scores, accepted = np.array([result.quality.score for result in found]), _accepted(found)
    graded = np.clip([result.quality.grade for result in found], 2, 4) - 2
    symmetry = [verdict_of(sample.path, Options(quality_method="symmetry")).quality.score for sample in eyeq]
    kept = levels > 0
    return [
        (
            f"`eyeq`: AUC of `score`, {np.sum(~kept)} rejects against the other {np.sum(kept)}",
            interval(auc, kept, scores),
            "QuickQual-MEME 0.966",
        ),
        ("`eyeq`: rejects told to retake", share(~accepted[~kept]), "QuickQual-MEME 82%"),
        ("`eyeq`: the rest accepted", share(accepted[kept]), "QuickQual-MEME 95%"),
        ("`eyeq`: quadratic kappa", interval(kappa, levels, graded), "QuickQual 0.902 (published, full set)"),
        ("`eyeq`: taken for a fundus", share([result.image.kind == "fundus" for result in found]), ""),
        ("`symmetry`, the same AUC", interval(auc, kept, symmetry), ""),
    ]


def _other_cameras() -> list[Row]:
    disc_centred = samples("drishti", "test") + samples("chase", "test")
    colourless = _some("drive", 8) + _some("chase", 4) + _some("hrf", 4) + _some("drishti", 8)
    return [
        (
            "Disc-centred photographs accepted, `drishti` and `chase`",
            share(_accepted([verdict_of(sample.path) for sample in disc_centred])),
            "five open peers 28-56% (published, another set)",
        ),
        (
            "Diseased retinas accepted, `idrid_lesions`",
            share(_accepted([verdict_of(sample.path) for sample in samples("idrid_lesions", "test")])),
            "",
        ),
        (
            "Green channel alone accepted, four cameras",
            share(_accepted([_assess(changed(rgb, red_free(rgb))) for rgb in map(_pixels, colourless)])),
            "",
        ),
    ]


def _steadiness(chosen: list[Sample]) -> list[Row]:
    pictures = [_pixels(sample) for sample in chosen]
    before = np.array([_assess(rgb).quality.score for rgb in pictures])
    rows = []
    for name, change in _CHANGES.items():
        moved = np.abs([_assess(changed(rgb, change(rgb))).quality.score for rgb in pictures] - before)
        figure = interval(lambda values: np.percentile(values, 95), moved, digits=2)
        rows.append((f"Change in `score` on {name}, 95th percentile of {len(moved)}", figure, ""))
    return rows


def _ladders(chosen: list[Sample]) -> list[Row]:
    pictures = [_pixels(sample) for sample in chosen]
    before = [_assess(rgb).quality.score for rgb in pictures]
    rows = []
    for name, worsen in _LADDERS.items():
        after = [[_assess(changed(rgb, worsen(rgb, step))).quality.score for step in range(1, 5)] for rgb in pictures]
        rises = np.diff(np.column_stack([before, after]))
        largest = f"; by {rises.max():.1f} at most" if rises.max() > 0 else ""
        rows.append((f"Steps of stronger {name} that raise `score`", share(rises > 0) + largest, ""))
    return rows


def _refusals() -> list[Row]:
    rng = np.random.default_rng(2**20)
    real = [rgb for _, rgb in unseen_pictures()]
    disguised = [in_aperture(rgb) for rgb in real] + [in_aperture(in_orange(rgb)) for rgb in real]
    drawn = [in_aperture(draw(rng, 384)) for draw in non_fundus.DRAWINGS for _ in range(6)]
    eyes = [_assess(in_aperture(non_fundus.external_eye(rng, 384))) for _ in range(20)]
    rows = []
    for name, pictures, peer in (
        ("Real pictures that are no fundus", real, "QuickQual-MEME passes a portrait"),
        ("The same behind a round aperture, plain and tinted orange", disguised, ""),
        ("Drawn orange discs, blanks, noise, textures, documents and scans", drawn, ""),
    ):
        found = [_assess(rgb) for rgb in pictures]
        mistaken = sum(result.image.kind == "fundus" for result in found)
        rows.append((f"{name}: accepted", f"{share(_accepted(found))}; {mistaken} taken for a fundus", peer))
    return [*rows, ("Drawn external eyes named so", share([eye.image.kind == "external" for eye in eyes]), "")]


def _reason(fault: Fault, frames: list[Frame]) -> tuple[str, str, str]:
    rng = np.random.default_rng(2**20)
    damaged = [(frame, degrade(rng, frame.rgb, fault, 0.75).rgb) for frame in frames]
    found = [_assess(changed(frame.rgb * frame.mask[..., None], rgb * frame.mask[..., None])) for frame, rgb in damaged]
    named = [[reason.code for reason in result.quality.reasons[:1]] == [fault] for result in found]
    return f"`{fault}`", share(~_accepted(found)), share(named)


def _some(dataset: str, count: int) -> list[Sample]:
    everything = samples(dataset, "test")
    return everything[:: len(everything) // count][:count]


def _pixels(sample: Sample) -> Array:
    return decode(sample.path, min_side_px=VERDICT_SIDE_PX).pixels


def _resaved(rgb: Array) -> Array:
    encoded = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))


def _assess(rgb: Array) -> Result:
    return analyse_pixels(rgb, Options(analyses=("quality",))).result


def _accepted(results: list[Result]) -> Array:
    return np.array([result.quality.verdict == "accept" for result in results])
