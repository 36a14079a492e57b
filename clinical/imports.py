"""Accepting a request to fetch a study from the clinic's PACS."""

import sqlalchemy as sa
from pydantic import ConfigDict, Field

from clinical.fields import Priority, Reference
from core.imaging.photograph import UID_PATTERN
from core.values import Frozen
from store.kinds import PACS_IMPORT
from store.records import RECORD_COLUMNS, Draft, Record
from store.tables import records


class ImportFields(Frozen):
    """Which study to fetch. The PACS is always the one that the operator set for the clinic."""

    model_config = ConfigDict(extra="forbid")

    study_instance_uid: str = Field(max_length=64, pattern=f"^{UID_PATTERN}$", examples=["2.25.1234567890"])
    reference: Reference | None = None
    priority: Priority = Field(default="batch", description="The priority of its jobs.")


def draft_import(clinic: str, fields: ImportFields) -> Draft:
    draft = Draft(kind=PACS_IMPORT, clinic=clinic, input=fields, lane="transfer")
    return draft.with_columns(study_instance_uid=fields.study_instance_uid)


def imports_of(connection: sa.Connection, clinic: str, study_instance_uid: str) -> list[Record]:
    query = sa.select(*RECORD_COLUMNS).where(records.c.study_instance_uid == study_instance_uid)
    return [Record.of(row) for row in connection.execute(query.filter_by(clinic=clinic, kind=PACS_IMPORT))]
