"""All that is held on a patient, as the files of one ZIP."""

import json
import mimetypes
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import sqlalchemy as sa
from pydantic_core import to_json

from clinical.jobs import UPLOAD, input_of, state_of
from clinical.reporting import reports_sent
from clinical.scope import audience_of
from clinical.visits import read_visits
from core.exports.report.artifacts import FHIR, LETTER, PDF, draw_report
from core.exports.table import csv_lines
from core.imaging.encoding import png_bytes
from core.imaging.formats.signatures import DICOM
from service.http.access import Caller
from service.views.exams import Exam
from service.views.jobs import Job
from store.audit import read_entries
from store.errors import RefusedError
from store.kinds import COMPARISON, EXAM, JOB
from store.patients import Patient
from store.records import Record, children_of_each, get_records
from store.tables import records
from worker.kinds.jobs import open_source
from worker.reports import open_report

File = tuple[str, Iterable[bytes | memoryview]]

_CHUNK_BYTES = 1 << 20
_TRAIL = ("at", "name", "actor", "action", "record_id", "site")
_GUIDE = """This is all that the clinic's retinal screening service holds on one patient.

patient.json        the patient's identifier, and the other systems to which reports were sent
access.csv          who has read or changed these records, and when
visits/             a folder for each visit, named for its day:
  letter.pdf        the result in everyday words, once a grader has signed it
  report.pdf        the report for a doctor; report.fhir.json is the same for a record system
  visit.json        every grader's decision, the follow-up, and the software's summary
  photographs/      each photograph, and as JSON what the software measured in it
photographs/        those that are in no visit
comparisons/        comparisons of two of these photographs
"""


def files_on(caller: Caller, patient: Patient) -> Generator[File, None, None]:
    """Each is made only when it is read. Their names hold no identifier."""
    caller.shared.audit.flush()
    with caller.store.read() as connection:
        ids = connection.scalars(sa.select(records.c.id).filter_by(patient_id=patient.id).order_by(records.c.taken_at))
        theirs, sent = get_records(connection, ids.all()), reports_sent(connection, patient.id)
        exams = [each for each in theirs if each.kind == EXAM]
        masked = {visit.id for visit in read_visits(connection, exams, caller.key) if visit.masked}
        signer = audience_of(caller.key).signer
        trail = list(read_entries(connection, clinic=patient.clinic, patient_ids=[patient.id], signer=signer))
    # A report that went out early would give an urgent first reading away.
    sent = [each for each in sent if each.exam_id not in masked]
    # A job whose header has been corrected may show somebody else. Its photograph lives on in the new header's job.
    jobs = [each for each in theirs if each.kind == JOB and not state_of(each).withdrawn]
    folders = {exam.id: f"visits/{exam.taken_at:%Y-%m-%d}-{exam.id}/" for exam in exams}
    named = {"id": patient.id, "patient": patient.identifier, "issuer": patient.issuer or None}
    yield "README.txt", [_GUIDE.encode()]
    yield "patient.json", _json(named | {"clinic": patient.clinic, "reports_sent": sent})
    yield "access.csv", csv_lines(_TRAIL, ({name: getattr(each, name) for name in _TRAIL} for each in trail))
    for exam in exams:
        yield from ((folders[exam.id] + name, content) for name, content in _of_visit(caller, exam))
    for name, content, job in _of_photographs(caller, jobs):
        yield f"{folders.get(job.parent_id or '', '')}photographs/{name}", content
    yield from _comparisons(caller, [job.id for job in jobs])


def _of_visit(caller: Caller, exam: Record) -> Iterator[File]:
    with caller.store.read() as connection:
        (shown,) = Exam.present_all(connection, [exam], caller.key)
    # What was written before a refiling was written for somebody else.
    reviews = [each for each in shown.reviews if not each.other_patient]
    own = shown.model_copy(update={"reviews": reviews, "review": shown.review if shown.review in reviews else None})
    yield "visit.json", _json(own)
    # One that is still being analysed has no report.
    with suppress(RefusedError), open_report(caller.store, exam, caller.key) as visit:
        for name in (PDF, FHIR, *([LETTER] if visit.signature else [])):
            yield name, draw_report(name, visit).chunks


def _of_photographs(caller: Caller, jobs: list[Record]) -> Iterator[tuple[str, Iterable[bytes | memoryview], Record]]:
    written = set()
    for job in jobs:
        with caller.store.read() as connection:
            (shown,) = Job.render_all(connection, [job], caller.key)
        yield f"{job.id}.json", _json(json.loads(shown)), job
        if job.photograph_id not in written:
            written.add(job.photograph_id)
            yield from ((job.id + suffix, content, job) for suffix, content in _picture(caller, job))


def _picture(caller: Caller, job: Record) -> Iterator[File]:
    """The upload as it came, unless its header describes somebody else: then only its pixels."""
    media_type = input_of(job).media_type
    if media_type == DICOM and state_of(job).refiled:
        with suppress(RefusedError), open_source(caller.store, job) as source:
            yield ".png", [png_bytes(source.pixels(None))]
        return
    with (
        caller.store.scratch() as scratch,
        caller.store.storage.local_path(job.files[UPLOAD], scratch).open("rb") as file,
    ):
        suffix = ".dcm" if media_type == DICOM else mimetypes.guess_extension(media_type) or ""
        yield suffix, iter(partial(file.read, _CHUNK_BYTES), b"")


def _comparisons(caller: Caller, job_ids: list[str]) -> Iterator[File]:
    with caller.store.read() as connection:
        found = [each for made in children_of_each(connection, job_ids, COMPARISON).values() for each in made]
    for each in found:
        if each.second_parent_id in job_ids and each.result:
            yield f"comparisons/{each.id}.json", _json({"input": each.input, "result": each.result})


def _json(value: Any) -> list[bytes]:
    return [to_json(value, indent=1)]
