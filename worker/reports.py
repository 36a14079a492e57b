"""Opening a visit as its report is made from it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import sqlalchemy as sa

from clinical.deliveries import DeliveryInput
from clinical.follow_up import follow_up_of, signed_day
from clinical.grades import EyeGrade, gravest_grade
from clinical.runs import clinical_jobs
from clinical.seen import Seen, is_in_doubt, seen_in
from clinical.standing import seconded_by, unreplaced, worst
from clinical.visits import Visit, read_visit
from core.exports.report import visit as report
from core.pipeline.result import Result
from core.screening.exams.result import ExamResult
from core.values import Eye
from store.clinics import ClinicSettings
from store.errors import RefusedError
from store.keys import Key
from store.kinds import EXAM
from store.patients import Patient, get_patient
from store.records import Record, get_record, require_record
from store.reviews import Review
from store.sites import letterhead_of, own_settings, settings_in_force
from store.store import Store
from worker.kinds.jobs import open_source

_EYES: tuple[Eye, ...] = ("right", "left")
_DOUBTS_OF_THE_PATIENT = ("disputed_patient", "different_name", "different_birth_date")


@contextmanager
def open_report(store: Store, exam: Record, key: Key) -> Iterator[report.Visit]:
    """As the key may see it: as its signer saw it while it is signed, and otherwise as it stands."""
    with store.read() as connection:
        visit = read_visit(connection, require_record(connection, exam.clinic, EXAM, exam.id), key)
        if visit.triage_hidden:
            raise RefusedError("triage_hidden", "The clinic shows the report once you have graded the exam.")
        if visit.standing.stage == "analysing":
            raise RefusedError("not_ready", "The exam has no report yet: its photographs are still being analysed.")
        seen, signed = seen_in(connection, visit, visit.signed), visit.signed
        unconfirmed = None if signed else _gravest_unconfirmed(visit)
        follow_up, review = follow_up_of(connection, visit.id), signed or unconfirmed
        # A reading that is kept from the key may have set the day.
        is_due = follow_up and review and follow_up.outcome == review.outcome and not visit.masked
        due_on, moved_to = (
            (signed_day(connection, visit.id), follow_up.due_on) if follow_up and is_due else (None, None)
        )
    with _opened(store, visit, seen) as opened:
        yield replace(
            opened,
            signature=_signature(visit, signed) if signed else None,
            amended=visit.standing.report == "amended",
            amended_at=visit.state.amended_at if signed else None,
            unconfirmed=_signature(visit, unconfirmed) if unconfirmed else None,
            review_is_outdated=bool(unconfirmed and unconfirmed.outdated),
            due_on=due_on,
            moved_to=moved_to,
        )


@contextmanager
def open_issued(store: Store, issued: DeliveryInput) -> Iterator[report.Visit | None]:
    """As it was issued, even if another has followed. None if it has come to be in doubt whose eyes it describes."""
    with store.read() as connection:
        found = _as_issued(connection, issued)
    if found is None:
        yield None
        return
    visit, review, seen = found
    with _opened(store, visit, seen) as opened:
        if issued.report == "preliminary":
            yield replace(opened, unconfirmed=_signature(visit, review), due_on=issued.due_on)
            return
        amended = issued.report == "amended"
        amended_at = visit.state.amended_at if amended and review == visit.signed else None
        yield replace(
            opened, signature=_signature(visit, review), amended=amended, amended_at=amended_at, due_on=issued.due_on
        )


@contextmanager
def _opened(store: Store, visit: Visit, seen: Seen) -> Iterator[report.Visit]:
    """All but what its reviews say."""
    exam, details = visit.exam, visit.details
    with store.read() as connection:
        jobs = {job.id: job for job in clinical_jobs(connection, exam.id)}
        patient, settings = (
            get_patient(connection, exam.patient_id),
            settings_in_force(connection, exam.clinic, exam.site),
        )
        name, address, telephone, logo = letterhead_of(connection, exam.clinic, exam.site)
        later = get_record(connection, exam.id)
    # These reads are not one transaction.
    if not (later and seen.jobs.keys() <= jobs.keys() and _same_report(visit, later)):
        raise RefusedError("not_ready", "The exam changed while its report was being made. Ask again.")
    result = ExamResult.model_validate(seen.result) if seen.result else None
    unread = {each.job_id for each in result.photographs if each.use == "not_analysed"} if result else set()
    with ExitStack() as opened:
        photographs = {
            job_id: replace(opened.enter_context(open_source(store, jobs[job_id])), result=Result.model_validate(found))
            for job_id, found in seen.jobs.items()
            if found and job_id not in unread and jobs[job_id].superseded_by not in seen.jobs
        }
        named = (patient.id, patient.identifier, patient.issuer) if patient else ("", "", "")
        yield report.Visit(
            exam_id=exam.id,
            clinic=exam.clinic,
            subject=report.Subject(*named, details.patient_name or "", details.birth_date, details.sex),
            reference=exam.reference or "",
            accession=details.accession or "",
            referrer=details.referrer or "",
            taken_at=seen.taken_at,
            time_is_stated=visit.is_dated,
            result=result,
            photographs=photographs,
            last_visits={eye: report.LastVisit(was.previous_taken_at, was.result) for eye, was in seen.history.items()},
            patient_is_disputed=any(each.code in _DOUBTS_OF_THE_PATIENT for each in visit.warnings),
            letterhead=report.Letterhead(name, address or "", telephone or "", logo),
            house=_house(settings, patient),
        )


def _same_report(visit: Visit, later: Record) -> bool:
    return (later.patient_id, later.result_json) == (visit.exam.patient_id, visit.exam.result_json)


def _as_issued(connection: sa.Connection, issued: DeliveryInput) -> tuple[Visit, Review, Seen] | None:
    exam = get_record(connection, str(issued.exam_id))
    if exam is None or exam.patient_id != issued.patient_id:
        return None
    visit = _for_target(connection, read_visit(connection, exam), issued)
    review = next((each for each in visit.reviews if each.id == issued.review_id), None)
    if review is None or review.other_patient or is_in_doubt(connection, visit, review):
        return None
    return visit, review, seen_in(connection, visit, review)


def _for_target(connection: sa.Connection, visit: Visit, issued: DeliveryInput) -> Visit:
    """A site's own PACS learns nothing of other sites' visits."""
    clinic, site = visit.exam.clinic, visit.exam.site
    is_own = issued.target == "pacs" and site is not None and "pacs_url" in own_settings(connection, clinic, site)
    return replace(visit, own_site_only=is_own)


def _gravest_unconfirmed(visit: Visit) -> Review | None:
    standing = [each for each in unreplaced(visit.every_review) if each in visit.reviews and not each.other_patient]
    gravest = worst(each.outcome for each in standing)
    return next((each for each in reversed(standing) if each.outcome == gravest), None)


def _house(settings: ClinicSettings, patient: Patient | None) -> report.House:
    # Another issuer's identifiers must not be taken for the clinic's own.
    is_own = patient is None or patient.issuer in ("", settings.issuer)
    return report.House(
        language=settings.language,
        time_zone=settings.time_zone or "",
        identifier_system=(is_own and settings.identifier_system) or "",
        hedis=settings.hedis_codes,
        paper=settings.paper,
        receiving_application=settings.record_application,
        receiving_facility=settings.record_facility,
    )


def _signature(visit: Visit, review: Review) -> report.Signature:
    """Of two readers who agree, it gives the findings and the notes of both."""
    firsts = seconded_by(review, visit.reviews)
    graded = {
        eye: gravest_grade(grades)
        for eye in _EYES
        if (grades := [EyeGrade.model_validate(each.eyes[eye]) for each in (*firsts, review) if each.eyes.get(eye)])
    }
    notes = [review.note, *(f"{each.reviewer}: {each.note}" for each in firsts if each.note)]
    return report.Signature(
        review_id=review.id,
        number=review.number,
        reviewer=review.reviewer,
        credential=review.credential or "",
        signed_at=review.created_at,
        outcome=review.outcome,
        note="\n".join(filter(None, notes)),
        grades={eye: report.Grades(**dict(grade)) for eye, grade in graded.items()},
    )
