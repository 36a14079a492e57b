"""What healthy photographs come back with, and whether one bright lesion is taken for the other."""

from benchmarks.accuracy.checks import samples
from benchmarks.accuracy.figures import table
from benchmarks.accuracy.running import answer_of, screened, tally
from core.pipeline.triage import LEVELS
from training.common.datasets import Sample


def report() -> str:
    mexico = [sample for sample in samples("mexico_full", "test") if sample.labels["retinopathy"] == "none"]
    kinds = {
        "`chase`, children": samples("chase", "test"),
        "`hrf`, healthy": [sample for sample in samples("hrf", "test") if sample.path.stem.endswith("_h")],
        "`mexico_full`, no retinopathy": mexico,
        "`odir`, normal": _odir("normal fundus"),
        "`odir`, drusen alone": _odir("drusen"),
        "`idrid_lesions`: exudates, drusen not labelled": samples("idrid_lesions", "test"),
    }
    rows = []
    for name, photographs in kinds.items():
        results = screened(photographs, "drusen")
        levels = [each.triage.level for each in results if each.triage and each.quality.verdict == "accept"]
        answers = (tally([answer_of(getattr(each, lesion)) for each in results]) for lesion in ("exudates", "drusen"))
        rows.append((name, *answers, " / ".join(str(levels.count(level)) for level in LEVELS)))
    return "\n\n".join(
        [
            "## False alarms",
            "The table counts how many photographs had `present` false, null and true, and how many accepted "
            "ones were `urgent`, `refer`, `borderline`, `ungradable` and `routine`. The models learnt from these "
            "cameras.",
            table(("photographs", "exudates", "drusen", "triage"), rows),
        ]
    )


def _odir(keywords: str) -> list[Sample]:
    return [sample for sample in samples("odir", "test") if sample.labels["keywords"] == keywords]
