"""Accepting a request to fetch a study from the clinic's PACS."""

from typing import Self

import sqlalchemy as sa
from pydantic import ConfigDict, Field

from clinical.fields import Priority, Reference, Site
from core.imaging.photograph import UID_PATTERN
from core.values import Frozen
from store.kinds import PACS_IMPORT
from store.records import RECORD_COLUMNS, Draft, Record, get_record
from store.tables import records
from store.transaction import Transaction


class ImportFields(Frozen):
    """Which study to fetch. The PACS is always the one that the operator set for the clinic or the site."""

    model_config = ConfigDict(extra="forbid")

    study_instance_uid: str = Field(max_length=64, pattern=f"^{UID_PATTERN}$", examples=["2.25.1234567890"])
    reference: Reference | None = None
    priority: Priority = Field(default="batch", description="The priority of its jobs.")
    site: Site | None = None


class Unread(Frozen):
    """A photograph that got no job."""

    sop_instance_uid: str | None
    code: str
    detail: str


class ImportResult(Frozen):
    """What has been fetched. The jobs may still be running: wait for the exam."""

    exam_id: str | None = None
    jobs: tuple[str, ...] = Field(
        default=(), description="The ids of the study's jobs, including those that existed before."
    )
    unread: tuple[Unread, ...] = ()
    other_instances: int = Field(default=0, description="How many are not photographs, or are this service's results.")

    def including(self, pulled: list[Record] | Unread) -> Self:
        """With one more instance: its jobs, or why it has none, or nothing if it is no photograph."""
        if isinstance(pulled, Unread):
            return self.model_copy(update={"unread": (*self.unread, pulled)})
        if not pulled:
            return self.model_copy(update={"other_instances": self.other_instances + 1})
        jobs = tuple(dict.fromkeys([*self.jobs, *(job.id for job in pulled)]))
        return self.model_copy(update={"exam_id": pulled[0].parent_id, "jobs": jobs})


def draft_import(clinic: str, fields: ImportFields) -> Draft:
    draft = Draft(kind=PACS_IMPORT, clinic=clinic, site=fields.site, input=fields, lane="transfer")
    return draft.with_columns(study_instance_uid=fields.study_instance_uid)


def imports_of(connection: sa.Connection, clinic: str, study_instance_uid: str) -> list[Record]:
    query = sa.select(*RECORD_COLUMNS).where(records.c.study_instance_uid == study_instance_uid)
    return [Record.of(row) for row in connection.execute(query.filter_by(clinic=clinic, kind=PACS_IMPORT))]


def erase_imports(transaction: Transaction, erased_job: Record) -> None:
    """An import's reference may name the patient, so it goes with the visit. One that has yet to fetch it stays."""
    study, exam_id = erased_job.study_instance_uid, erased_job.parent_id
    if study and not (exam_id and get_record(transaction.connection, exam_id)):
        for each in imports_of(transaction.connection, erased_job.clinic, study):
            has_fetched = each.ended or erased_job.id in ImportResult.model_validate(each.result or {}).jobs
            if has_fetched and each.site == erased_job.site:
                transaction.delete(each.id)
