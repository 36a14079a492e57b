"""An exam's history: the comparison of each eye with that eye's last accepted visit."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa
from pydantic import Field

from clinical.comparisons import Pair
from core.screening.comparison.result import ComparisonResult
from core.values import Eye, Frozen
from store.kinds import COMPARISON
from store.records import Status
from store.tables import records

_later, _comparison, _earlier, _visit = (records.alias() for _ in range(4))
_HISTORY = (
    sa.select(
        *_comparison.c["id", "status", "input", "result"], _visit.c.id.label("visit_id"), *_visit.c["taken_at", "site"]
    )
    .join_from(_later, _comparison, _comparison.c.second_parent_id == _later.c.id)
    .join(_earlier, _earlier.c.id == _comparison.c.parent_id)
    .join(_visit, _visit.c.id == _earlier.c.parent_id)
    .where(_later.c.parent_id.in_(sa.bindparam("ids", expanding=True)), _comparison.c.kind + "" == COMPARISON)
)


class EyeHistory(Frozen):
    """An eye compared with its last accepted visit."""

    comparison_id: str
    status: Status = Field(description="The comparison's.")
    previous_exam_id: str
    previous_taken_at: datetime
    previous_site: str | None = None
    jobs: tuple[str, str] = Field(description="The earlier visit's photograph, then this one's.")
    result: ComparisonResult | None

    @property
    def is_different_eye(self) -> bool:
        return self.result is not None and self.result.same_eye is False


def history_of(connection: sa.Connection, exam_ids: Collection[str]) -> defaultdict[str, dict[Eye, EyeHistory]]:
    """By the exam's id."""
    history: defaultdict[str, dict[Eye, EyeHistory]] = defaultdict(dict)
    for row in connection.execute(_HISTORY, {"ids": list(exam_ids)}):
        pair = Pair.model_validate(row.input)
        if pair.history_of and pair.eye:
            history[pair.history_of][pair.eye] = EyeHistory(
                comparison_id=row.id,
                status=row.status,
                previous_exam_id=row.visit_id,
                previous_taken_at=row.taken_at,
                previous_site=row.site,
                jobs=(pair.jobs[0], pair.jobs[1]),
                result=row.result,
            )
    return history
