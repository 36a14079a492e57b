"""What a visit's report says, in whichever form it is written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from core.analyses.codes import PRESENT_OR_ABSENT, RETINOPATHY_GRADES, Code, loinc, own
from core.analyses.declaration import Measurement
from core.exports.report import hedis
from core.exports.report.findings import Finding, findings_of
from core.exports.report.visit import Grades, Signature, Visit
from core.exports.report.wording import ADVICE, EYES, SUGGESTIONS, Wording
from core.exports.report.wording import LEVELS as LEVEL_NAMES
from core.language import translatable
from core.pipeline.triage import LEVELS, Level
from core.screening.exams.result import EyeSummary, SortedPhotograph
from core.screening.exams.sorting import RETINAL_USES, prominence
from core.values import Eye

IMAGING_REPORT = loinc("18748-4", "Diagnostic imaging study")
OUTCOME = own("OUTCOME", "Outcome that a grader signed")
GRADED = (
    Measurement(
        name="retinopathy_grade",
        label=translatable("Retinopathy"),
        code=own("GRADED_RETINOPATHY", "Retinopathy, as graded from photographs"),
        answers=RETINOPATHY_GRADES,
    ),
    Measurement(
        name="maculopathy",
        label=translatable("Maculopathy"),
        code=own("GRADED_MACULOPATHY", "Maculopathy, as graded from photographs"),
        answers=PRESENT_OR_ABSENT,
    ),
)
_STATES = {
    "suspected": translatable("Suspected"),
    "undetermined": translatable("Cannot tell"),
    "not_assessed": translatable("Not assessed"),
    "not_found": translatable("None found"),
}


def level_code(level: Level) -> Code:
    return own(level.upper(), LEVEL_NAMES[level])


class Line(NamedTuple):
    text: str
    strong: bool = False


class Row(NamedTuple):
    """The right eye's cell, then the left's."""

    label: str
    cells: Sequence[Sequence[Line]]


@dataclass(frozen=True, repr=False)
class Part:
    heading: str
    points: Sequence[str] = ()
    rows: Sequence[Row] = ()
    paragraphs: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class EyeReport:
    eye: Eye
    label: str
    summary: EyeSummary | None
    shot: SortedPhotograph | None
    """The one that is printed."""
    grades: Grades
    findings: tuple[Finding, ...]
    """The software's. A signed report has none."""

    @property
    def is_absent(self) -> bool:
        return self.summary is not None and self.summary.absent

    def is_elsewhere(self, finding: Finding) -> bool:
        return finding.state == "suspected" and self.shot is not None and finding.job_id != self.shot.job_id


@dataclass(frozen=True, repr=False)
class Report:
    visit: Visit
    eyes: tuple[EyeReport, ...]
    wording: Wording = field(compare=False)

    @property
    def review(self) -> Signature | None:
        """The person's reading that it shows."""
        return self.visit.signature or self.visit.unconfirmed

    @property
    def issued_at(self) -> datetime:
        return self.visit.amended_at or (self.review.signed_at if self.review else self.visit.taken_at)

    @property
    def suggested(self) -> Level | None:
        result = self.visit.result
        return result.triage.level if result and result.triage else None

    @property
    def decision(self) -> Signature | None:
        """The review that gives the headline. An unconfirmed one does unless it is routine or the triage is worse."""
        review = self.visit.unconfirmed
        if self.visit.signature or review is None or review.outcome == "routine":
            return self.visit.signature
        return review if LEVELS.index(review.outcome) <= LEVELS.index(self.suggested or "routine") else None

    @property
    def outcome(self) -> Level | None:
        return self.decision.outcome if self.decision else self.suggested

    @property
    def result_code(self) -> hedis.ResultCode | None:
        is_wanted = self.visit.house.hedis and self.visit.signature
        return hedis.result_code([eye.grades for eye in self.eyes if not eye.is_absent]) if is_wanted else None

    @property
    def headline(self) -> str:
        say, level = self.wording.say, self.wording.level(self.outcome)
        return (
            say("Outcome: {level}", level=level) if self.visit.signature else say("Unconfirmed: {level}", level=level)
        )

    @property
    def is_due_at_once(self) -> bool:
        decision, due_on = self.decision, self.visit.due_on
        return bool(decision and due_on and due_on <= self.wording.local(decision.signed_at).date())

    @property
    def advice(self) -> str:
        """What to do, and by when."""
        say = self.wording.say
        if self.decision is None:
            return say(SUGGESTIONS[self.suggested])
        action = say(ADVICE[self.decision.outcome])
        if self.visit.due_on is None:
            return action
        day = self.wording.day(self.visit.due_on)
        if self.outcome == "routine":
            return f"{action} {say('The next screening is due by {day}.', day=day)}"
        if self.is_due_at_once:
            return f"{action} {say('The patient should be seen the same day, {day}.', day=day)}"
        return f"{action} {say('The patient should be seen by {day}.', day=day)}"

    @property
    def warnings(self) -> list[str]:
        warnings = [
            self.wording.wrong_eye(eye, last)
            for eye in EYES
            if (last := self.visit.last_visits.get(eye)) and last.comparison and last.comparison.same_eye is False
        ]
        disputed = self.wording.say(
            "The records disagree on who was photographed. The visit may be filed under the wrong patient."
        )
        return warnings + [disputed] * self.visit.patient_is_disputed

    @property
    def remarks(self) -> Iterator[str]:
        """Sentences on whether the report is signed, amended or awaits a review."""
        visit, say = self.visit, self.wording.say
        if visit.signature:
            if visit.amended:
                yield say("This report replaces every earlier report of this visit.")
            if visit.amended_at:
                yield say("The visit's details were corrected on {time}.", time=self.wording.minute(visit.amended_at))
            return
        earlier = visit.unconfirmed and self.wording.level(visit.unconfirmed.outcome)
        if earlier and visit.review_is_outdated:
            yield say("An earlier review gave the outcome “{level}”.", level=earlier)
        elif earlier:
            yield say("A first reading gave the outcome “{level}”. A further reading is to come.", level=earlier)
        else:
            yield say("Nobody has signed this report.")
        if visit.review_is_outdated:
            yield say("The visit has changed since it was last reviewed, and awaits a new review.")

    @property
    def signer(self) -> list[tuple[str, str]]:
        if self.review is None:
            return []
        say, review = self.wording.say, self.review
        name, time = (
            ", ".join(filter(None, (review.reviewer, review.credential))),
            self.wording.minute(review.signed_at),
        )
        by, on = (say("Signed by"), say("Signed on")) if self.visit.signature else (say("Read by"), say("Read on"))
        return [(by, name), (on, time)]

    @property
    def note(self) -> str:
        return self.review.note.strip() if self.review else ""

    @property
    def reasons(self) -> list[str]:
        result = self.visit.result
        return list(self.wording.reasons(result.triage)) if result and result.triage else []

    @property
    def parts(self) -> Iterator[Part]:
        say = self.wording.say
        if self.review:
            heading = (
                say("The grader's findings") if self.visit.signature else say("The grader's findings, unconfirmed")
            )
            yield Part(heading, rows=list(self._graded_rows()))
        if self.note:
            yield Part(say("The grader's note"), paragraphs=[line for line in self.note.splitlines() if line.strip()])
        if not self.visit.signature:
            points = [*self.reasons, *self.wording.visit_gaps(self.visit.result)]
            yield Part(say("What the software suspects"), points, list(self._software_rows()))

    @property
    def limits(self) -> Iterator[str]:
        say = self.wording.say
        if not self.visit.signature:
            yield say(
                "The software's findings are suspicions, not diagnoses, and it is not a certified medical device."
            )
        yield say(
            "Photographs show only part of the eye: a patient with symptoms needs an examination whatever they show."
        )
        if any(eye.is_elsewhere(finding) for eye in self.eyes for finding in eye.findings):
            yield say("* In another photograph of this eye than the one shown.")

    def as_text(self) -> str:
        """All of it but the heading and the photographs."""
        say = self.wording.say
        lines = [self.headline, self.advice, *(f"{say('Warning')}: {each}" for each in self.warnings), *self.remarks]
        lines += [f"{label}: {value}" for label, value in self.signer]
        for part in self.parts:
            lines += ["", part.heading, *part.points, *part.paragraphs]
            for place, eye in enumerate(self.eyes):
                cells = ((row.label, "; ".join(line.text for line in row.cells[place])) for row in part.rows)
                lines += [f"{eye.label} - {label}: {cell}" for label, cell in cells if cell]
        return "\n".join((*lines, "", *self.limits))

    def graded(self, eye: EyeReport, measurement: Measurement) -> Line:
        say, value = self.wording.say, getattr(eye.grades, measurement.name)
        if value is None:
            return Line(self._why_blank(eye) or say("Not graded"))
        if measurement.answers == RETINOPATHY_GRADES:
            return Line(self.wording.grade(value), strong=value > 0)
        return Line(say("Present") if value else say("Absent"), strong=value)

    def photographs(self, eye: EyeReport) -> str:
        """The software's verdict on them, and what they lack."""
        say = self.wording.say
        if eye.summary is None or eye.shot is None:
            return say("Eye absent") if eye.is_absent else say("No photograph")
        verdict = say("Adequate.") if eye.summary.verdict == "accept" else say("Not adequate.")
        return " ".join((verdict, *self.wording.missing_views(eye.summary), *self.wording.poor_views(eye.summary)))

    def change(self, eye: EyeReport) -> str:
        return (
            self.wording.change(self.visit.last_visits.get(eye.eye)) if eye.shot else self.wording.say("Not compared.")
        )

    def _why_blank(self, eye: EyeReport) -> str:
        if eye.is_absent:
            return self.wording.say("Eye absent")
        return self.wording.say("Cannot be graded") if eye.grades.gradable is False else ""

    def _graded_rows(self) -> Iterator[Row]:
        say = self.wording.say
        for measurement in GRADED:
            yield Row(say(measurement.label), [[self.graded(eye, measurement)] for eye in self.eyes])
        yield Row(say("Other disease"), [self._confirmed(eye) for eye in self.eyes])
        if any(gaps := [self._gaps_in_grading(eye) for eye in self.eyes]):
            yield Row(say("Photographs"), gaps)

    def _confirmed(self, eye: EyeReport) -> list[Line]:
        confirmed = [Line(self.wording.condition(name), strong=True) for name in eye.grades.findings]
        return confirmed or [Line(self._why_blank(eye) or self.wording.say("None recorded"))]

    def _gaps_in_grading(self, eye: EyeReport) -> list[Line]:
        if eye.summary is None or eye.shot is None:
            return [Line(self.photographs(eye))]
        too_poor = [self.wording.say("Too poor to rule out disease.")] * (eye.grades.gradable is False)
        return [Line(each) for each in (*too_poor, *self.wording.missing_views(eye.summary))]

    def _software_rows(self) -> Iterator[Row]:
        say, wording = self.wording.say, self.wording
        yield Row(say("Photographs"), [[Line(self.photographs(eye))] for eye in self.eyes])
        for state, label in _STATES.items():
            if any(cells := [self._signs(eye, state) for eye in self.eyes]):
                yield Row(say(label), cells)
        figures = [{each.name: each for each in eye.findings if each.reading.measurement.headline} for eye in self.eyes]
        for name, finding in (figures[0] | figures[1]).items():
            yield Row(
                finding.label(wording), [[Line(each[name].words(wording))] if name in each else [] for each in figures]
            )
        yield Row(say("Change since the last visit"), [[Line(self.change(eye))] for eye in self.eyes])

    def _signs(self, eye: EyeReport, state: str) -> list[Line]:
        if eye.is_absent:
            return []
        listed = [each for each in eye.findings if each.is_listed]
        if all(each.state == "not_assessed" for each in listed):
            return [Line(self.wording.say("Everything"))] * (state == "not_assessed")
        words = [each.words(self.wording) + " *" * eye.is_elsewhere(each) for each in listed if each.state == state]
        return [Line("; ".join(words), strong=state == "suspected")] if words else []


def report_of(visit: Visit) -> Report:
    wording = Wording(visit.house)
    # A clinician faces the patient, so the right eye comes first and is printed on the left.
    return Report(visit, tuple(_eye_report(visit, eye, wording.say(label)) for eye, label in EYES.items()), wording)


def _eye_report(visit: Visit, eye: Eye, label: str) -> EyeReport:
    summary = getattr(visit.result.eyes, eye) if visit.result else None
    photographs = visit.result.photographs if visit.result else ()
    shots = (each for each in photographs if each.eye == eye and each.use in RETINAL_USES)
    review = visit.signature or visit.unconfirmed
    return EyeReport(
        eye=eye,
        label=label,
        summary=summary,
        shot=max(shots, key=prominence, default=None),
        grades=(review and review.grades.get(eye)) or Grades(),
        findings=tuple(findings_of(summary, visit.photographs)) if summary and not visit.signature else (),
    )
