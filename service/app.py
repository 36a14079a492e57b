"""The FastAPI app."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from fastapi_offline import FastAPIOffline

from service import console_files, openapi
from service.http.access import Shared
from service.http.gateway import Gateway
from service.http.problems import handle_problems
from service.http.roles import permission_for
from service.routes import (
    analyses,
    artifacts,
    audit,
    comparisons,
    deliveries,
    exams,
    export,
    follow_up,
    health,
    imports,
    job_tools,
    jobs,
    key,
    metrics,
    patients,
    reading,
    reports,
    reviews,
    sign_in,
    spectral_models,
    statistics,
    stow,
    worklist,
)
from store.settings import Settings
from worker.wiring import open_store

ROUTERS = [
    jobs.router,
    artifacts.router,
    job_tools.router,
    analyses.router,
    exams.router,
    worklist.router,
    reading.router,
    reviews.router,
    reports.router,
    follow_up.router,
    patients.router,
    export.router,
    comparisons.router,
    spectral_models.router,
    stow.router,
    imports.router,
    deliveries.router,
    key.router,
    sign_in.router,
    audit.router,
    statistics.router,
    health.router,
    metrics.router,
    console_files.router,
]

_AUDIT_EVERY_S = 1


def create_app(settings: Settings) -> FastAPI:
    """The database must already be migrated. It is opened only when the app starts."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        shared = app.state.shared = Shared(open_store(settings))
        app.state.readiness = health.ReadinessProbe(shared.store)
        # Connects to the broker now, so that the first photograph need not.
        shared.store.wake("analysis")
        auditing = asyncio.create_task(_keep_auditing(shared))
        yield
        auditing.cancel()
        shared.audit.flush()
        shared.store.database.close()

    app = FastAPIOffline(
        title="Fundusight",
        version="1",
        summary="Screens fundus photographs: keep or retake, triage, signed reviews and reports.",
        redoc_url=None,
        lifespan=lifespan,
        # Traces would carry paths and query strings.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_middleware(Gateway, idle_timeout_s=settings.idle_timeout_s)
    handle_problems(app)
    for router in ROUTERS:
        app.include_router(router)
    app.state.permissions = {
        route.name: permission_for(method, route.name)
        for router in ROUTERS
        for route in router.routes
        if isinstance(route, APIRoute) and route.include_in_schema
        for method in route.methods or ()
    }
    derive = app.openapi

    @cache
    def describe() -> dict[str, Any]:
        return openapi.complete(derive())

    app.openapi = describe  # type: ignore[method-assign]
    return app


async def _keep_auditing(shared: Shared) -> None:
    while True:
        await asyncio.sleep(_AUDIT_EVERY_S)
        await run_in_threadpool(shared.audit.flush)
