"""The requests that a clinic makes."""

from typing import Any

import httpx

from benchmarks.speed.measures import require

Job = dict[str, Any]
WAIT = {"Prefer": "wait=60"}


def post(client: httpx.Client, image: bytes, **fields: str) -> Job:
    return dict(client.post("/v1/jobs", files={"image": image}, data=fields).raise_for_status().json())


def succeeded(response: httpx.Response) -> Job:
    record = dict(response.raise_for_status().json())
    require(record["status"] == "succeeded", f"{record['id']} is {record['status']}: {record['error']}")
    return record


def whole(job: Job) -> Job:
    """A picture that is turned away, or whose analyses are skipped, is done in a fraction of the time."""
    result = job["result"]
    require(result and result["image"]["kind"] == "fundus", f"{job['id']} was not taken for a fundus")
    require(not result["skipped"], f"{job['id']} skipped {[each['code'] for each in result['skipped']]}")
    return job


def analysed(client: httpx.Client, image: bytes, **fields: str) -> Job:
    return whole(succeeded(client.post("/v1/jobs", files={"image": image}, data=fields, headers=WAIT)))


def examined(client: httpx.Client, images: list[bytes], **fields: str) -> Job:
    exam = succeeded(client.post("/v1/exams", files=[("images", each) for each in images], data=fields, headers=WAIT))
    uses = [each["use"] for each in exam["result"]["photographs"]]
    require(len(uses) == len(images) and {"not_analysed", "not_fundus"}.isdisjoint(uses), f"its photographs are {uses}")
    require(exam["result"]["triage"], f"{exam['id']} has no triage")
    return exam


def compared(client: httpx.Client, jobs: list[Job]) -> Job:
    comparison = succeeded(client.post("/v1/comparisons", json={"jobs": [job["id"] for job in jobs]}, headers=WAIT))
    require(comparison["result"]["alignment"], f"the photographs were not aligned: {comparison['result']['doubt']}")
    return comparison


def verdict(client: httpx.Client, image: bytes) -> Job:
    """Asks for every analysis, and returns at the verdict."""
    return whole(client.post("/v1/jobs?until=quality", files={"image": image}, headers=WAIT).raise_for_status().json())


def triaged(client: httpx.Client, images: list[bytes]) -> Job:
    """Asks for every analysis, and returns at the triage: a job's for one photograph, or else an exam's."""
    path, field = ("/v1/jobs", "image") if len(images) == 1 else ("/v1/exams", "images")
    response = client.post(f"{path}?until=triage", files=[(field, image) for image in images], headers=WAIT)
    record = dict(response.raise_for_status().json())
    triage = record["result"] and record["result"]["triage"]
    require(triage, f"{record['id']} has no triage")
    codes = {each["code"] for each in triage["reasons"]}
    require(codes.isdisjoint({"not_analysed", "not_fundus", "wide_field"}), f"{record['id']} was not screened: {codes}")
    return record


def ended(client: httpx.Client, job: Job) -> Job:
    return whole(succeeded(client.get(f"/v1/jobs/{job['id']}", headers=WAIT)))


def download(client: httpx.Client, job: Job, name: str) -> int:
    """The artifact's size in bytes."""
    with client.stream("GET", job["artifacts"][name]) as response:
        size = sum(len(chunk) for chunk in response.raise_for_status().iter_raw())
    require(size, f"{name} is empty")
    return size


def with_masks(client: httpx.Client, image: bytes, fields: dict[str, str] | None = None) -> None:
    job = analysed(client, image, **fields or {})
    for name in ("vessels.png", "exudates.png", "overlay.jpg"):
        download(client, job, name)
