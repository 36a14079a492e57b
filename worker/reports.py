"""Opening an exam as its report is made from it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime

from clinical.exams import is_settled, refuse_several_patients
from clinical.history import EyeHistory, history_of
from clinical.reviews import exam_as_seen
from clinical.runs import clinical_jobs, is_dated, is_disputed, may_go_to_pacs
from core.exports.report.visit import Grades, LastVisit, Signature, Subject, Visit
from core.imaging.formats.signatures import DICOM
from core.imaging.provenance import provenance_of
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.result import Result
from core.screening.exams.result import ExamResult
from store.errors import RefusedError
from store.kinds import EXAM
from store.patients import Patient, get_patient
from store.records import Record, require_record
from store.reviews import Review, latest_review, seen_by_signer
from store.store import Store
from worker.kinds.jobs import open_source


@contextmanager
def open_visit(store: Store, exam: Record) -> Iterator[Visit]:
    """As its signer saw it while the review holds, and otherwise as it stands."""
    with store.read() as connection:
        exam = require_record(connection, exam.clinic, EXAM, exam.id)
        jobs = clinical_jobs(connection, exam.id)
        latest = latest_review(connection, exam.id)
        review = None if latest is None or latest.outdated else latest
        if not (review or is_settled(exam)):
            raise RefusedError("not_ready", "The exam has no report yet: its photographs are still being analysed.")
        refuse_several_patients(connection, exam)
        seen = (review and seen_by_signer(connection, review.id)) or exam_as_seen(connection, exam, jobs)
        patient = get_patient(connection, seen["patient_id"])
        present = history_of(connection, [exam.id])[exam.id]
    history = {eye: EyeHistory.model_validate(each) for eye, each in seen["history"].items()}
    # A sign of the wrong patient is printed even if it has come up since the signing.
    history |= {eye: each for eye, each in present.items() if each.is_different_eye}
    result = ExamResult.model_validate(seen["result"]) if seen["result"] else None
    uses = {each.job_id: each.use for each in result.photographs} if result else {}
    # These reads are not one transaction.
    if not (uses.keys() <= seen["jobs"].keys() == {job.id for job in jobs}) or (seen["patient_id"] and not patient):
        raise RefusedError("not_ready", "The exam changed while its report was being made. Ask again.")
    with ExitStack() as opened:
        photographs = {
            job.id: replace(
                opened.enter_context(open_source(store, job)), result=Result.model_validate(seen["jobs"][job.id])
            )
            for job in jobs
            if seen["jobs"][job.id] and not job.superseded_by
        }
        yield Visit(
            exam_id=exam.id,
            clinic=exam.clinic,
            subject=_subject(patient, [job for job in jobs if uses.get(job.id) == "best"], photographs),
            reference=exam.reference or "",
            taken_at=datetime.fromisoformat(seen["taken_at"]),
            time_is_stated=any(map(is_dated, jobs)),
            result=result,
            photographs=photographs,
            last_visits={eye: LastVisit(each.previous_taken_at, each.result) for eye, each in history.items()},
            signature=_signature(review) if review else None,
            review_is_outdated=latest is not review,
            patient_is_disputed=any(map(is_disputed, jobs)),
        )


def _subject(patient: Patient | None, best: Sequence[Record], photographs: Mapping[str, AnalysedPhotograph]) -> Subject:
    """Only DICOM headers know a name and birth date. They count if they are still believed, and agree."""
    subject = Subject(patient.id, patient.identifier, patient.issuer) if patient else Subject()
    believed = (job for job in best if job.input["media_type"] == DICOM and may_go_to_pacs(job))
    headers = (provenance_of(photographs[job.id].upload(), DICOM) for job in believed)
    stated = {(header.name, header.birth_date) for header in headers}
    if len(stated) != 1:
        return subject
    ((name, birth_date),) = stated
    return replace(subject, name=name, birth_date=birth_date)


def _signature(review: Review) -> Signature:
    return Signature(
        review_id=review.id,
        number=review.number,
        reviewer=review.reviewer,
        signed_at=review.created_at,
        outcome=review.outcome,  # type: ignore[arg-type]
        note=review.note or "",
        grades={eye: Grades(**grades) for eye, grades in review.eyes.items() if grades},  # type: ignore[misc]
    )
