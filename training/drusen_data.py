"""Which training photographs teach the drusen networks, and what is known of each."""

from dataclasses import dataclass

from core.imaging.frame import WORKING_SIDE_PX, Frame
from core.lesions.drusen.network import SIDE_PX, contrast_of, haze_gain
from core.values import Array
from training.datasets import Sample, in_parallel, samples


@dataclass
class Photograph:
    """`probability` is of drusen. A teacher replaces the label with its own, and adds the probability of each cell."""

    sample: Sample
    frame: Frame
    gain: float
    probability: float | None
    cells: Array | None = None

    @classmethod
    def load(cls, sample: Sample, probability: float | None) -> "Photograph":
        # By way of the working frame, as the pipeline does.
        frame = sample.frame(WORKING_SIDE_PX).resized(SIDE_PX)
        return cls(sample, frame, haze_gain(contrast_of(frame.rgb, frame.mask), frame.mask), probability)


Pool = tuple[float, list[Photograph]]
"""A share of the examples, and the photographs that they are drawn from."""


def labelled() -> list[Pool]:
    """Small drusen are harder than macular degeneration and rarer, so they have a pool of their own."""
    diseased = _odir("1")
    return [
        _pool(0.2, [sample for sample in diseased if "drusen" in sample.labels["keywords"]], 1),
        _pool(0.15, [sample for sample in diseased if "drusen" not in sample.labels["keywords"]], 1),
        _pool(0.3, _odir("0"), 0),
    ]


def lookalikes() -> list[Pool]:
    """Assumed to have no drusen: eyes with scars and dust, with sheen, with exudates, and with atrophy."""
    other_diseases = [sample for sample in _odir("") if "macular degeneration" not in sample.labels["keywords"]]
    young = samples("chase", "train") + [sample for sample in samples("hrf", "train") if "_h" in sample.path.stem]
    return [
        _pool(0.08, other_diseases, 0),
        _pool(0.06, young + samples("drive", "train"), 0),
        _pool(0.04, samples("idrid_lesions", "train"), 0),
        _pool(0.02, samples("palm", "train"), 0),
    ]


def unlabelled() -> list[Pool]:
    """Other cameras, for the teachers to label."""
    readable = [sample for sample in samples("eyeq", "train") if sample.labels["quality"] != "reject"]
    without_exudates = [each for each in samples("idrid_landmarks", "train") if each.labels["has_exudates"] == "0"]
    others = [sample for dataset in ("mexico", "diaretdb1", "drishti") for sample in samples(dataset, "train")]
    return [_pool(0.25, readable + without_exudates + others, None)]


def _odir(label: str) -> list[Sample]:
    return [sample for sample in samples("odir", "train") if sample.labels["has_drusen"] == label]


def _pool(share: float, members: list[Sample], probability: float | None) -> Pool:
    return share, in_parallel(lambda sample: Photograph.load(sample, probability), members)
