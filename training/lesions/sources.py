"""Which training photographs teach the lesion network. None is of a held-out patient, and none is from EyePACS."""

from training.common import idrid
from training.common.datasets import Sample, samples, spread
from training.photograph import labels

_HARMLESS = {
    "lens dust",
    "myelinated nerve fibers",
    "vitreous degeneration",
    "refractive media opacity",
    "cataract",
    "glaucoma",
}


def _taught(photographs: list[Sample], most: int) -> list[Sample]:
    return spread([sample for sample in photographs if not sample.held_out], most)


def _healthy_of(dataset: str) -> list[Sample]:
    return list(filter(labels.healthy, samples(dataset, "train")))


def healthy() -> list[tuple[float, list[Sample]]]:
    """Eyes without retinopathy, in kinds that each bring their own false alarms, with each kind's share of crops."""
    odir = [sample for sample in samples("odir_full", "train") if sample.labels["dr_grade"] == "0"]
    harmless = [each for each in odir if set(each.labels["keywords"].replace(";", ",").split(",")) <= _HARMLESS]
    mexico = [sample for sample in samples("mexico_full", "train") if sample.labels["retinopathy"] == "none"]
    return [
        (0.2, _taught([sample for sample in idrid.graded_only() if sample.labels["dr_grade"] == "0"], 70)),
        (0.1, _taught(samples("chase", "train"), 16)),
        (0.05, _taught([sample for sample in samples("hrf", "train") if not sample.path.stem.endswith("_dr")], 10)),
        (0.03, _taught(samples("drishti", "train"), 12)),
        (0.05, _taught(samples("palm", "train"), 25)),
        (0.22, _taught([sample for sample in odir if sample.labels["normal"] == "1"], 150)),
        (0.12, _taught([sample for sample in odir if sample.labels["has_drusen"] == "1"], 70)),
        (0.1, _taught(harmless, 70)),
        (0.17, _taught(mexico, 90)),
        # The sheen of young retinas, tessellation, and the spots of a dirty lens.
        (0.16, _taught(_healthy_of("toxoplasmosis"), 40)),
        (0.14, _taught(_healthy_of("rfmid2"), 70)),
        (0.04, _taught(_healthy_of("jsiec"), 25)),
        (0.08, _taught(_healthy_of("deepdrid"), 50)),
    ]


def lasered() -> list[Sample]:
    """Their many pale scars are no cotton-wool spots, whatever else they show."""
    return _taught([each for each in samples("odir_full", "train") if "laser" in each.labels["keywords"]], 30)


def diseased() -> list[Sample]:
    """Eyes without outlines, whose grade makes what looks like a lesion very likely one."""
    odir = [
        each
        for each in samples("odir_full", "train")
        if each.labels["dr_grade"] in ("2", "3") and not each.labels["has_drusen"]
    ]
    oedema = [sample for sample in samples("mexico_full", "train") if sample.labels["macular_oedema"] == "1"]
    hrf = [sample for sample in samples("hrf", "train") if sample.path.stem.endswith("_dr")]
    return _taught(odir, 90) + _taught(oedema, 60) + _taught(hrf, 5)
