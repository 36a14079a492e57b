"""A search's exams as the rows of a spreadsheet."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache, partial
from itertools import islice

from clinical.filing import DETAILS
from core.exports.table import Row, csv_lines
from service.http.access import Caller
from service.views.exams import Exam
from store.clinics import ClinicSettings
from store.patients import Patient, get_patients
from store.records import get_records
from store.sites import settings_in_force

MAX_ROWS = 100_000

_BATCH = 100
_COLUMNS = (
    *("patient", "issuer", *DETAILS, "reference", "site", "taken_at"),
    *("stage", "level", "report", "outcome", "reviewer", "signed_at"),
    *("follow_up", "due_on", "follow_up_state", "overdue", "follow_up_note", "warnings", "exam_id"),
)


def exams_as_csv(caller: Caller, exam_ids: Sequence[str]) -> Iterator[bytes]:
    """As the caller may see them, a batch at a time. Each is noted in the audit trail as it goes out."""
    lines = csv_lines(_COLUMNS, _rows(caller, exam_ids))
    while batch := b"".join(islice(lines, _BATCH)):
        yield batch


def _rows(caller: Caller, exam_ids: Sequence[str]) -> Iterator[Row]:
    for start in range(0, len(exam_ids), _BATCH):
        with caller.store.read() as connection:
            records = get_records(connection, exam_ids[start : start + _BATCH])
            patients = get_patients(connection, [each.patient_id for each in records if each.patient_id])
            settings_of = cache(partial(settings_in_force, connection, caller.clinic))
            rows = [
                _row(exam, patients.get(exam.patient_id or ""), settings_of(exam.site))
                for exam in Exam.present_all(connection, records, caller.key)
            ]
        for record in records:
            caller.note(record)
        yield from rows


def _row(exam: Exam, patient: Patient | None, settings: ClinicSettings) -> Row:
    def local(moment: datetime) -> str:
        """Spreadsheets read no time zones."""
        return f"{moment.astimezone(settings.zone):%Y-%m-%d %H:%M}"

    row = exam.model_dump(include={*DETAILS, "site"}) | exam.standing.model_dump()
    row |= {"exam_id": exam.id, "reference": exam.input.reference, "taken_at": local(exam.taken_at)}
    row["warnings"] = " ".join(each.code for each in exam.warnings)
    if patient:
        row |= {"patient": patient.identifier, "issuer": patient.issuer}
    if exam.standing.stage == "signed" and (review := exam.review):
        row |= {"outcome": review.outcome, "reviewer": review.reviewer, "signed_at": local(review.created_at)}
    if follow_up := exam.follow_up:
        row |= {"follow_up": follow_up.kind, "due_on": follow_up.due_on, "follow_up_state": follow_up.state}
        row |= {"overdue": follow_up.overdue, "follow_up_note": follow_up.note}
    return row
