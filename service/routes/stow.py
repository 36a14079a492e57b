"""STOW-RS (PS3.18, 10.5): a PACS stores photographs here, and each gets a job."""

import logging
from dataclasses import dataclass
from pathlib import Path as FilePath
from typing import Annotated, Any

from fastapi import APIRouter, Path, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from python_multipart.multipart import parse_options_header

from clinical.fields import JobFields
from clinical.instances import accept_instance
from clinical.jobs import INSPECTIONS, UPLOAD
from core.errors import AnalysisError
from core.imaging.decoding import identify
from core.imaging.photograph import PHOTOGRAPH_CLASSES, UID_PATTERN, DicomIdentity
from service.http.access import Authenticated, Caller
from service.http.gateway import SMALL_BODY_BYTES
from service.http.multipart import media_type_of, stream_parts, upload_folder
from service.http.problems import MEDIA_TYPE
from store.errors import RefusedError
from worker.remote.dicomweb import DICOM_JSON, DICOM_PARTS, FAILED_INSTANCES, FAILURE_REASON, OTHER_FAILURES

log = logging.getLogger(__name__)

router = APIRouter(prefix="/dicomweb/studies", tags=["DICOMweb"])

_MAX_PARTS = 1_000
_STORED_INSTANCES, _RETRIEVE_URL, _ERROR_COMMENT = "00081199", "00081190", "00000902"
_NOT_UNDERSTOOD, _OUT_OF_RESOURCES = 0xC000, 0xA700
# Each refusal's failure reason, and the status of a request in which every part meets it. The rest are 0xC000 and 409.
_REFUSALS = {
    "unsupported_class": (0x0122, 409),
    "unsupported_format": (0xC122, 409),
    "other_study": (0x0110, 409),
    "not_dicom": (_NOT_UNDERSTOOD, 400),
    "malformed_body": (_NOT_UNDERSTOOD, 400),
    **dict.fromkeys(
        ("upload_too_large", "image_too_large", "too_many_frames", "too_many_files"), (_OUT_OF_RESOURCES, 413)
    ),
}
_REPLY: dict[str, Any] = {"content": {DICOM_JSON: {"schema": {"type": "object"}}}}
_REPLY_OR_PROBLEM = {"content": {**_REPLY["content"], MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}
_ROUTE: dict[str, Any] = {
    "response_class": Response,
    "responses": {
        200: {"description": "Every instance is stored.", **_REPLY},
        202: {"description": "Some are stored, and the reply lists those that are not.", **_REPLY},
        **{status: {"description": "None is stored.", **_REPLY_OR_PROBLEM} for status in (400, 409, 413)},
    },
    "openapi_extra": {
        "requestBody": {"required": True, "content": {DICOM_PARTS: {"schema": {"type": "string", "format": "binary"}}}}
    },
}


@dataclass(frozen=True)
class _Receipt:
    """What became of one part."""

    instance: DicomIdentity | None = None
    job_id: str | None = None
    refusal: str | None = None


@router.post("", **_ROUTE)
async def store_instances(caller: Authenticated) -> Response:
    """Analyse DICOM photographs: a job for each frame, in the exam of its study. A resent instance makes no new job."""
    return await _receive(caller, None)


@router.post("/{study}", **_ROUTE)
async def store_study_instances(
    caller: Authenticated, study: Annotated[str, Path(max_length=64, pattern=f"^{UID_PATTERN}$")]
) -> Response:
    """Analyse DICOM photographs of this study, and refuse those of any other."""
    return await _receive(caller, study)


async def _receive(caller: Caller, study: str | None) -> Response:
    request, settings = caller.request, caller.store.settings
    part_type = parse_options_header(request.headers.get("content-type"))[1].get(b"type", b"application/dicom")
    if media_type_of(request) != "multipart/related" or part_type.lower() != b"application/dicom":
        raise RefusedError("unsupported_media_type", f"Send {DICOM_PARTS}, with one instance in each part.")
    receipts: list[_Receipt] = []
    parts_begun = 0

    def limit_of(_: str) -> int:
        nonlocal parts_begun
        parts_begun += 1
        if parts_begun > _MAX_PARTS:
            raise RefusedError("too_many_files", f"A request takes at most {_MAX_PARTS} instances.")
        return settings.max_upload_bytes

    most = SMALL_BODY_BYTES + settings.max_exam_images * settings.max_upload_bytes
    try:
        with upload_folder(caller) as folder:
            async for part in stream_parts(request, folder, limit_of, max_body_bytes=most, cut_oversize=True):
                receipts.append(await run_in_threadpool(_store_part, caller, part.path, study))
                part.path.unlink()
    except RefusedError as error:
        # What passes with time gets its own status, on which senders try again. Resending the rest is harmless.
        if not receipts or error.code not in _REFUSALS:
            raise
        receipts.append(_Receipt(refusal=error.code))
    if not receipts:
        raise RefusedError("malformed_body", "The body holds no instance.")
    return _reply(receipts, str(request.base_url))


def _store_part(caller: Caller, path: FilePath, study: str | None) -> _Receipt:
    with INSPECTIONS:
        instance = identify(path)
    if path.stat().st_size > caller.store.settings.max_upload_bytes:
        return _refused(instance, "upload_too_large")
    if instance is None:
        return _refused(instance, "not_dicom")
    if study and instance.study_instance_uid != study:
        return _refused(instance, "other_study")
    if instance.is_own_result:
        # A failure would have the PACS send it for ever.
        return _Receipt(instance)
    if instance.sop_class_uid not in PHOTOGRAPH_CLASSES:
        return _refused(instance, "unsupported_class")
    with caller.store.read() as connection:
        fields = JobFields(priority=caller.settings(connection).pacs_priority, site=caller.site)
    try:
        jobs = accept_instance(caller.store, caller.clinic, path, fields, sender=caller.key.id)
    except (AnalysisError, RefusedError) as error:
        if isinstance(error, RefusedError) and error.code != "missing_uid":
            raise
        return _refused(instance, error.code)
    for job in jobs:
        caller.note(job)
    return _Receipt(instance, jobs[0].id)


def _refused(instance: DicomIdentity | None, code: str) -> _Receipt:
    log.warning("An instance was refused", extra={"code": code})
    return _Receipt(instance, refusal=code)


def _reply(receipts: list[_Receipt], base_url: str) -> Response:
    sequences: dict[str, list[dict[str, Any]]] = {}
    statuses = set()
    for receipt in receipts:
        item: dict[str, Any] = {}
        instance = receipt.instance
        if instance and instance.sop_class_uid and instance.sop_instance_uid:
            item = {
                "00081150": _element("UI", instance.sop_class_uid),
                "00081155": _element("UI", instance.sop_instance_uid),
            }
        if receipt.job_id:
            item[_RETRIEVE_URL] = _element("UR", f"{base_url}v1/jobs/{receipt.job_id}/artifacts/{UPLOAD}")
        sequence, status = _STORED_INSTANCES, 200
        if receipt.refusal:
            reason, status = _REFUSALS.get(receipt.refusal, (_NOT_UNDERSTOOD, 409))
            sequence = FAILED_INSTANCES if item else OTHER_FAILURES
            item = {_ERROR_COMMENT: _element("LO", receipt.refusal), **item, FAILURE_REASON: _element("US", reason)}
        sequences.setdefault(sequence, []).append(item)
        statuses.add(status)
    status = min(statuses) if len(statuses) == 1 else 202 if 200 in statuses else 409
    body = {_RETRIEVE_URL: {"vr": "UR"}} | {tag: _element("SQ", *sequences[tag]) for tag in sorted(sequences)}
    return JSONResponse(body, status, media_type=DICOM_JSON)


def _element(vr: str, *values: Any) -> dict[str, Any]:
    return {"vr": vr, "Value": list(values)}
