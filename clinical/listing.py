"""A visit's rows in the worklist."""

from dataclasses import replace

import sqlalchemy as sa

from clinical.standing import present_round
from clinical.visits import Visit
from store.patients import fold, get_patient
from store.worklist import NO_LEVEL, Listing, findings_text, from_elsewhere, list_exam, place_in_queue


def list_visit(connection: sa.Connection, visit: Visit) -> None:
    """Replace the visit's rows. It must have been read without a key."""
    exam, signed, details, standing = visit.exam, visit.signed, visit.details, visit.standing
    assert exam.taken_at
    patient, triage = get_patient(connection, exam.patient_id), visit.result and visit.result.triage
    readings = {each.stage: each for each in present_round(visit.every_review)}
    first, second = readings.get("first_reading"), readings.get("second_reading")
    warnings = {from_elsewhere(each.code) if each.from_elsewhere else each.code for each in visit.state.cautions}
    listing = Listing(
        exam_id=exam.id,
        masked=False,
        informed=visit.informed,
        clinic=exam.clinic,
        site=exam.site,
        sender=exam.sender,
        created_at=exam.created_at,
        taken_at=exam.taken_at,
        patient_id=exam.patient_id,
        patient_name=details.patient_name,
        birth_date=details.birth_date,
        names=f"{fold(patient.identifier) if patient else ''} {fold(details.patient_name or '')}",
        reference=exam.reference,
        stage=standing.stage,
        level=standing.level or NO_LEVEL,
        triage=triage.level if triage else NO_LEVEL,
        findings=findings_text({*warnings, *(each.code for each in (triage.reasons if triage else ()))}),
        place=_place(visit),
        true_place=_place(visit),
        capture=visit.is_capture,
        photographs=visit.photograph_count,
        retakes=sum(run.verdict == "retake" for run in visit.runs if not run.superseded_by),
        first_reader=first.person_id if first else None,
        first_outcome=first.outcome if first else None,
        second_reader=second.person_id if second else None,
        second_outcome=second.outcome if second else None,
        passer=visit.state.passing.person_id if visit.state.passing else None,
        signed_at=signed.created_at if signed else None,
        outcome=signed.outcome if signed else None,
        reviewer_id=signed.person_id if signed else None,
        reviewer=fold(signed.reviewer) if signed else None,
    )
    rows = [listing]
    if visit.informed:
        masked = replace(visit, masked=True)
        level = masked.standing.level or NO_LEVEL
        rows.append(replace(listing, masked=True, level=level, place=_place(masked), first_outcome=None))
    list_exam(connection, rows)


def _place(visit: Visit) -> float:
    """Its place in the queue. The triage's score counts only if no review gave the level."""
    level, triage = visit.standing.level, visit.result and visit.result.triage
    is_signed_so = any(each.outcome == level for each in visit.reviews)
    return place_in_queue(level or NO_LEVEL, triage.score if triage and not is_signed_so else None)
