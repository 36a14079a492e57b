"""Declares `conditions`."""

from core.analyses.codes import PRESENT_OR_ABSENT, ZERO_TO_ONE, Code, own
from core.analyses.conditions.catalogue import CONDITIONS
from core.analyses.conditions.detection import find_conditions
from core.analyses.conditions.result import Conditions
from core.analyses.declaration import Analysis, Layer, Measurement
from core.analyses.obstacles import TO_SCREENING


def _measurements(name: str, label: str, signs: Code, *, local: bool = False) -> tuple[Measurement, Measurement]:
    chance = signs.meaning.replace("Signs", "Probability")
    return (
        Measurement(name=f"{name}.present", label=label, code=signs, answers=PRESENT_OR_ABSENT, local=local),
        Measurement(name=f"{name}.probability", label=chance, code=own(f"P_{signs.value}", chance), unit=ZERO_TO_ONE),
    )


ANALYSIS = Analysis(
    name="conditions",
    label="Other conditions",
    group="disease",
    code=own("CONDITIONS", "Signs of other disease"),
    section=Conditions,
    obstacles=TO_SCREENING,
    run=lambda scene, task: find_conditions(scene),
    layers=(
        Layer(
            name="attention",
            label="Suspected area",
            colour=(70, 160, 255),
            code=own("ATTENTION", "Rough place of a suspected abnormality"),
            kind="lesion",
            has_probability=True,
        ),
    ),
    measurements=(
        *(
            measurement
            for each in CONDITIONS
            for measurement in _measurements(each.name, each.label, each.code, local=bool(each.place))
        ),
        *_measurements("emergency", "Any emergency", own("EMERGENCY", "Signs of any emergency")),
        *_measurements("abnormal", "Any abnormality", own("ABNORMAL", "Signs of any abnormality")),
    ),
)
