"""An exam as clients see it, with its review and its history."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, Self

import sqlalchemy as sa
from pydantic import ConfigDict, Field

from clinical.exams import ExamInput, is_settled
from clinical.history import EyeHistory, history_of
from clinical.reviews import EyeGrades, exam_version
from clinical.runs import DISPUTED_PATIENT, is_disputed, outline_jobs
from core.exports.report.artifacts import REPORT_ARTIFACTS
from core.pipeline.triage import Level
from core.screening.exams.result import ExamResult
from core.values import Frozen
from service.http.envelope import Envelope
from service.http.roles import only_sender
from service.routes.deliveries import Delivery
from store.keys import Key
from store.kinds import DELIVERY
from store.records import Record, children_of_each
from store.reviews import latest_reviews


class Review(Frozen):
    """A signed decision. It is never changed, only followed by another."""

    model_config = ConfigDict(from_attributes=True)

    id: str
    exam_id: str
    outcome: Level
    note: str | None
    eyes: EyeGrades
    triage: Level | None = Field(description="The level that the signer saw.")
    reviewer: str = Field(description="The name of the key that signed it, or the key's id if it has none.")
    key_id: str
    created_at: datetime
    outdated: bool = Field(description="The exam's photographs, patient or date have changed, or are disputed.")


class Caution(Frozen):
    """A sign that a photograph is filed under the wrong patient."""

    code: Literal["different_eye", "disputed_patient", "several_patients", "one_eye_two_patients"]
    detail: str

    @classmethod
    def different_eye(cls, eye: str) -> Self:
        detail = f"The {eye} eye is not the one photographed at the last accepted visit. Check the patient of both."
        return cls(code="different_eye", detail=detail)


_DISPUTE = Caution(
    code=DISPUTED_PATIENT,
    detail="Since the patient was corrected, a DICOM header has named another. Correct or confirm the patient.",
)


class History(Frozen):
    """An eye is null if the patient has no earlier visit at which that eye was accepted."""

    left: EyeHistory | None = None
    right: EyeHistory | None = None


class Exam(Envelope):
    """The photographs of one visit. Deleting it deletes their jobs, and its reviews."""

    patient_id: str | None
    taken_at: datetime = Field(description="When its first photograph was taken.")
    version: str = Field(description="Send it with a review, to sign only the exam as it stands here.")
    input: ExamInput
    jobs: list[str] = Field(description="The id of each photograph's job, in the order received. No research reruns.")
    deliveries: list[Delivery]
    result: ExamResult | None = Field(description="Null while any photograph awaits its verdict.")
    review: Review | None = Field(
        description="The latest. A camera's key is shown no review, history, warning or report."
    )
    history: History
    warnings: list[Caution]
    artifacts: dict[str, str] = Field(description="The address of each form of the report, once it can be fetched.")

    @classmethod
    def present(cls, connection: sa.Connection, record: Record) -> "Exam":
        return cls.present_all(connection, [record])[0]

    @classmethod
    def present_all(cls, connection: sa.Connection, exams: Sequence[Record]) -> list["Exam"]:
        """Four queries, however many there are."""
        ids = [exam.id for exam in exams]
        jobs, deliveries = outline_jobs(connection, ids), children_of_each(connection, ids, DELIVERY)
        reviews, history = latest_reviews(connection, ids), history_of(connection, ids)

        def present(exam: Record) -> "Exam":
            job_ids = [job.id for job in jobs[exam.id]]
            warnings = [Caution.different_eye(eye) for eye, each in history[exam.id].items() if each.is_different_eye]
            if any(map(is_disputed, jobs[exam.id])):
                warnings.append(_DISPUTE)
            review = reviews.get(exam.id)
            has_report = is_settled(exam) or (review and not review.outdated)
            if any(job.patient_id != exam.patient_id for job in jobs[exam.id]):
                has_report = False
                warnings.append(Caution(code="several_patients", detail="Its photographs name several patients."))
            return cls.of(
                exam,
                version=exam_version(exam, job_ids, review),
                jobs=job_ids,
                deliveries=[Delivery.present(connection, each) for each in deliveries[exam.id]],
                review=review,
                history=history[exam.id],
                warnings=warnings,
                artifacts={name: f"/v1/exams/{exam.id}/artifacts/{name}" for name in REPORT_ARTIFACTS if has_report},
            )

        return [present(exam) for exam in exams]

    @classmethod
    def render_all(cls, connection: sa.Connection, records: Sequence[Record], key: Key) -> list[str]:
        hidden: dict[str, object] = (
            {"review": None, "history": History(), "warnings": [], "artifacts": {}} if only_sender(key) else {}
        )
        return [exam.model_copy(update=hidden).model_dump_json() for exam in cls.present_all(connection, records)]
