"""Prometheus metrics, read from the database, so that any API process answers for the whole deployment."""

import secrets
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple
from itertools import accumulate
from typing import get_args

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from clinical.retention import held_back
from clinical.scope import audience_of
from service.http.access import Credentials, authenticate, shared_of
from store.clinics import clinic_names
from store.follow_ups import follow_ups, is_overdue
from store.keys import Key
from store.leases import live_workers
from store.records import Lane, Urgency
from store.store import Store
from store.tables import now, records, tallies
from store.tallies import BUCKETS_S
from store.worklist import count_waiting, is_masked

router = APIRouter(tags=["Operations"])

_QUEUES = ("capture", "batch", "transfer", "training")


@router.get("/metrics", response_class=PlainTextResponse)
async def get_metrics(request: Request, credentials: Credentials) -> Response:
    """The operator's metrics token gets the figures of all clinics; a key gets its clinic's or its site's."""
    store = shared_of(request).store
    token, given = store.settings.metrics_token, credentials.credentials if credentials else ""
    is_operator = token is not None and secrets.compare_digest(token.get_secret_value().encode(), given.encode())
    key = None if is_operator else (await authenticate(request, credentials)).key
    content = await run_in_threadpool(generate_latest, _Figures(store, key))
    return Response(content, media_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Figures(Collector):
    def __init__(self, store: Store, key: Key | None) -> None:
        self._store = store
        audience = key and audience_of(key)
        self._clinic, self._site, self._signer = astuple(audience) if audience else (None, None, None)

    def collect(self) -> Iterator[Metric]:
        with self._store.read() as connection:
            yield from self._queues(connection)
            yield self._unreviewed(connection)
            yield self._overdue(connection)
            # These are not kept by site.
            if self._site is None:
                yield from self._totals(connection)
                yield self._held_back(connection)
            workers = GaugeMetricFamily("fundusight_workers", "Worker processes that are alive.", labels=["lane"])
            alive = live_workers(connection)
            for lane in get_args(Lane):
                workers.add_metric([lane], alive[lane])
            yield workers

    def _within_clinic(self, table: sa.Table) -> sa.ColumnElement[bool]:
        return sa.true() if self._clinic is None else table.c.clinic + "" == self._clinic

    def _within_site(self) -> sa.ColumnElement[bool]:
        return sa.true() if self._site is None else records.c.site + "" == self._site

    def _queues(self, connection: sa.Connection) -> Iterator[Metric]:
        waiting = sa.select(records.c.lane, records.c.urgency, sa.func.count(), sa.func.min(records.c.due_at)).where(
            records.c.due_at <= now(), self._within_clinic(records), self._within_site()
        )
        depths, ages = dict.fromkeys(_QUEUES, 0), dict.fromkeys(_QUEUES, 0.0)
        for lane, urgency, count, oldest in connection.execute(waiting.group_by(records.c.lane, records.c.urgency)):
            queue = lane if lane != "analysis" else "batch" if urgency == Urgency.BATCH else "capture"
            depths[queue] += count
            ages[queue] = max(ages[queue], (now() - oldest).total_seconds())
        depth = GaugeMetricFamily("fundusight_queue_depth", "Steps that wait for a worker.", labels=["queue"])
        age = GaugeMetricFamily("fundusight_queue_age_seconds", "How long the oldest has waited.", labels=["queue"])
        for queue in _QUEUES:
            depth.add_metric([queue], depths[queue])
            age.add_metric([queue], ages[queue])
        yield from (depth, age)

    def _unreviewed(self, connection: sa.Connection) -> Metric:
        waiting = GaugeMetricFamily("fundusight_unreviewed_exams", "Unsigned exams, by their level.", labels=["triage"])
        clinics = clinic_names(connection) if self._clinic is None else [self._clinic]
        for level, count in count_waiting(connection, clinics, self._site, self._signer).items():
            waiting.add_metric([level], count)
        return waiting

    def _overdue(self, connection: sa.Connection) -> Metric:
        late = sa.select(sa.func.count()).select_from(follow_ups.join(records))
        late = late.where(
            follow_ups.c.outcome == "urgent", is_overdue(), self._within_clinic(follow_ups), self._within_site()
        )
        if self._signer:
            late = late.where(~is_masked(follow_ups.c.exam_id, self._signer))
        meaning = "Urgent referrals that are open, booked or missed after their day."
        return GaugeMetricFamily("fundusight_overdue_urgent_referrals", meaning, connection.scalar(late))

    def _held_back(self, connection: sa.Connection) -> Metric:
        meaning = "Exams that are kept past the retention period."
        held = GaugeMetricFamily("fundusight_retention_held_exams", meaning, labels=["reason"])
        for reason, count in held_back(connection, self._store.settings, self._clinic).items():
            held.add_metric([reason], count)
        return held

    def _totals(self, connection: sa.Connection) -> Iterator[Metric]:
        what = tallies.c.name, tallies.c.label, tallies.c.bucket
        sums = sa.select(*what, sa.func.sum(tallies.c["count"]), sa.func.sum(tallies.c.total))
        verdicts = CounterMetricFamily("fundusight_verdicts", "Photographs given each verdict.", labels=["verdict"])
        ended = CounterMetricFamily("fundusight_ended", "Work that a worker ended.", labels=["kind", "status"])
        triage = CounterMetricFamily("fundusight_triage", "Jobs and exams given each level.", labels=["kind", "level"])
        reviews = CounterMetricFamily("fundusight_reviews", "Reviews signed.", labels=["outcome"])
        counts: defaultdict[str, dict[float, int]] = defaultdict(lambda: dict.fromkeys(BUCKETS_S, 0))
        seconds: defaultdict[str, float] = defaultdict(float)
        for name, label, bucket, count, total in connection.execute(
            sums.where(self._within_clinic(tallies)).group_by(*what)
        ):
            if name == "stage":
                counts[label][float(bucket)] = int(count)
                seconds[label] += total
            elif name == "job_verdict":
                verdicts.add_metric([label], int(count))
            elif name == "review":
                reviews.add_metric([label], int(count))
            elif name.endswith("_triage"):
                triage.add_metric([name.removesuffix("_triage"), label], int(count))
            elif name.endswith("_ended"):
                ended.add_metric([name.removesuffix("_ended"), label], int(count))
        stages = HistogramMetricFamily("fundusight_stage_seconds", "How long workers' steps took.", labels=["stage"])
        for stage, by_bound in counts.items():
            buckets = zip(map(floatToGoString, by_bound), accumulate(by_bound.values()), strict=True)
            stages.add_metric([stage], list(buckets), seconds[stage])
        yield from (verdicts, triage, reviews, ended, stages)
