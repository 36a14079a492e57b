"""One clinic's or site's key against another's records, on every route of the OpenAPI document."""

import base64
import io
import re
import secrets
from typing import Literal

import httpx
import numpy as np

from benchmarks.faults.traffic import Finding, await_end, photograph, post
from testkit.programs import Service


def strangers_key(service: Service, another: Literal["clinic", "site"]) -> Finding:
    clinic = f"owner-{secrets.token_hex(4)}"
    owner, ids = one_of_each(service, clinic, site="north" if another == "site" else None)
    stranger = service.client(clinic, site="south") if another == "site" else service.client(f"not-{clinic}")
    exam = f"/v1/exams/{ids['/v1/exams']}"
    owner.get(exam, headers={"Prefer": "wait=60"})
    review = owner.post(f"{exam}/reviews", json={"outcome": "refer"}).raise_for_status().json()
    statuses, listed = [], 0
    for path, operations in owner.get("/openapi.json").json()["paths"].items():
        if found := re.match(r"(.*)/\{id\}", path):
            url = path.format(id=ids[found[1]], name="original", review_id=review["id"])
            statuses += [stranger.request(method, url, json={}).status_code for method in operations]
        elif path in ids and "get" in operations:
            listed += len(stranger.get(path).raise_for_status().json()["data"])
    job, model = ids["/v1/jobs"], ids["/v1/spectral-models"]
    statuses.append(stranger.post("/v1/comparisons", json={"jobs": [job, _job(owner)]}).status_code)
    statuses.append(post(stranger, photograph(), spectral_model=model).status_code)
    listed += len(stranger.post("/v1/jobs/search", json={"exam_id": ids["/v1/exams"]}).json()["data"])
    for path in ("/v1/exams/search", "/v1/patients/search"):
        listed += len(stranger.post(path, json={"patient": "P"}).json()["data"])
    intact = all(
        owner.get(f"{path}/{each}").raise_for_status().json().get("status") != "canceled" for path, each in ids.items()
    )
    return Finding(
        f"Another {another}'s key",
        f"404 on {statuses.count(404)} of {len(statuses)} operations that name a record; {listed} records in its lists",
        set(statuses) == {404} and not listed and intact,
    )


def _job(owner: httpx.Client) -> str:
    return str(await_end(owner, post(owner, photograph()).json()["id"])["id"])


def one_of_each(service: Service, clinic: str, site: str | None = None) -> tuple[httpx.Client, dict[str, str]]:
    """A clinic's or site's client, and the id of a record of its own under each collection's path."""
    # The service itself stands in for the owner's PACS and webhook. It refuses, but the records are made.
    nowhere, secret = f"{service.url}/nowhere", "whsec_" + base64.b64encode(bytes(24)).decode()
    service.client(clinic, webhook_url=nowhere, webhook_secret=secret)
    owner = service.client(clinic, site=site, pacs_url=nowhere)
    jobs = [_job(owner), _job(owner)]
    cube = io.BytesIO()
    np.savez(cube, cube=np.random.default_rng(0).random((16, 16, 31)), wavelengths=np.arange(400, 701, 10))
    made = [
        owner.post("/v1/exams", files={"images": photograph()}, data={"analyses": "quality", "patient": "P"}),
        owner.post("/v1/comparisons", json={"jobs": jobs}),
        owner.post("/v1/spectral-models", files=[("cubes", cube.getvalue())] * 2, data={"clusters": "4"}),
        owner.post("/v1/pacs-imports", json={"study_instance_uid": "2.25.1"}),
    ]
    ids = {response.request.url.path: response.raise_for_status().json()["id"] for response in made}
    ids |= {"/v1/jobs": jobs[0], "/v1/deliveries": owner.get("/v1/deliveries").json()["data"][0]["id"]}
    ids["/v1/patients"] = made[0].json()["patient_id"]
    service.client(clinic, webhook_url=None)
    return service.client(clinic, site=site, pacs_url=None), ids
