"""Trying again when a clinic's system fails, as deliveries and imports do."""

import logging
import random
from datetime import datetime, timedelta

from core.values import Frozen
from store.records import Urgency
from store.tables import now
from worker.remote.outbound import RemoteError
from worker.steps import Outcome

log = logging.getLogger(__name__)

_FIRST_DELAY_S, _GROWTH, _LONGEST_DELAY_S = 2, 1.5, 1800
_LONGEST_RETRY_AFTER_S = 6 * 3600


class Attempts(Frozen):
    """How the trying has gone. It is a record's `state`."""

    count: int = 0
    since: datetime | None = None
    last_error: dict[str, str] | None = None
    rejections: int = 0
    """How often the system was up, and said no."""

    def failed(self, error: RemoteError, patience: timedelta) -> Outcome:
        """Wait and try again, unless that has gone on for too long."""
        last_error = {"code": error.code, "detail": error.detail}
        counts = {"count": self.count + 1, "rejections": self.rejections + error.is_rejection}
        attempts = self.model_copy(update={**counts, "since": self.since or now(), "last_error": last_error})
        state = attempts.model_dump(mode="json")
        log.warning("A clinic's system failed a request", extra={"code": error.code, "http_status": error.status})
        if self.since and now() - self.since > patience:
            return Outcome(status="failed", columns={"state": state, "error": last_error})
        # Retries queue behind first attempts, so that one dead address cannot hold up other clinics.
        columns = {"state": state, "urgency": Urgency.BATCH.value}
        return Outcome(status="running", again_in_s=delay_after(attempts.count, error), columns=columns)


def delay_after(failures: int, error: RemoteError) -> float:
    """Seconds to the next attempt. Jitter keeps a backlog from arriving all at once."""
    delay = min(_FIRST_DELAY_S * _GROWTH ** min(failures - 1, 50), _LONGEST_DELAY_S) * random.uniform(0.8, 1)
    return max(delay, min(error.retry_after_s, _LONGEST_RETRY_AFTER_S))
