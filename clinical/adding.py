"""Filing new photographs, and new runs of them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from clinical.exams import draft_exam, enrol_at, open_visit_for, refuse_overfull, visit_of_the_day
from clinical.fields import JobFields
from clinical.filing import DETAILS, one_patient
from clinical.jobs import JobState, draft_job, input_of, state_of
from clinical.moving import give_visit
from clinical.refiling import refile_visit
from clinical.runs import refuse_withdrawn
from clinical.scope import may_see_patient
from clinical.upkeep import reopen
from clinical.visits import ExamInput, Visit, lock_visit
from core.errors import AnalysisError
from store.errors import RefusedError
from store.keys import Key
from store.kinds import EXAM, JOB
from store.patients import Patient, get_patient
from store.records import Draft, Record, require_record
from store.store import Store
from store.transaction import Transaction, earlier_record


def draft_jobs(store: Store, clinic: str, uploads: Sequence[Path], fields: JobFields) -> list[Draft]:
    """Draft a job for each photograph. If one is refused, all are, and the error gives its position."""
    drafts = []
    for place, upload in enumerate(uploads, 1):
        try:
            drafts.append(draft_job(store, clinic, upload, fields))
        except (AnalysisError, RefusedError) as error:
            detail = f"Photograph {place} of {len(uploads)}: {error.message}"
            raise RefusedError(
                error.code, detail, **error.values, photograph=place, photographs=len(uploads)
            ) from error
    return drafts


def file_photograph(transaction: Transaction, draft: Draft) -> tuple[Record, bool]:
    """Returns the job, and whether it is new. A job with a patient joins their visit of the day, or opens one."""
    if earlier := _repeated(transaction, draft):
        return earlier, False
    patient_id = enrol_at(transaction.connection, draft.clinic, draft.site, draft.patient)
    taken_at = draft.columns["taken_at"]
    if patient_id is None or not input_of(draft).needs_visit:
        return transaction.create(replace(draft, patient=None).with_columns(patient_id=patient_id))
    exam = visit_of_the_day(transaction, draft, patient_id, taken_at)
    return create_jobs(transaction, exam or open_visit_for(transaction, draft, patient_id, taken_at), [draft])[0], True


def file_visit(
    transaction: Transaction,
    given: ExamInput,
    drafts: Sequence[Draft],
    *,
    unique_key: str | None,
    fingerprint: str | None,
) -> tuple[Record, bool]:
    """Open a visit with these photographs. A unique key that has been seen before returns the earlier visit."""
    clinic, site = drafts[0].clinic, drafts[0].site
    if unique_key and (earlier := earlier_record(transaction.connection, clinic, EXAM, unique_key, fingerprint)):
        return earlier, False
    patient_id = enrol_at(transaction.connection, clinic, site, one_patient(*(draft.patient for draft in drafts)))
    draft = draft_exam(transaction, clinic, site, given).with_columns(patient_id=patient_id)
    exam, _ = transaction.create(replace(draft, unique_key=unique_key, fingerprint=fingerprint))
    create_jobs(transaction, exam, drafts)
    return exam, True


def join_visit(transaction: Transaction, given: ExamInput, drafts: Sequence[Draft]) -> tuple[Record, bool]:
    """Add photographs to the patient's visit of the day, or to a new one. The first draft carries the unique key."""
    connection, first = transaction.connection, drafts[0]
    if earlier := _repeated(transaction, first):
        return require_record(connection, first.clinic, EXAM, str(earlier.parent_id)), False
    patient_id = enrol_at(connection, first.clinic, first.site, one_patient(*(draft.patient for draft in drafts)))
    exam = visit_of_the_day(transaction, first, patient_id, first.columns["taken_at"], room=len(drafts))
    if exam is None:
        return file_visit(transaction, given, drafts, unique_key=None, fingerprint=None)
    transaction.amend(exam.id, **given.model_dump(include={"protocol", "absent_eye"}, exclude_none=True))
    create_jobs(transaction, exam, drafts)
    return exam, True


def add_photographs(transaction: Transaction, exam: Record, drafts: Sequence[Draft], key: Key) -> bool:
    """Add retakes. Returns False, and adds none, if the first one's unique key has been seen before.

    They inherit the visit's reference and details, unless those are hidden from the key, which can read its own jobs.
    """
    connection, visit = transaction.connection, lock_visit(transaction, exam)
    if _repeated(transaction, drafts[0]):
        return False
    refuse_overfull(transaction, visit.photograph_count + len(drafts))
    known = get_patient(connection, visit.exam.patient_id)
    patient = one_patient(*(draft.patient for draft in drafts), known=known.identity if known else None)
    if patient and not known:
        refile_visit(transaction, exam, enrol_at(connection, exam.clinic, exam.site, patient))
    inherited = ("reference", *DETAILS) if may_see_patient(key, visit.exam) else ()
    create_jobs(transaction, exam, [_filled_from(visit.given, inherited, draft) for draft in drafts])
    return True


def create_jobs(transaction: Transaction, exam: Record, drafts: Sequence[Draft]) -> list[Record]:
    """Create the jobs in this exam, under its patient, and have it summed up again."""
    visit = lock_visit(transaction, exam)
    patient, jobs = get_patient(transaction.connection, visit.exam.patient_id), []
    for draft in drafts:
        filing = {"patient_id": visit.exam.patient_id, "state": _state_in(visit, patient, draft).stored}
        jobs.append(transaction.create(replace(draft, patient=None).with_columns(**filing), exam.id)[0])
    reopen(transaction, exam, wait_for_job=True)
    return jobs


def rerun(transaction: Transaction, draft: Draft, earlier: Record, *, research: bool = False) -> tuple[Record, bool]:
    """Create another run of an earlier job's photograph, under that job's present patient and visit."""
    # A reference that the draft only copied may have been corrected since.
    copied = ("reference",) if input_of(draft).reference == earlier.reference else ()
    earlier = transaction.require(earlier)
    refuse_withdrawn(earlier)
    stated = {name: getattr(input_of(earlier), name) for name in ("taken_at_source", *copied, *DETAILS)}
    kept = {name: getattr(earlier, name) for name in ("photograph_id", "patient_id", "taken_at", "state")}
    draft = _with_input(replace(draft, patient=None), rerun_of=earlier.id, research=research, **stated)
    job, is_new = transaction.create(draft.with_columns(**kept), earlier.parent_id)
    if is_new and not research:
        if job.parent_id:
            reopen(
                transaction, require_record(transaction.connection, job.clinic, EXAM, job.parent_id), wait_for_job=True
            )
        else:
            give_visit(transaction, job)
    return job, is_new


def _filled_from(exam: ExamInput, names: Sequence[str], job: Draft) -> Draft:
    """The job, with the exam's value for each of these fields that it lacks."""
    return _with_input(job, **{name: getattr(exam, name) for name in names if getattr(job.input, name) is None})


def _with_input(job: Draft, **fields: object) -> Draft:
    given = input_of(job).model_copy(update=fields)
    return replace(job, input=given).with_columns(reference=given.reference)


def _repeated(transaction: Transaction, job: Draft) -> Record | None:
    if job.unique_key is None:
        return None
    return earlier_record(transaction.connection, job.clinic, JOB, job.unique_key, job.fingerprint)


def _state_in(visit: Visit, patient: Patient | None, job: Draft) -> JobState:
    """The new job's state. A header with no patient ID is trusted, unless its study has been given a patient here."""
    state, study = state_of(job), input_of(job).study_instance_uid
    is_refiled = bool(visit.exam.study_instance_uid and patient) or any(
        run.state.refiled and run.given.study_instance_uid == study for run in visit.runs
    )
    return state.under(patient) if state.header_patient or (study and is_refiled) else state
