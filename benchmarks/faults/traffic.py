"""A clinic's client, and what a scenario reports."""

import io
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import httpx
import numpy as np
import pydicom
from PIL import Image

from testkit.programs import wait_until

Json = dict[str, Any]


@dataclass(frozen=True)
class Finding:
    """One cell of the table, and the name of its row."""

    trial: str
    measured: str
    holds: bool


@cache
def photograph(side: int = 400, image_format: str = "JPEG", **saving: Any) -> bytes:
    buffer = io.BytesIO()
    Image.open(str(files("skimage") / "data" / "retina.jpg")).resize((side, side), Image.Resampling.LANCZOS).save(
        buffer, image_format, **saving
    )
    return buffer.getvalue()


def dicom(*, compressed: bool, frames: int | None = None, side: int = 160) -> bytes:
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.SOPClassUID = pydicom.uid.OphthalmicPhotography8BitImageStorage
    dataset.SOPInstanceUID, dataset.StudyInstanceUID, dataset.SeriesInstanceUID = (
        "2.25.1000001",
        "2.25.1000002",
        "2.25.3",
    )
    pixels = np.asarray(Image.open(io.BytesIO(photograph(side))))
    dataset.set_pixel_data(pixels, "RGB", 8, generate_instance_uid=False)
    if compressed:
        dataset.compress(pydicom.uid.RLELossless, generate_instance_uid=False)
    if frames:
        dataset.NumberOfFrames = frames
    buffer = io.BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def post(client: httpx.Client, image: bytes, key: str | None = None, **fields: str) -> httpx.Response:
    """A job for the verdict alone, unless `analyses` says more."""
    headers = {"Idempotency-Key": key} if key else {}
    return client.post("/v1/jobs", files={"image": image}, data={"analyses": "quality"} | fields, headers=headers)


def post_until_acknowledged(client: httpx.Client, image: bytes, key: str, **fields: str) -> str:
    """The job's id. Tries again after a lost connection or a 503, as a careful client would."""

    def attempt() -> str | None:
        with suppress(httpx.TransportError):
            if (response := post(client, image, key, **fields)).status_code != 503:
                return str(response.raise_for_status().json()["id"])
        time.sleep(0.3)
        return None

    return wait_until(attempt, 300)


def await_end(client: httpx.Client, record_id: str, collection: str = "jobs") -> Json:
    address = f"/v1/{collection}/{record_id}"

    def attempt() -> Json | None:
        with suppress(httpx.TransportError):
            if (response := client.get(address, headers={"Prefer": "wait=30"})).status_code != 503:
                record: Json = response.raise_for_status().json()
                return record if record["ended_at"] else None
        return None

    return wait_until(attempt, 900)


def all_jobs(client: httpx.Client) -> list[Json]:
    jobs: list[Json] = []
    while True:
        after = {"starting_after": jobs[-1]["id"]} if jobs else {}
        page = client.get("/v1/jobs", params={"limit": "100"} | after).raise_for_status().json()
        jobs += page["data"]
        if not page["has_more"]:
            return jobs


def metric(client: httpx.Client, sample: str) -> float:
    lines = client.get("/metrics").raise_for_status().text.splitlines()
    return sum(float(line.removeprefix(sample)) for line in lines if line.startswith(sample + " "))
