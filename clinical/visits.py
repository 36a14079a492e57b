"""A visit: an exam with its photographs, reviews, history and follow-up, as one typed value."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

import sqlalchemy as sa
from pydantic import Field

from clinical.cautions import Caution, Code, StoredCaution, statements_in
from clinical.fields import ExamOptions
from clinical.filing import Details, merged
from clinical.history import EyeHistory, history_of
from clinical.runs import Run, runs_in
from clinical.standing import Standing, present_round, signed_review, standing_of
from core.pipeline.triage import Level
from core.screening.exams.result import ExamResult
from core.values import Eye, Frozen
from store.clinics import clinic_settings
from store.keys import Key, may
from store.records import Record
from store.reviews import Review, reviews_of_each
from store.transaction import Transaction


class ExamInput(Details, ExamOptions):
    """The caller's fields, with the protocol that applies."""

    taken_at: datetime | None = Field(default=None, description="As the caller gave it.")
    study_instance_uid: str | None = Field(default=None, description="Set if a DICOM study opened the exam.")


class Passing(Frozen):
    """A grader's request for an arbitrator."""

    person_id: str
    passed_by: str
    passed_at: datetime
    note: str = Field(repr=False)


class VisitState(Frozen):
    """An exam's `state`."""

    settled: bool = False
    """Its result takes account of the end of every job, though a study may stay open for more."""
    carried: Level | None = None
    """The last triage's level if that was `urgent` or `refer`. It keeps the visit's place until there is a new one."""
    gathered: bool = False
    """It was opened automatically, to hold a patient's photographs of one day."""
    cautions: tuple[StoredCaution, ...] = ()
    passing: Passing | None = None
    answered: dict[str, Passing] = Field(default_factory=dict)
    """Earlier requests for an arbitrator, by the id of the review that answered each."""
    editions: int = 0
    """How many final reports have been issued for its present patient."""
    amended_at: datetime | None = None
    """When a clerical change last amended the signed report."""

    @property
    def warning_codes(self) -> tuple[tuple[Code, Eye | None], ...]:
        return tuple((each.code, each.eye) for each in self.cautions)


@dataclass(frozen=True, repr=False)
class Visit:
    """Read for a key, its `reviews`, `history`, `warnings`, `result` and `standing` hold only what that key may see."""

    exam: Record
    given: ExamInput
    state: VisitState
    runs: Sequence[Run]
    every_review: Sequence[Review]
    """Oldest first, masked or not."""
    every_history: Mapping[Eye, EyeHistory]
    masked: bool = False
    """A reading is kept from the key, whose owner may yet be the second reader."""
    triage_hidden: bool = False
    """The key's owner has to grade before seeing the triage."""
    own_site_only: bool = False

    @property
    def id(self) -> str:
        return self.exam.id

    @property
    def reviews(self) -> list[Review]:
        return [each for each in self.every_review if not (self.masked and each.masked)]

    @property
    def signed(self) -> Review | None:
        return signed_review(self.every_review)

    @property
    def informed(self) -> str | None:
        """The person who wrote the latest masked reading, and so cannot be its second reader."""
        return next((each.person_id for each in reversed(self.every_review) if each.masked), None)

    @property
    def readers(self) -> set[str]:
        """The people who have signed it in its present round."""
        return {each.person_id for each in present_round(self.every_review)}

    @property
    def history(self) -> dict[Eye, EyeHistory]:
        return {
            eye: each.model_copy(update={"result": each.result.without_changes()})
            if self.triage_hidden and each.result
            else each
            for eye, each in self.every_history.items()
            if not self.own_site_only or each.previous_site == self.exam.site
        }

    @property
    def warnings(self) -> list[Caution]:
        shown = (each for each in self.state.cautions if not (self.own_site_only and each.from_elsewhere))
        return [Caution.of(each.code, each.eye) for each in shown]

    @cached_property
    def details(self) -> Details:
        return merged(*statements_in(self.given, self.runs))

    @cached_property
    def result(self) -> ExamResult | None:
        result = ExamResult.model_validate_json(self.exam.result_json) if self.exam.result_json else None
        return _without_triage(result) if result and self.triage_hidden else result

    @property
    def triage(self) -> Level | None:
        if self.result and self.result.triage:
            return self.result.triage.level
        return None if self.triage_hidden else self.state.carried

    @cached_property
    def standing(self) -> Standing:
        return standing_of(
            self.every_review,
            settled=self.state.settled,
            triage=self.triage,
            passed=self.state.passing is not None,
            editions=self.state.editions,
            masked=self.masked,
        )

    @property
    def version(self) -> str:
        """Changes with all that a signer sees of the photographs and the patient, and with each review."""
        exam, given = self.exam, self.given
        photographs = [run.id for run in self.runs], given.protocol, given.absent_eye, exam.result_json
        filing = exam.patient_id, str(exam.taken_at), self.state.warning_codes
        reading = [(each.id, each.outdated, each.final) for each in self.every_review], bool(self.state.passing)
        return hashlib.sha256(json.dumps([photographs, filing, reading]).encode()).hexdigest()[:20]

    @property
    def photograph_count(self) -> int:
        return len({run.photograph_id for run in self.runs})

    @property
    def is_dated(self) -> bool:
        """Somebody, or some file, has said when it was. Otherwise its time is when it was received."""
        return self.given.taken_at is not None or any(run.given.is_dated for run in self.runs)

    @property
    def has_known_day(self) -> bool:
        """False for an archive's undated photographs, whose time is only that of their arrival."""
        return self.is_dated or self.is_capture

    @property
    def is_capture(self) -> bool:
        return "capture" in ([run.given.priority for run in self.runs] or [self.given.priority])


def read_visits(connection: sa.Connection, exams: Sequence[Record], key: Key | None = None) -> list[Visit]:
    """As the key may see them, or with no key in full. The number of queries does not grow with the exams."""
    ids = [exam.id for exam in exams]
    runs, reviews, history = runs_in(connection, ids), reviews_of_each(connection, ids), history_of(connection, ids)
    visits = [
        Visit(
            exam,
            ExamInput.model_validate(exam.input),
            state_of(exam),
            runs[exam.id],
            reviews[exam.id],
            history[exam.id],
        )
        for exam in exams
    ]
    if key is None:
        return visits
    unaided = grades_unaided(connection, key)
    return [_seen_by(visit, key, unaided=unaided) for visit in visits]


def read_visit(connection: sa.Connection, exam: Record, key: Key | None = None) -> Visit:
    return read_visits(connection, [exam], key)[0]


def lock_visit(transaction: Transaction, exam: Record) -> Visit:
    """Read it in full, as it is now. Nobody else can change it until the transaction ends."""
    return read_visit(transaction.connection, transaction.require(exam))


def grades_unaided(connection: sa.Connection, key: Key) -> bool:
    """Whether the clinic hides the triage from this key until it has graded. Admins' keys are exempt, for programs."""
    return may(key, "sign") and not may(key, "administer") and clinic_settings(connection, key.clinic).hide_triage


def has_triage(record: Record) -> bool:
    """Whether an exam or a job has its triage, which comes before the slower analyses end."""
    return bool(record.result and record.result.get("triage"))


def state_of(exam: Record) -> VisitState:
    return VisitState.model_validate(exam.state)


def note_on_visit(transaction: Transaction, exam: Record, **changes: Any) -> Record:
    """Change some fields of the exam's state."""
    state = state_of(transaction.require(exam)).model_copy(update=changes)
    return transaction.update(exam.id, state=state.model_dump(mode="json", exclude_defaults=True))


def answer_passing(transaction: Transaction, exam: Record, review: Review) -> None:
    state = state_of(transaction.require(exam))
    if state.passing:
        note_on_visit(transaction, exam, passing=None, answered=state.answered | {review.id: state.passing})


def _seen_by(visit: Visit, key: Key, *, unaided: bool) -> Visit:
    # The standing parses the result, which the copy would then parse again.
    hidden = unaided and visit.standing.stage not in ("arbitration", "signed") and key.person not in visit.readers
    return replace(
        visit,
        masked=key.owner_signs and visit.informed not in (None, key.person),
        triage_hidden=hidden,
        own_site_only=key.site is not None,
    )


def _without_triage(result: ExamResult) -> ExamResult:
    eyes = {eye: summary.model_copy(update={"triage": None, "findings": ()}) for eye, summary in result.eyes}
    return result.model_copy(update={"triage": None, "eyes": result.eyes.model_copy(update=eyes)})
