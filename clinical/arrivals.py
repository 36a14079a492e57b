"""Whether a DICOM instance is new, has come before, or has come before with another header."""

import filecmp
import logging
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Literal

import cv2
import sqlalchemy as sa

from clinical.jobs import INSPECTIONS, UPLOAD, input_of, state_of
from clinical.runs import is_research, is_withdrawn
from core.errors import AnalysisError
from core.imaging.decoding import decode
from core.imaging.photograph import DicomIdentity
from core.imaging.provenance import last_corrected, provenance_of
from core.imaging.resampling import resize
from store.kinds import JOB
from store.records import Record, list_records
from store.store import Store

log = logging.getLogger(__name__)

# An instance's frames, and their reruns.
_MAX_JOBS_OF_INSTANCE = 1_000
# A correction may change the study UID, so other studies are searched too. Few are, as some cameras reuse one UID.
_MAX_JOBS_IN_ANY_STUDY = 16
# A PACS may recompress what it resends; at this size that changes no pixel by more than a few levels.
_THUMBNAIL_PX = 48
_RECOMPRESSION_LEVELS = 5


@dataclass(frozen=True)
class Arrival:
    """How a frame compares with those that came before under its UID. `news` says what is new about it."""

    news: Literal["none", "picture", "header", "canceled"]
    earlier: Record | None = None
    revived: Record | None = None
    """A superseded job whose header has come again, if that could be either a stale copy or a change back."""


def jobs_of_instance(connection: sa.Connection, clinic: str, site: str | None, instance: DicomIdentity) -> list[Record]:
    """The jobs that earlier arrivals under this UID made, and their reruns, oldest first."""
    jobs = {
        job.id: job
        for study, limit in ((instance.study_instance_uid, _MAX_JOBS_OF_INSTANCE), (None, _MAX_JOBS_IN_ANY_STUDY))
        for job in list_records(
            connection, clinic, JOB, limit=limit, sop_instance_uid=instance.sop_instance_uid, study_instance_uid=study
        )
        if job.site == site and state_of(job).from_pacs and not is_research(job)
    }
    return sorted(jobs.values(), key=lambda job: job.created_at)


def arrival_of(store: Store, path: Path, known: list[Record]) -> Arrival:
    """`known` are the jobs of one frame of the instance."""
    likeness = [(job, _likeness(store, job, path)) for job in known]
    standing = [job for job, alike in likeness if alike and not is_withdrawn(job)]
    resent = [job for job, alike in likeness if alike == "whole"]
    if not standing:
        return Arrival("picture")
    if not resent:
        return Arrival("header", standing[-1])
    if all(map(is_withdrawn, resent)):
        lead = _lead_of_correction(store, standing[-1], path)
        if lead > timedelta(0):
            return Arrival("header", standing[-1])
        log.warning("A header that was corrected has come again, and stays superseded", extra={"job": resent[0].id})
        is_anothers = state_of(resent[0]).header_patient != state_of(standing[0]).header_patient
        return Arrival("none", standing[0], resent[0] if is_anothers and not lead else None)
    uncanceled = [job for job in standing if job.status != "canceled"]
    return Arrival("none", uncanceled[0]) if uncanceled else Arrival("canceled", standing[-1])


def _lead_of_correction(store: Store, job: Record, path: Path) -> timedelta:
    """How much later the file's header was corrected than the job's: zero if neither says, and negative if stale."""
    with store.scratch() as folder, INSPECTIONS:
        try:
            return last_corrected(path) - last_corrected(store.storage.local_path(job.files[UPLOAD], folder))
        except (AnalysisError, FileNotFoundError):
            return timedelta(0)


def _likeness(store: Store, job: Record, path: Path) -> Literal["whole", "picture"] | None:
    """Whether the file holds the job's picture, and its header too. Some cameras give different pictures one UID."""
    with store.scratch() as folder, INSPECTIONS:
        try:
            paths = (store.storage.local_path(job.files[UPLOAD], folder), path)
            if filecmp.cmp(*paths, shallow=False):
                return "whole"
            pictures = (
                decode(each, min_side_px=_THUMBNAIL_PX, frame_index=input_of(job).frame_index) for each in paths
            )
            first, second = (resize(picture.pixels, _THUMBNAIL_PX, _THUMBNAIL_PX) for picture in pictures)
            if cv2.absdiff(first, second).max() > _RECOMPRESSION_LEVELS:
                return None
            stored, received = (provenance_of(each, input_of(job).media_type) for each in paths)
        except (AnalysisError, FileNotFoundError):
            # One of them is damaged, or the job has just been deleted.
            return None
    return "whole" if stored == received else "picture"
