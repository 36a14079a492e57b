"""A client for a clinic's PACS: STOW-RS, QIDO-RS and WADO-RS (PS3.18, chapter 10)."""

import secrets
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import httpx
from python_multipart.multipart import parse_options_header

from core.imaging.photograph import DicomIdentity, identity_from
from store.clinics import ClinicSettings
from store.errors import RefusedError
from worker.multipart import PartSplitter
from worker.remote.endpoint import Endpoint
from worker.remote.outbound import (
    RemoteError,
    chunks_of,
    not_understood,
    read_json,
    require_success,
    understanding,
)

DICOM_JSON = "application/dicom+json"
DICOM_PARTS = 'multipart/related; type="application/dicom"'

FAILED_INSTANCES, OTHER_FAILURES, FAILURE_REASON = "00081198", "0008119A", "00081197"
# The standard's "duplicate SOP instance", and Azure's own code for it.
_ALREADY_STORED = {0x0111, 45070}
_TAGS = {
    "SOPClassUID": "00080016",
    "SOPInstanceUID": "00080018",
    "SeriesInstanceUID": "0020000E",
    "ManufacturerModelName": "00081090",
}
_PAGE = 200
_MAX_INSTANCES = 5_000
_FRAMING_BYTES = 65_536


class Pacs(Endpoint):
    @classmethod
    def of(cls, settings: ClinicSettings) -> "Pacs":
        if not settings.pacs_url:
            raise RefusedError("not_configured", "The clinic has no PACS. The operator sets one: see docs/pacs.md.")
        return cls(settings.pacs_url.rstrip("/"), settings.pacs_authorization, settings.pacs_oauth)

    def try_searching(self) -> None:
        """Search for a study that nobody has."""
        with self.request("GET", f"{self.url}/studies", DICOM_JSON, params={"StudyInstanceUID": "2.25.0"}) as response:
            require_success(response)
            read_json(response)

    def store(self, objects: Sequence[bytes]) -> None:
        """Returns only if the PACS has all of them."""
        boundary = secrets.token_hex(16)
        opening = f"--{boundary}\r\nContent-Type: application/dicom\r\n\r\n".encode()
        body = b"".join(piece for each in objects for piece in (opening, each, b"\r\n")) + f"--{boundary}--".encode()
        content_type = f"{DICOM_PARTS}; boundary={boundary}"
        with self.request("POST", f"{self.url}/studies", DICOM_JSON, content_type, content=body) as response:
            if response.status_code != 409:
                require_success(response)
            reasons = _failure_reasons(response)
        if refused := set(reasons) - _ALREADY_STORED:
            listed = ", ".join(f"0x{reason:04X}" for reason in sorted(refused))
            raise RemoteError("refused", f"The PACS did not store every object: failure reason {listed}.")
        if not reasons:
            require_success(response)

    def instances(self, study_uid: str) -> list[DicomIdentity]:
        """Two series can each hold a picture under one instance UID, and both are listed."""
        found: dict[DicomIdentity, None] = {}
        listed = 0
        # A server may cap its pages below the size asked for, or ignore the offset. Either way, new ones run out.
        while True:
            query = {"limit": _PAGE, "offset": listed, "includefield": ",".join(_TAGS.values())}
            page = self.get_json(f"{self.url}/studies/{study_uid}/instances", query, DICOM_JSON) or []
            known = len(found)
            with understanding():
                for item in page:
                    values = {name: value[0] for name, tag in _TAGS.items() if (value := _values(item, tag))}
                    found[identity_from(values | {"StudyInstanceUID": study_uid})] = None
                    listed += 1
            if len(found) > _MAX_INSTANCES:
                raise RefusedError("study_too_large", f"The study has more than {_MAX_INSTANCES} instances.")
            if len(found) == known:
                return list(found)

    def retrieve(self, instance: DicomIdentity, folder: Path, max_bytes: int) -> Path:
        """The instance as it was stored. The address is built here, never taken from the PACS's replies."""
        path = f"studies/{instance.study_instance_uid}/series/{instance.series_instance_uid}"
        url = f"{self.url}/{path}/instances/{instance.sop_instance_uid}"
        with self.request("GET", url, f"{DICOM_PARTS}; transfer-syntax=*") as response:
            require_success(response)
            boundary = parse_options_header(response.headers.get("content-type"))[1].get(b"boundary", b"")
            try:
                with closing(PartSplitter(boundary, folder, lambda _: max_bytes)) as splitter:
                    for chunk in chunks_of(response, 2 * max_bytes + _FRAMING_BYTES):
                        for part in splitter.feed(chunk):
                            return part.path
            except RefusedError as error:
                if error.code == "upload_too_large":
                    raise
        raise not_understood()

    def get_json(self, url: str, query: dict[str, Any] | None = None, accept: str = "application/json") -> Any:
        """None if nothing is there."""
        with self.request("GET", url, accept, params=query) as response:
            if response.status_code in (204, 404):
                return None
            require_success(response)
            return read_json(response)


def _failure_reasons(response: httpx.Response) -> list[int]:
    media_type = response.headers.get("content-type", "")
    if "json" not in media_type:
        # 200 alone says that all were stored, unless it is a proxy's login page. 202 could mean either.
        if response.status_code == 202 or "html" in media_type:
            raise not_understood()
        return []
    reply = read_json(response) or {}
    with understanding():
        reply = reply[0] if isinstance(reply, list) else reply
        failures = _values(reply, FAILED_INSTANCES) + _values(reply, OTHER_FAILURES)
        return [int((_values(failure, FAILURE_REASON) or [0])[0]) for failure in failures]


def _values(item: dict[str, Any], tag: str) -> list[Any]:
    return list(item.get(tag, {}).get("Value", []))
