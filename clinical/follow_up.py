"""The recall or the referral that follows a signature."""

from collections.abc import Collection
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any

import sqlalchemy as sa
from dateutil.relativedelta import relativedelta
from pydantic import AfterValidator, ConfigDict, Field

from clinical.filing import Day
from clinical.visits import read_visits
from core.pipeline.triage import Outcome
from core.values import Frozen
from store.clinics import ClinicSettings
from store.errors import RefusedError
from store.follow_ups import PENDING, Kind, State, follow_ups, is_overdue, state_for
from store.kinds import EXAM
from store.records import RECORD_COLUMNS, Record
from store.sites import settings_in_force
from store.tables import now, records
from store.transaction import Transaction


def _plausible(day: date) -> date:
    if not 2000 <= day.year < 2200:
        raise ValueError("its year must lie between 2000 and 2199")
    return day


DueOn = Annotated[Day, AfterValidator(_plausible)]


class FollowUp(Frozen):
    """What is to happen after the visit, and whether it has."""

    kind: Kind = Field(description="`routine` makes a recall, and any other outcome a referral.")
    due_on: date
    state: State = Field(description="A later visit that the key may see makes a recall `attended`.")
    outcome: Outcome = Field(description="The outcome that it follows.")
    emergency: bool = Field(description="The patient is to be seen the same day.")
    overdue: bool = Field(description="Its day has passed at the site, and it is open, booked or missed.")
    note: str | None = Field(repr=False)
    updated_at: datetime


class FollowUpChange(Frozen):
    """What is left out stays as it is."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"state": "booked", "note": "Eye clinic, 9 March"}]}
    )

    state: State | None = None
    due_on: DueOn | None = None
    note: str | None = Field(default=None, max_length=2000, repr=False, description="Null clears it.")


def follow_ups_of(connection: sa.Connection, exam_ids: Collection[str], site: str | None) -> dict[str, FollowUp]:
    """As a key of this site, or of none, sees them."""
    state, stored = (
        state_for(site),
        follow_ups.c["exam_id", "kind", "due_on", "outcome", "emergency", "note", "updated_at"],
    )
    found = sa.select(*stored, state.label("state"), is_overdue(state).label("overdue"))
    found = found.where(follow_ups.c.exam_id.in_(list(exam_ids)))
    return {row.exam_id: FollowUp.model_validate(row, from_attributes=True) for row in connection.execute(found)}


def follow_up_of(connection: sa.Connection, exam_id: str, site: str | None = None) -> FollowUp | None:
    return follow_ups_of(connection, [exam_id], site).get(exam_id)


def signed_day(connection: sa.Connection, exam_id: str) -> date | None:
    """The follow-up's day as it was signed, wherever staff have moved it since."""
    day: date | None = connection.scalar(sa.select(follow_ups.c.signed_due_on).filter_by(exam_id=exam_id))
    return day


def plan_follow_up(
    transaction: Transaction, exam: Record, outcome: Outcome, *, emergency: bool = False, due_on: date | None = None
) -> None:
    """Signing the same outcome again keeps the state and the day, unless it has become an emergency."""
    connection = transaction.connection
    settings, earlier = settings_in_force(connection, exam.clinic, exam.site), follow_up_of(connection, exam.id)
    if earlier and earlier.outcome == outcome and (earlier.emergency or not emergency):
        usual = earlier.due_on if earlier.emergency == emergency else _usual_day(exam, outcome, settings)
        _update(
            connection, exam.id, emergency=emergency, signed_due_on=due_on or usual, **_due(due_on or usual, settings)
        )
        return
    usual = _today(settings) if emergency else _usual_day(exam, outcome, settings)
    connection.execute(follow_ups.delete().filter_by(exam_id=exam.id))
    connection.execute(
        follow_ups.insert().values(
            exam_id=exam.id,
            clinic=exam.clinic,
            kind="recall" if outcome == "routine" else "referral",
            outcome=outcome,
            emergency=emergency,
            state="open",
            note=earlier and earlier.note,
            updated_at=now(),
            signed_due_on=due_on or usual,
            **_due(due_on or usual, settings),
        )
    )
    if exam.patient_id:
        close_recalls(transaction, exam.patient_id)


def change_follow_up(transaction: Transaction, exam: Record, change: FollowUpChange, site: str | None) -> FollowUp:
    """`site` is the key's."""
    connection, exam = transaction.connection, transaction.require(exam)
    columns = change.model_dump(include={"note"}, exclude_unset=True)
    if change.state:
        columns |= {"state": change.state, "state_before_return": None} | (
            {} if site else {"returned_elsewhere": False}
        )
    if change.due_on:
        columns |= _due(change.due_on, settings_in_force(connection, exam.clinic, exam.site))
    _update(connection, exam.id, **columns)
    if not (changed := follow_up_of(connection, exam.id, site)):
        raise no_follow_up()
    transaction.audit(f"follow_up_{change.state or 'changed'}", transaction.update(exam.id))
    return changed


def restart_follow_up(transaction: Transaction, exam: Record) -> None:
    """Reopen it after a refiling. These eyes still need it, but what was arranged was for somebody else."""
    _update(
        transaction.connection, exam.id, state="open", state_before_return=None, returned_elsewhere=False, note=None
    )


def redate_recall(transaction: Transaction, before: Record, after: Record) -> None:
    """Move a recall with its photographs' corrected date, unless a person chose its day."""
    connection = transaction.connection
    if not (recall := follow_up_of(connection, after.id)) or recall.kind != "recall":
        return
    settings = settings_in_force(connection, after.clinic, after.site)
    was, usual = (_usual_day(each, "routine", settings) for each in (before, after))
    if signed_day(connection, after.id) == was:
        _update(
            connection,
            after.id,
            signed_due_on=usual,
            **_due(usual if recall.due_on == was else recall.due_on, settings),
        )


def close_recalls(transaction: Transaction, patient_id: str) -> None:
    """A recall is attended for as long as its patient has a later visit, with photographs and a known day."""
    connection = transaction.connection
    theirs = (records.c.patient_id == patient_id) & (records.c.kind + "" == EXAM)
    of_exams = sa.select(follow_ups, *records.c["taken_at", "site"]).join(records)
    if not (recalls := connection.execute(of_exams.where(theirs, follow_ups.c.kind == "recall")).all()):
        return
    later = sa.select(*RECORD_COLUMNS).where(theirs, records.c.taken_at > min(each.taken_at for each in recalls))
    visits = read_visits(connection, [Record.of(row) for row in connection.execute(later)])
    returns = [visit.exam for visit in visits if visit.runs and visit.has_known_day]
    for recall in recalls:
        returned_to = {exam.site for exam in returns if exam.taken_at > recall.taken_at}
        if recall.site in returned_to and recall.state in PENDING:
            _update(connection, recall.exam_id, state="attended", state_before_return=recall.state)
        elif recall.site not in returned_to and recall.state_before_return:
            _update(connection, recall.exam_id, state=recall.state_before_return, state_before_return=None)
        if recall.returned_elsewhere != (elsewhere := bool(returned_to - {recall.site})):
            # This leaves `updated_at`, which the site sees.
            connection.execute(
                follow_ups.update().filter_by(exam_id=recall.exam_id).values(returned_elsewhere=elsewhere)
            )


def no_follow_up() -> RefusedError:
    return RefusedError("no_follow_up", "The exam has no follow-up. It gets one when it is signed.")


def _usual_day(exam: Record, outcome: Outcome, settings: ClinicSettings) -> date:
    """A recall counts from the photographs, and a referral from the decision."""
    if outcome == "routine":
        taken_on = (exam.taken_at or exam.created_at).astimezone(settings.zone).date()
        recall_on: date = taken_on + relativedelta(months=settings.recall_months)
        return recall_on
    days = {"urgent": settings.urgent_days, "refer": settings.refer_days, "ungradable": settings.ungradable_days}
    return _today(settings) + timedelta(days=days[outcome])


def _today(settings: ClinicSettings) -> date:
    return now().astimezone(settings.zone).date()


def _due(day: date, settings: ClinicSettings) -> dict[str, Any]:
    return {"due_on": day, "overdue_at": datetime.combine(day + timedelta(days=1), time.min, settings.zone)}


def _update(connection: sa.Connection, exam_id: str, **columns: Any) -> None:
    connection.execute(follow_ups.update().filter_by(exam_id=exam_id).values(updated_at=now(), **columns))
