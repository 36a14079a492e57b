"""Opening an exam as its report is made from it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from clinical.runs import clinical_jobs
from clinical.seen import seen_in
from clinical.visits import read_visit
from core.exports.report.visit import Grades, LastVisit, Signature, Subject, Visit
from core.pipeline.result import Result
from core.screening.exams.result import ExamResult
from store.errors import RefusedError
from store.keys import Key
from store.kinds import EXAM
from store.patients import get_patient
from store.records import Record, require_record
from store.reviews import Review
from store.store import Store
from worker.kinds.jobs import open_source


@contextmanager
def open_visit(store: Store, exam: Record, key: Key | None = None) -> Iterator[Visit]:
    """As its signer saw it while the review holds, and otherwise as it stands."""
    with store.read() as connection:
        visit = read_visit(connection, require_record(connection, exam.clinic, EXAM, exam.id), key)
        if not visit.state.settled:
            raise RefusedError("not_ready", "The exam has no report yet: its photographs are still being analysed.")
        if visit.triage_hidden:
            raise RefusedError("triage_hidden", "What the software found is shown once you have graded the exam.")
        jobs, seen = clinical_jobs(connection, exam.id), seen_in(connection, visit, visit.signed)
        patient = get_patient(connection, seen.patient_id)
    result = ExamResult.model_validate(seen.result) if seen.result else None
    uses = {each.job_id: each.use for each in result.photographs} if result else {}
    # These reads are not one transaction.
    if not (uses.keys() <= seen.jobs.keys() == {job.id for job in jobs}) or (seen.patient_id and not patient):
        raise RefusedError("not_ready", "The exam changed while its report was being made. Ask again.")
    subject, details = Subject(patient.id, patient.identifier, patient.issuer) if patient else Subject(), visit.details
    with ExitStack() as opened:
        photographs = {
            job.id: replace(
                opened.enter_context(open_source(store, job)), result=Result.model_validate(seen.jobs[job.id])
            )
            for job in jobs
            if seen.jobs[job.id] and not job.superseded_by and uses.get(job.id) != "not_analysed"
        }
        yield Visit(
            exam_id=exam.id,
            clinic=exam.clinic,
            subject=replace(subject, name=details.patient_name or "", birth_date=details.birth_date, sex=details.sex),
            reference=visit.exam.reference or "",
            taken_at=seen.taken_at,
            time_is_stated=visit.is_dated,
            result=result,
            photographs=photographs,
            last_visits={eye: LastVisit(each.previous_taken_at, each.result) for eye, each in seen.history.items()},
            signature=_signature(visit.signed) if visit.signed else None,
            amended=visit.standing.report == "amended",
            review_is_outdated=bool(visit.reviews and visit.reviews[-1].outdated),
            patient_is_disputed=any(each.code == "disputed_patient" for each in visit.warnings),
        )


def _signature(review: Review) -> Signature:
    return Signature(
        review_id=review.id,
        number=review.number,
        reviewer=review.reviewer,
        signed_at=review.created_at,
        outcome=review.outcome,
        note=review.note or "",
        grades={eye: Grades(**grades) for eye, grades in review.eyes.items() if grades},  # type: ignore[misc]
    )
