"""The software's findings in an eye, as the exam's result has them, with their declared terms and their words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from core.analyses.codes import COUNT, Code
from core.analyses.declaration import Declaration
from core.exports.readings import Reading, readings_of
from core.exports.report.wording import CONDITION_LABELS, Wording, figure
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.catalogue import DECLARED
from core.screening.exams.result import EyeSummary, FindingState

_DECLARED = {
    f"{analysis.name}.{each.name}": (analysis, each) for analysis in DECLARED for each in analysis.measurements
}
_GRADE = "retinopathy.grade"
_UNNAMED = ("conditions.abnormal.present", "conditions.emergency.present")
# Their declared labels do not stand alone.
_LABELS = {
    _GRADE: "Diabetic retinopathy",
    "retinopathy.referable": "Referable retinopathy",
    "exudates.within_one_dd": "Exudates within 1 DD of the fovea",
}


@dataclass(frozen=True, kw_only=True)
class Finding:
    """An answer with the figures that are declared after it, or a figure alone. `name` is its place in a result."""

    name: str
    state: FindingState
    analysis: Declaration[Any]
    reading: Reading
    figures: tuple[Reading, ...] = ()
    job_id: str | None = None
    model_version: str | None = None

    @property
    def code(self) -> Code:
        return self.analysis.code if self.reading.measurement.name == "present" else self.reading.code

    @property
    def is_listed(self) -> bool:
        """Whether to list it as a sign. "Nothing abnormal" is left out, as it could contradict a lesion beside it."""
        is_sign = self.analysis.group in ("disease", "lesions") and bool(self.reading.measurement.answers)
        return is_sign and not (self.name in _UNNAMED and self.state == "not_found")

    def label(self, wording: Wording) -> str:
        own, measurement = self.analysis.label, self.reading.measurement
        if (condition := measurement.name.removesuffix(".present")) in CONDITION_LABELS:
            return wording.condition(condition)
        english = _LABELS.get(self.name, own if measurement.name == "present" else measurement.label)
        return wording.term(f"finding.{self.name}", english)

    def words(self, wording: Wording) -> str:
        """Of a sign, its name with its grade or count. Of a figure, its value."""
        measurement, value = self.reading.measurement, self.reading.value
        if measurement.unit and value is None:
            return wording.say("Not assessed") if self.state == "not_assessed" else wording.say("Cannot tell")
        if measurement.unit:
            return f"{figure(value)} {measurement.unit.symbol}".rstrip()
        if self.state != "suspected":
            return self.label(wording)
        count = next((each.value for each in self.figures if each.measurement.unit == COUNT), 0)
        return wording.grade(value) if self.name == _GRADE else self.label(wording) + f" ({count})" * bool(count)


def findings_of(summary: EyeSummary, photographs: Mapping[str, AnalysedPhotograph]) -> Iterator[Finding]:
    for found in summary.findings:
        analysis, measurement = _DECLARED[found.code]
        source = photographs.get(found.job_id or "")
        section = source and analysis.of(source.result)
        code, figures = measurement.code, list[Reading]()
        if source and found.value is not None:
            own, *later = readings_of(analysis, source.result)[analysis.measurements.index(measurement) :]
            details = takewhile(_is_detail, later if measurement.answers else ())
            code, figures = own.code, [each for each in details if each.value is not None]
        yield Finding(
            name=found.code,
            state=found.state,
            analysis=analysis,
            reading=Reading(measurement, code, found.value),
            figures=tuple(figures),
            job_id=found.job_id,
            model_version=section.model_version if section else None,
        )


def _is_detail(reading: Reading) -> bool:
    return reading.measurement.unit is not None and not reading.measurement.headline
