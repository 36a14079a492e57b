"""Opening a visit, and finding the one that a photograph belongs in."""

from datetime import datetime, time, timedelta

import sqlalchemy as sa

from clinical.fields import JobOptions
from clinical.filing import in_zone, stated_time
from clinical.jobs import input_of, state_of
from clinical.visits import ExamInput, VisitState, read_visits
from store.errors import RefusedError
from store.kinds import EXAM, JOB
from store.patients import Identity, enrol
from store.records import RECORD_COLUMNS, Draft, Record, Urgency, get_record
from store.sites import settings_in_force
from store.tables import now, records
from store.transaction import Transaction

_SHARED_OPTIONS = JobOptions.model_fields.keys() - {"eye", "field"}


def draft_exam(transaction: Transaction, clinic: str, site: str | None, given: ExamInput) -> Draft:
    settings = settings_in_force(transaction.connection, clinic, site)
    taken_at = given.taken_at and stated_time(given.taken_at, settings.zone)
    given = given.model_copy(update={"protocol": given.protocol or settings.exam_protocol, "taken_at": taken_at})
    return Draft(
        kind=EXAM,
        clinic=clinic,
        site=site,
        input=given,
        # Summing up takes milliseconds, and a patient may be waiting for it.
        urgency=Urgency.VERDICT,
        # Its jobs schedule it.
        delay_s=None,
        columns={**given.model_dump(include={"reference", "study_instance_uid"}), "taken_at": taken_at or now()},
    )


def open_visit_for(
    transaction: Transaction, job: Draft | Record, patient_id: str | None, taken_at: datetime, **given: object
) -> Record:
    """Open an empty visit for this job. It takes the job's options, unless `given` overrides them."""
    exam_input = ExamInput.model_validate(input_of(job).model_dump(include=_SHARED_OPTIONS) | given)
    draft = draft_exam(transaction, job.clinic, job.site, exam_input)
    state = VisitState(gathered=True).model_dump(exclude_defaults=True)
    return transaction.create(draft.with_columns(patient_id=patient_id, taken_at=taken_at, state=state))[0]


def visit_of_the_day(
    transaction: Transaction,
    job: Draft | Record,
    patient_id: str | None,
    taken_at: datetime,
    *,
    room: int = 1,
    except_id: str = "",
) -> Record | None:
    """The patient's latest visit of the job's site and that day, if it has room for so many more photographs."""
    if patient_id is None or not input_of(job).needs_visit:
        return None
    connection = transaction.connection
    zone = settings_in_force(connection, job.clinic, job.site).zone
    midnight = datetime.combine(taken_at.astimezone(zone).date(), time())
    theirs = sa.select(*RECORD_COLUMNS).filter_by(patient_id=patient_id, clinic=job.clinic, kind=EXAM)
    that_day = theirs.where(
        records.c.taken_at >= in_zone(midnight, zone),
        records.c.taken_at < in_zone(midnight + timedelta(days=1), zone),
        records.c.id != except_id,
        (records.c.site + "").is_not_distinct_from(job.site),
    )
    for row in connection.execute(that_day.order_by(records.c.created_at.desc())).all():
        (visit,) = read_visits(connection, [Record.of(row)])
        if visit.has_known_day:
            return visit.exam if visit.photograph_count + room <= transaction.settings.max_exam_images else None
    return None


def visit_of_the_study(transaction: Transaction, job: Draft) -> Record | None:
    """The visit that holds the PACS's last photograph of this study and patient, if it has room for another."""
    connection, header_patient = transaction.connection, state_of(job).header_patient
    study = sa.select(*records.c["parent_id", "site", "state"]).filter_by(clinic=job.clinic, kind=JOB)
    study = study.where(records.c.study_instance_uid == input_of(job).study_instance_uid)
    for other in connection.execute(study.order_by(records.c.created_at.desc())).all():
        state = state_of(other)
        is_alike = (
            state.from_pacs and not state.moved and (other.site, state.header_patient) == (job.site, header_patient)
        )
        if is_alike and other.parent_id and (exam := get_record(connection, other.parent_id)):
            (visit,) = read_visits(connection, [exam])
            return exam if visit.photograph_count < transaction.settings.max_exam_images else None
    return None


def enrol_at(connection: sa.Connection, clinic: str, site: str | None, patient: Identity | None) -> str | None:
    """The patient's id. An identifier without an issuer has the site's."""
    if patient is None:
        return None
    return enrol(connection, clinic, patient.issued_by(settings_in_force(connection, clinic, site).issuer))


def refuse_overfull(transaction: Transaction, photographs: int) -> None:
    if photographs > (most := transaction.settings.max_exam_images):
        detail = f"An exam holds at most {most} photographs. Delete one of its jobs first."
        raise RefusedError("too_many_files", detail, limit=most)
