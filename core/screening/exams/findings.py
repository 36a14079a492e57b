"""What holds for an eye: the declared measurements of its photographs, taken together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from core.analyses.declaration import Declaration, Measurement
from core.pipeline.catalogue import SECOND_STAGE
from core.pipeline.result import Result
from core.pipeline.triage_rule import UNNAMED_CODES
from core.screening.exams.result import EyeSummary, Finding, FindingState
from core.screening.exams.shots import Shot, to_rely_on
from core.screening.exams.sorting import RETINAL_USES, prominence
from core.screening.exams.weighing import standing_reasons

_OF_DISEASE = ("disease", "lesions")
# In the order of the findings. Spectra are for research.
_GROUPS = (*_OF_DISEASE, "anatomy", "photograph")


@dataclass(frozen=True)
class _Question:
    analysis: Declaration[Any]
    measurement: Measurement

    @property
    def is_of_disease(self) -> bool:
        """Of such answers, false and 0 are normal, and a greater one is worse."""
        return self.analysis.group in _OF_DISEASE and bool(self.measurement.answers)

    def answer(self, result: Result | None) -> Any:
        section = result and self.analysis.of(result)
        return section and section.reported(self.measurement.name)

    def was_asked(self, result: Result | None) -> bool:
        section = result and self.analysis.of(result)
        group, dot, _ = self.measurement.name.rpartition(".")
        return section is not None and not (self.is_of_disease and dot and section.reported(group) is None)

    def finding(self, value: Any, state: FindingState, shot: Shot | None = None) -> Finding:
        code = f"{self.analysis.name}.{self.measurement.name}"
        return Finding(code=code, value=value, state=state, job_id=shot.entry.job_id if shot else None)


def _questions() -> Iterator[_Question]:
    """Every measurement but the figures that only qualify the answer before them, such as its probability."""
    analyses = (each for each in SECOND_STAGE if each.group in _GROUPS)
    for analysis in sorted(analyses, key=lambda each: _GROUPS.index(each.group)):
        leading = None
        for measurement in analysis.measurements:
            if not (leading and leading.answers and measurement.unit and not measurement.headline):
                leading = measurement
                yield _Question(analysis, measurement)


_QUESTIONS = tuple(_questions())


def findings_of(own: Sequence[Shot], eyeless: Sequence[Shot], summary: EyeSummary) -> tuple[Finding, ...]:
    """The same findings, in the same order, for every eye.

    As in triage, disease counts from every photograph whose signs stand, and is ruled out only by all that are relied
    on. That takes a complete eye, and no doubt from a photograph that may be of either eye.
    """
    outweighed = [shot for shot in own if not set(shot.triage.signs) <= set(standing_reasons(shot, own))]
    counted = (shot for shot in _retinal(own) if shot not in outweighed)
    own = sorted(counted, key=lambda shot: prominence(shot.entry), reverse=True)
    relied_on, eyeless = to_rely_on(own), _retinal(eyeless)
    # Weak or unnamed signs may have come from any readable shot, so a better shot does not rule them out.
    reasons = summary.triage.reasons if summary.triage else ()
    is_open = any(reason.level == "borderline" or reason.code in UNNAMED_CODES for reason in reasons)
    heard = [*relied_on, *(shot for shot in own if is_open and shot not in relied_on and _is_readable(shot))]
    return tuple(
        _of_disease(each, own, heard, eyeless, summary) if each.is_of_disease else _figure(each, relied_on)
        for each in _QUESTIONS
    )


def _retinal(shots: Sequence[Shot]) -> list[Shot]:
    return [shot for shot in shots if shot.entry.use in RETINAL_USES]


def _is_readable(shot: Shot) -> bool:
    return bool(shot.result and shot.result.quality.rules_out)


def _figure(question: _Question, relied_on: Sequence[Shot]) -> Finding:
    asked = [shot for shot in relied_on if question.was_asked(shot.result)]
    for shot in asked:
        if (value := question.answer(shot.result)) is not None:
            return question.finding(value, "measured", shot)
    return question.finding(None, "undetermined", asked[0]) if asked else question.finding(None, "not_assessed")


def _of_disease(
    question: _Question, own: Sequence[Shot], relied_on: Sequence[Shot], eyeless: Sequence[Shot], summary: EyeSummary
) -> Finding:
    def seen(shot: Shot) -> Any:
        return question.answer(shot.result) or question.answer(shot.screened) or 0

    if own and seen(worst := max(own, key=seen)):
        return question.finding(seen(worst), "suspected", worst)
    asked = [shot for shot in relied_on if question.was_asked(shot.result)]
    if not asked:
        return question.finding(None, "not_assessed")
    measurement = question.measurement
    clear = [shot for shot in asked if question.answer(shot.result) is not None]
    unsure = [shot for shot in relied_on if shot not in clear]
    settled = bool(clear) and not any(shot.place_in_doubt or not measurement.local for shot in unsure)
    # A local lesion can be ruled out once its place has been seen, but a disease only in a complete eye.
    whole = summary.verdict == "accept" or (measurement.local and question.analysis.group == "lesions")
    in_doubt = any(seen(shot) or (shot.open_doubts and question.answer(shot.result) is None) for shot in eyeless)
    if settled and whole and not in_doubt:
        return question.finding(question.answer(clear[0].result), "not_found", clear[0])
    # The visit's score clears signs that were too weak in one of its photographs.
    is_referable = measurement.answers[0].value is True and (question.analysis.group == "disease" or measurement.local)
    if is_referable and summary.triage and summary.triage.level == "routine" and not in_doubt:
        return question.finding(False, "not_found", asked[0])
    return question.finding(None, "undetermined", next((shot for shot in asked if shot in unsure), asked[0]))
