"""Filing a report, or its withdrawal, in the record system or the PACS."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import sqlalchemy as sa

from clinical.deliveries import DeliveryInput
from clinical.reporting import Sent
from clinical.runs import clinical_jobs, has_dicom_results
from core.exports.report.artifacts import FHIR, HL7, PDF, for_record
from core.exports.report.visit import Visit, Withdrawal
from store import leases
from store.clinics import ClinicSettings
from store.errors import RefusedError
from store.filings import Filed, add_filing, find_filings
from store.records import Record
from store.store import Store
from worker.remote import mllp
from worker.remote.dicomweb import Pacs
from worker.remote.fhir import FhirServer
from worker.reports import open_issued


def address_of(settings: ClinicSettings, given: DeliveryInput) -> str:
    if given.target == "pacs":
        return Pacs.of(settings).url
    if not settings.record_url:
        raise RefusedError("not_configured", "The clinic no longer has a record system.")
    return settings.record_url


def file_report(store: Store, settings: ClinicSettings, delivery: Record, given: DeliveryInput) -> bool:
    """False if it is no longer to go."""
    with open_issued(store, given) as visit:
        if visit is None:
            return False
        if given.target == "pacs":
            with store.read() as connection:
                studies, replaced = _studies_of(connection, visit), _headers_before(connection, delivery, visit.exam_id)
            if not studies:
                return False
            documents, headers = _documents(delivery, visit, studies, replaced)
            send: Callable[[], None] = partial(Pacs.of(settings).store, documents)
        else:
            send, headers = _for_record_system(settings, visit), {}
    filed = Filed(
        delivery_id=delivery.id,
        holder_id=visit.exam_id,
        exam_id=visit.exam_id,
        patient_id=given.patient_id,
        target="pacs" if given.target == "pacs" else "record",
        address=address_of(settings, given),
        report=visit.status,
        issued_at=delivery.created_at,
        content=Sent(filing=visit.filing, headers=headers).model_dump(mode="json"),
    )
    with store.database.write() as connection:
        # A refiling either has canceled this delivery by now, or will find the filing and withdraw it.
        if not leases.still_holds(connection, delivery):
            return False
        add_filing(connection, filed)
    send()
    return True


def file_withdrawal(store: Store, settings: ClinicSettings, delivery: Record, given: DeliveryInput) -> None:
    with store.read() as connection:
        sent = _sent(find_filings(connection, holder_id=delivery.id))
    filing = sent[-1].filing
    house = replace(
        filing.house, receiving_application=settings.record_application, receiving_facility=settings.record_facility
    )
    withdrawal = Withdrawal(filing.model_copy(update={"house": house}), delivery.created_at)
    if given.target == "record":
        return _for_record_system(settings, withdrawal)()
    # highdicom takes a while to load.
    from core.exports.dicom.document import Issue, encapsulate_notice

    issue = Issue(delivery.id, delivery.created_at, "withdrawn", None, for_record(PDF, withdrawal))
    return Pacs.of(settings).store([encapsulate_notice(issue, header) for header in _latest_headers(sent).values()])


def _for_record_system(settings: ClinicSettings, report: Visit | Withdrawal) -> Callable[[], None]:
    """What sends it."""
    url = str(settings.record_url)
    if isinstance(report, Visit) and not report.subject.identifier:
        raise RefusedError("no_patient", "The exam has no patient under whom its report could be filed.")
    if mllp.is_mllp(url):
        return partial(mllp.send_message, url, for_record(HL7, report), settings.record_authority)
    server = FhirServer(url, settings.record_authorization, settings.record_oauth, settings.record_authority)
    return partial(server.transact, for_record(FHIR, report))


def _documents(
    delivery: Record, visit: Visit, studies: dict[str, list[str]], replaced: dict[str, str]
) -> tuple[list[bytes], dict[str, str]]:
    """The report as an object of each study, and by study those objects' headers."""
    # highdicom takes a while to load.
    from core.exports.dicom.document import Issue, encapsulate, header_of

    review = visit.signature or visit.unconfirmed
    outcome = review.outcome if review else None
    issue = Issue(delivery.id, delivery.created_at, visit.status, outcome, for_record(PDF, visit))
    documents = {
        study: encapsulate(issue, [visit.photographs[job_id] for job_id in job_ids], replaced.get(study))
        for study, job_ids in studies.items()
    }
    return list(documents.values()), {study: header_of(document) for study, document in documents.items()}


def _studies_of(connection: sa.Connection, visit: Visit) -> dict[str, list[str]]:
    """The ids of the visit's jobs in each study that is to have its report."""
    studies = defaultdict(list)
    for job in clinical_jobs(connection, visit.exam_id):
        if has_dicom_results(job) and job.id in visit.photographs:
            studies[job.input["study_instance_uid"]].append(job.id)
    return studies


def _headers_before(connection: sa.Connection, delivery: Record, exam_id: str) -> dict[str, str]:
    filed = find_filings(connection, holder_id=exam_id, target="pacs")
    return _latest_headers(_sent([each for each in filed if each.issued_at < delivery.created_at]))


def _sent(filed: list[Filed]) -> list[Sent]:
    return [Sent.model_validate(each.content) for each in filed if each.content]


def _latest_headers(sent: list[Sent]) -> dict[str, str]:
    return {study: header for each in sent for study, header in each.headers.items()}
