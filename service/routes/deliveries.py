"""The routes that show and repeat deliveries."""

from datetime import datetime
from typing import Self

import sqlalchemy as sa
from fastapi import Response
from pydantic import Field

from clinical.deliveries import EventType, Target
from core.exports.report.visit import Status
from service.http.access import Authenticated
from service.http.envelope import Envelope, Failure, Id, Resource, json_response
from store.kinds import DELIVERY
from store.records import Record, children_of
from worker.kinds.attempts import Attempts
from worker.kinds.deliveries import give_up, try_again


class Retried(Envelope):
    """Work with another system, which stays `running` while it is tried again."""

    last_error: Failure | None = Field(description="Why the latest attempt failed.")
    next_attempt_at: datetime | None

    @classmethod
    def present(cls, connection: sa.Connection, record: Record) -> Self:
        attempts = Attempts.model_validate(record.state)
        return cls.of(
            record,
            **{name: value for name, value in record.input.items() if name in cls.model_fields},
            attempts=attempts.count,
            last_error=attempts.last_error,
            next_attempt_at=None if record.worker else record.due_at,
        )


class Delivery(Retried):
    """One sending of results to the PACS, of a report to the PACS or the record system, or of an event."""

    target: Target
    event: EventType | None = Field(description="The event that is sent to the webhook.")
    job_id: str | None
    exam_id: str | None
    report: Status | None = Field(default=None, description="Set if a report, or its withdrawal, is what is sent.")
    review_id: str | None = Field(default=None, description="The review whose report it is.")
    attempts: int


def deliveries_of(connection: sa.Connection, record_id: str) -> list[Delivery]:
    return [Delivery.present(connection, each) for each in children_of(connection, record_id, DELIVERY)]


deliveries = Resource(DELIVERY, "/v1/deliveries", Delivery)
router = deliveries.router
deliveries.add_list()
deliveries.add_get()
deliveries.add_cancel(give_up)


@router.post("/{id}/retry", response_model=Delivery)
def retry_delivery(caller: Authenticated, delivery_id: Id) -> Response:
    """Send it now, whether it is waiting, has failed or has arrived, unless a later report has replaced it."""
    with caller.store.transaction() as transaction:
        delivery = try_again(transaction, caller.require(transaction.connection, DELIVERY, delivery_id))
        return json_response(Delivery.render(transaction.connection, delivery))
