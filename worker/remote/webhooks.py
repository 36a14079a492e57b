"""Events for a clinic's webhook, signed as Standard Webhooks says."""

import json
import logging
from collections.abc import Mapping

from standardwebhooks import Webhook

from clinical.deliveries import EventType
from store.clinics import ClinicSettings, clinic_settings, update_clinic
from store.errors import RefusedError
from store.records import Record
from store.store import Store
from store.tables import now
from worker.remote.outbound import exchange, require_success

log = logging.getLogger(__name__)

_GONE = 410


def send_event(
    store: Store, settings: ClinicSettings, delivery: Record, event: EventType, ids: Mapping[str, str | None]
) -> None:
    """The body and the id are the same on every attempt; the timestamp and the signature are new."""
    if not (settings.webhook_url and settings.webhook_secret):
        raise RefusedError("not_configured", "The clinic no longer has a webhook.")
    body = json.dumps({"type": event, "timestamp": delivery.created_at.isoformat(), "data": ids})
    sent_at = now()
    headers = {
        "Content-Type": "application/json",
        "webhook-id": delivery.id,
        "webhook-timestamp": str(int(sent_at.timestamp())),
        "webhook-signature": Webhook(settings.webhook_secret).sign(delivery.id, sent_at, body),
    }
    with exchange("POST", settings.webhook_url, content=body, headers=headers) as response:
        if response.status_code != _GONE:
            return require_success(response)
    with store.database.write() as connection:
        if clinic_settings(connection, delivery.clinic).webhook_url == settings.webhook_url:
            update_clinic(connection, delivery.clinic, webhook_url=None)
    log.warning("A webhook answered 410 and has been switched off")
    raise RefusedError("webhook_gone", "The webhook answered 410 (Gone), so it has been switched off.")
