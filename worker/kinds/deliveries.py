"""Deliveries: results and signed reports sent to a clinic's PACS, and events to its webhook.

Each is recorded in the transaction that causes it, so none is lost to a crash, and is tried until it arrives.
"""

from collections import defaultdict
from datetime import timedelta

import sqlalchemy as sa

from clinical.deliveries import DeliveryInput
from clinical.runs import clinical_jobs, has_dicom_results, may_go_to_pacs
from clinical.visits import read_visit
from core.exports.catalogue import artifacts_of
from core.exports.dicom.artifacts import DICOM_ARTIFACTS
from core.exports.report.artifacts import dicom_documents
from store.clinics import ClinicSettings, clinic_settings
from store.errors import RefusedError
from store.kinds import EXAM, JOB
from store.records import Record, require_record
from store.store import Store
from store.transaction import Transaction
from worker.kinds.attempts import Attempts
from worker.kinds.jobs import open_source
from worker.remote.dicomweb import Pacs
from worker.remote.outbound import RemoteError, require_listening
from worker.remote.webhooks import send_event
from worker.reports import open_visit
from worker.steps import Outcome

_PATIENCE = timedelta(days=7)


def deliver(store: Store, delivery: Record) -> Outcome:
    """One attempt, to the address that the clinic has now."""
    given, attempts = DeliveryInput.model_validate(delivery.input), Attempts.model_validate(delivery.state)
    with store.read() as connection:
        settings = clinic_settings(connection, delivery.clinic)
        if given.review_id:
            signed = read_visit(
                connection, require_record(connection, delivery.clinic, EXAM, str(given.exam_id))
            ).signed
            if signed is None or signed.id != given.review_id:
                return Outcome(status="canceled")
    try:
        if given.event:
            send_event(store, settings, delivery, given.event, given.model_dump(include={"job_id", "exam_id"}))
        else:
            _send_to_pacs(store, settings, delivery, given.review_id)
    except RemoteError as error:
        return attempts.failed(error, _PATIENCE)
    return Outcome(columns={"state": Attempts(count=attempts.count + 1).model_dump(mode="json")})


def try_again(transaction: Transaction, delivery: Record) -> Record:
    """Send it now, whatever became of it, with its patience renewed."""
    state = Attempts.model_validate(delivery.state).model_copy(update={"since": None}).model_dump(mode="json")
    return transaction.schedule(delivery.id, state=state, crashes=0, interruptions=0)


def _studies_of(connection: sa.Connection, exam_id: str) -> dict[str, list[str]]:
    """The ids of the exam's jobs in each study that is to have its report."""
    studies = defaultdict(list)
    for job in clinical_jobs(connection, exam_id):
        if has_dicom_results(job) and not job.superseded_by:
            studies[job.input["study_instance_uid"]].append(job.id)
    return studies


def _send_to_pacs(store: Store, settings: ClinicSettings, delivery: Record, review_id: str | None) -> None:
    pacs = Pacs.of(settings)
    if delivery.state.get("last_error"):
        # Drawing takes about a second, which a long outage would cost thousands of times.
        require_listening(pacs.url)
    pacs.store(_signed_report(store, delivery, review_id) if review_id else _results(store, delivery))


def _results(store: Store, delivery: Record) -> list[bytes]:
    with store.read() as connection:
        job = require_record(connection, delivery.clinic, JOB, str(delivery.parent_id))
    if not may_go_to_pacs(job):
        raise RefusedError("superseded", "The photograph's DICOM header or patient has been corrected since.")
    with open_source(store, job) as source:
        offered = artifacts_of(source.result)
        return [b"".join(offered[name](source, None).chunks) for name in DICOM_ARTIFACTS if name in offered]


def _signed_report(store: Store, delivery: Record, review_id: str) -> list[bytes]:
    with store.read() as connection:
        exam = require_record(connection, delivery.clinic, EXAM, str(delivery.parent_id))
        studies = _studies_of(connection, exam.id)
    with open_visit(store, exam) as visit:
        if visit.signature is None or visit.signature.review_id != review_id:
            raise RefusedError("superseded", "The exam has changed or been signed again since.")
        return dicom_documents(visit, visit.signature, studies.values())
