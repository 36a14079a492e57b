"""A patient as clients see one."""

from collections.abc import Sequence
from datetime import datetime
from typing import Self

import sqlalchemy as sa
from pydantic import Field

from core.values import Frozen
from store import patients
from store.keys import Key


class Patient(Frozen):
    id: str = Field(description="Opaque. Records show it as their `patient_id`.")
    patient: str = Field(description="The clinic's own identifier.")
    issuer: str | None
    patient_name: str | None = Field(description="From the latest visit that has one.")
    created_at: datetime

    @classmethod
    def all_of(
        cls, connection: sa.Connection, found: Sequence[patients.Patient], key: Key, **more: object
    ) -> list[Self]:
        ids = [each.id for each in found]
        names = patients.names_of(connection, ids, key.site) if ids else {}
        # The day of enrolment may be that of a visit to another site.
        filed = patients.first_filed(connection, ids, key.site) if ids and key.site else {}
        return [
            cls(
                id=each.id,
                patient=each.identifier,
                issuer=each.issuer or None,
                patient_name=names.get(each.id),
                created_at=filed.get(each.id, each.created_at),
                **more,
            )
            for each in found
        ]
