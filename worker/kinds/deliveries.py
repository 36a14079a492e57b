"""Deliveries: results for a PACS, reports for a PACS or a record system, and events for a webhook.

Each is tried until it arrives. A visit's reports reach each system in the order in which they were issued.
"""

from datetime import timedelta

from clinical.deliveries import DeliveryInput, input_of
from clinical.reporting import forget_undelivered, is_replaced, note_arrival, report_deliveries
from clinical.runs import may_go_to_pacs
from core.exports.catalogue import artifacts_of
from core.exports.dicom.artifacts import DICOM_ARTIFACTS
from store.clinics import ClinicSettings
from store.errors import RefusedError
from store.kinds import JOB
from store.records import Record, get_records, require_record
from store.sites import settings_in_force
from store.store import Store
from store.transaction import Transaction
from worker.filing import address_of, file_report, file_withdrawal
from worker.kinds.attempts import Attempts
from worker.kinds.jobs import open_source
from worker.remote.dicomweb import Pacs
from worker.remote.outbound import RemoteError, require_listening
from worker.remote.webhooks import send_event
from worker.steps import Outcome

_PATIENCE = timedelta(days=7)
# The amendment that waits behind a refused report may be the very thing that mends it.
_PATIENCE_IF_REPLACED = timedelta(hours=1)
_REJECTIONS_TO_GIVE_WAY = 3
# The one before wakes it on arriving. This is for one that is canceled, erased or rejected instead.
_LOOK_AGAIN_S = 20


def deliver(store: Store, delivery: Record) -> Outcome:
    """One attempt, to the address that the clinic or the site has now."""
    given, attempts = input_of(delivery), Attempts.model_validate(delivery.state)
    with store.read() as connection:
        settings = settings_in_force(connection, delivery.clinic, delivery.site)
        if any(_holds_up(each, given) for each in get_records(connection, given.follows)):
            return Outcome(status="running", again_in_s=_LOOK_AGAIN_S)
        replaced = is_replaced(connection, delivery)
    try:
        if not _send(store, settings, delivery, given):
            return Outcome(status="canceled")
    except RemoteError as error:
        return attempts.failed(error, _PATIENCE_IF_REPLACED if replaced and error.code == "refused" else _PATIENCE)
    except RefusedError as error:
        if error.code != "not_ready":
            raise
        return Outcome(status="running", again_in_s=1)
    return Outcome(columns={"state": Attempts(count=attempts.count + 1).model_dump(mode="json")})


def saved(transaction: Transaction, delivery: Record, outcome: Outcome) -> None:
    given = input_of(delivery)
    if (error := outcome.columns.get("error")) and error["code"] == "worker_crashed":
        # A delivery that waits on a slow system is often the one in hand when workers are killed.
        again = Attempts.model_validate(delivery.state).failed(RemoteError(**error), _PATIENCE)
        if again.status == "running":
            transaction.schedule(delivery.id, again.again_in_s, crashes=0, interruptions=0, **again.columns)
            return
    if not (given.report and given.exam_id) or outcome.status == "running":
        return
    if outcome.status == "succeeded":
        note_arrival(transaction, delivery)
    forget_undelivered(transaction.connection, given.patient_id)
    for other in report_deliveries(transaction.connection, given.exam_id, given.target):
        if delivery.id in input_of(other).follows and not other.ended:
            transaction.schedule(other.id)


def give_up(transaction: Transaction, delivery: Record) -> None:
    transaction.cancel(delivery.id)
    forget_undelivered(transaction.connection, input_of(delivery).patient_id)


def try_again(transaction: Transaction, delivery: Record) -> Record:
    """Send it now, with its patience renewed."""
    delivery = transaction.require(delivery)
    if delivery.ended and is_replaced(transaction.connection, delivery):
        raise RefusedError("superseded", "A later report, or a withdrawal, has taken this one's place.")
    if delivery.status == "succeeded" and input_of(delivery).report == "withdrawn":
        raise RefusedError("conflict", "The withdrawal has arrived, and the patient's details for it have been erased.")
    state = Attempts.model_validate(delivery.state).model_copy(update={"since": None}).model_dump(mode="json")
    return transaction.schedule(delivery.id, state=state, crashes=0, interruptions=0)


def _holds_up(earlier: Record, given: DeliveryInput) -> bool:
    """A system that does not know a mistyped patient rejects the withdrawal too. The right patient's report goes on."""
    is_rejected = Attempts.model_validate(earlier.state).rejections >= _REJECTIONS_TO_GIVE_WAY
    return not earlier.ended and not (is_rejected and input_of(earlier).patient_id != given.patient_id)


def _send(store: Store, settings: ClinicSettings, delivery: Record, given: DeliveryInput) -> bool:
    """False if it is no longer to go."""
    if given.event:
        send_event(store, settings, delivery, given.event, given.model_dump(include={"job_id", "exam_id"}))
        return True
    address = address_of(settings, given)
    if delivery.state.get("last_error") and given.target == "pacs":
        # Drawing takes about a second, which a long outage would cost thousands of times.
        require_listening(address)
    if given.report == "withdrawn":
        file_withdrawal(store, settings, delivery, given)
    elif given.report:
        return file_report(store, settings, delivery, given)
    else:
        Pacs.of(settings).store(_results(store, delivery))
    return True


def _results(store: Store, delivery: Record) -> list[bytes]:
    with store.read() as connection:
        job = require_record(connection, delivery.clinic, JOB, str(delivery.parent_id))
    if not may_go_to_pacs(job):
        raise RefusedError("superseded", "The photograph's DICOM header or patient has been corrected since.")
    with open_source(store, job) as source:
        offered = artifacts_of(source.result)
        return [b"".join(offered[name](source, None).chunks) for name in DICOM_ARTIFACTS if name in offered]
