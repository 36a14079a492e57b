"""An exam as clients see it, with its standing, its reviews and its history."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, Self

import sqlalchemy as sa
from pydantic import ConfigDict, Field

from clinical.cautions import Caution
from clinical.filing import Details
from clinical.follow_up import FollowUp, follow_ups_of
from clinical.grades import EyeGrades
from clinical.history import EyeHistory
from clinical.holds import Hold as StoredHold
from clinical.holds import holds_on
from clinical.reading import may_sign
from clinical.scope import may_see_patient
from clinical.standing import Standing, unreplaced
from clinical.visits import ExamInput, Visit, read_visits
from core.exports.report.artifacts import LETTER, REPORT_ARTIFACTS
from core.pipeline.triage import Level
from core.screening.exams.result import ExamResult
from core.values import Eye, Frozen
from service.http.envelope import Envelope
from service.routes.deliveries import Delivery
from service.views.advice import exam_in_site_language
from store.keys import Key, may
from store.kinds import DELIVERY
from store.records import Record, children_of_each
from store.reviews import Outcome, ReadingStage
from store.reviews import Review as StoredReview


class Arbitration(Frozen):
    """A grader's request for an arbitrator."""

    model_config = ConfigDict(from_attributes=True)

    passed_by: str
    passed_at: datetime
    note: str


class Review(Frozen):
    """A signed decision. It is never changed, only followed by another."""

    id: str
    exam_id: str
    outcome: Outcome
    note: str | None
    eyes: EyeGrades
    due_on: date | None = Field(description="The follow-up's day, if the signer gave one.")
    triage: Level | None = Field(description="The triage's level when it was signed.")
    reviewer: str = Field(description="The signer's name, or the key's id if it has none.")
    credential: str | None
    person_id: str
    key_id: str
    created_at: datetime
    stage: ReadingStage
    final: bool = Field(description="No other reader had to follow it.")
    replaced: bool = Field(description="Another review has since been made final.")
    outdated: bool = Field(description="The exam's photographs, patient, protocol or warnings have changed since.")
    other_patient: bool = Field(description="It was written before the exam was refiled under its present patient.")
    arbitration: Arbitration | None = Field(description="The request for an arbitrator that it answered.")

    @classmethod
    def of(cls, review: StoredReview, visit: Visit, **more: Any) -> Self:
        replaced = review.id not in {each.id for each in unreplaced(visit.every_review)}
        triage = None if visit.triage_hidden else review.triage
        derived = {"replaced": replaced, "triage": triage, "arbitration": visit.state.answered.get(review.id)}
        return cls.model_validate(vars(review) | derived | more)

    @classmethod
    def all_of(cls, visit: Visit) -> list[Self]:
        """Newest first."""
        return [cls.of(each, visit) for each in reversed(visit.reviews)]


class History(Frozen):
    """An eye is null if the patient has no earlier visit at which that eye was accepted."""

    left: EyeHistory | None = None
    right: EyeHistory | None = None


class Hold(Frozen):
    """Who is reading the exam. Until then, `next` offers it to nobody else."""

    by: str
    until: datetime
    yours: bool

    @classmethod
    def of(cls, hold: StoredHold, key: Key | None) -> Self:
        return cls(by=hold.name, until=hold.until, yours=key is not None and key.person == hold.person_id)


class Exam(Details, Envelope):
    """The photographs of one visit. A camera's key is shown nothing of what people have made of them."""

    patient_id: str | None
    site: str | None
    taken_at: datetime = Field(description="As stated, or else when its first photograph was taken.")
    absent_eye: Eye | None
    standing: Standing
    version: str = Field(description="Send it with a review, to sign only the exam as it stands here.")
    input: ExamInput
    jobs: list[str] = Field(description="The id of each photograph's job, in the order received. No research reruns.")
    deliveries: list[Delivery]
    result: ExamResult | None = Field(description="Null while any photograph awaits its verdict.")
    review: Review | None = Field(description="The one that holds, or else the latest.")
    reviews: list[Review] = Field(description="Newest first.")
    follow_up: FollowUp | None
    arbitration: Arbitration | None
    hold: Hold | None
    may_sign: bool = Field(description="Whether this key may sign it now.")
    masked: bool = Field(description="A reading is kept from this key, whose owner may yet be the second reader.")
    triage_hidden: bool = Field(description="What the software found is kept from this key until it has graded.")
    history: History
    warnings: list[Caution]
    artifacts: dict[str, str] = Field(description="The address of each form of the report, once it can be fetched.")

    @classmethod
    def present_all(cls, connection: sa.Connection, records: Sequence[Record], key: Key) -> list["Exam"]:
        """It takes the same few queries however many there are."""
        ids = [exam.id for exam in records]
        deliveries, holds = children_of_each(connection, ids, DELIVERY), holds_on(connection, ids)
        follow_ups = follow_ups_of(connection, ids, key.site)

        def present(visit: Visit) -> Exam:
            reviews, exam = Review.all_of(visit), visit.exam
            has_report = visit.state.settled and not visit.triage_hidden
            documents = (*REPORT_ARTIFACTS, LETTER) if visit.signed else REPORT_ARTIFACTS
            return cls.of(
                exam,
                **dict(visit.details),
                absent_eye=visit.given.absent_eye,
                standing=visit.standing,
                version=visit.version,
                input=visit.given,
                jobs=[run.id for run in visit.runs],
                deliveries=[] if visit.masked else [Delivery.present(connection, each) for each in deliveries[exam.id]],
                result=visit.result and exam_in_site_language(connection, exam, visit.result),
                review=Review.of(visit.signed, visit) if visit.signed else next(iter(reviews), None),
                reviews=reviews,
                follow_up=None if visit.masked else follow_ups.get(exam.id),
                arbitration=visit.state.passing and Arbitration.model_validate(visit.state.passing),
                hold=Hold.of(holds[exam.id], key) if exam.id in holds else None,
                may_sign=may_sign(visit, key),
                masked=visit.masked,
                triage_hidden=visit.triage_hidden,
                history=visit.history,
                warnings=visit.warnings,
                artifacts={name: f"/v1/exams/{exam.id}/artifacts/{name}" for name in documents if has_report},
            )

        visits = read_visits(connection, records, key)
        return [present(visit) if may(key, "read") else present(visit)._for_camera(visit, key) for visit in visits]

    @classmethod
    def render_all(cls, connection: sa.Connection, records: Sequence[Record], key: Key) -> list[str]:
        return [exam.model_dump_json() for exam in cls.present_all(connection, records, key)]

    def _for_camera(self, visit: Visit, key: Key) -> Self:
        """Without what people have made of the visit, and without the patient if the key only added to it."""
        hidden: dict[str, object] = {
            **dict.fromkeys(("review", "follow_up", "arbitration", "hold")),
            **{"reviews": [], "warnings": [], "history": History(), "artifacts": {}},
            "standing": self.standing.model_copy(update={"level": visit.triage}),
            "deliveries": [each for each in self.deliveries if each.review_id is None],
        }
        if not may_see_patient(key, visit.exam):
            unnamed = dict(Details())
            hidden |= unnamed | {"input": self.input.model_copy(update=unnamed | {"reference": None})}
        return self.model_copy(update=hidden)
