"""The route for a programme's statistics."""

from datetime import date, timedelta
from typing import Annotated

from dateutil.relativedelta import relativedelta
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from clinical.scope import site_for
from core.exports.table import csv_lines
from service.http.access import Authenticated, Caller
from service.http.envelope import json_response
from service.http.spreadsheets import CSV_MEDIA_TYPE, CSV_RESPONSE, wants_csv
from service.views.statistics import COLUMNS, Statistics, next_month, statistics_of
from store.errors import RefusedError
from store.sites import settings_in_force
from store.tables import now

router = APIRouter(tags=["Operations"])

_LONGEST_YEARS = 10
_Day = Annotated[date, Field(ge=date(1971, 1, 1), le=date(2999, 12, 31))]


class Period(BaseModel):
    model_config = ConfigDict(extra="forbid")

    since: _Day | None = Field(default=None, description="The first day. By default there are twelve calendar months.")
    until: _Day | None = Field(default=None, description="The last day, by default the last of this month.")
    site: str | None = Field(default=None, description="By default, all that the key sees.")


@router.get("/v1/statistics", response_model=Statistics, responses=CSV_RESPONSE)
async def get_statistics(caller: Authenticated, period: Annotated[Period, Query()]) -> Response:
    """Workload, waiting times, retakes, outcomes and agreement, for the visits photographed in a period."""
    return await caller.compute(lambda: _answer(caller, period))


def _answer(caller: Caller, period: Period) -> Response:
    with caller.store.read() as connection:
        site = site_for(caller.key, period.site)
        today = now().astimezone(settings_in_force(connection, caller.clinic, site).zone).date()
        until = period.until or next_month(today) - timedelta(days=1)
        since = period.since or next_month(until) - relativedelta(years=1)
        if not timedelta() <= until - since <= timedelta(days=366 * _LONGEST_YEARS):
            raise RefusedError("invalid_request", f"`until` must be from 0 to {_LONGEST_YEARS} years after `since`.")
        statistics = statistics_of(connection, caller.clinic, site, since, until)
    if not wants_csv(caller.request):
        return json_response(statistics.model_dump_json())
    headers = {"Content-Disposition": f'attachment; filename="statistics-{since}-{until}.csv"'}
    return Response(b"".join(csv_lines(COLUMNS, statistics.rows())), headers=headers, media_type=CSV_MEDIA_TYPE)
