"""Accepting a photograph as a job."""

import threading
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from clinical.fields import JobFields, JobOptions, RerunFields
from clinical.filing import identity_in, one_patient
from clinical.runs import HEADER_PATIENT, HEADER_VERSION, is_withdrawn
from core.imaging.decoding import inspect
from core.imaging.provenance import provenance_of
from core.pipeline.options import Options
from store.clinics import clinic_settings
from store.errors import RefusedError
from store.kinds import JOB, SPECTRAL_MODEL
from store.records import Draft, Record, Urgency, count_unfinished, require_record
from store.store import Store
from store.tables import now
from store.transaction import Transaction

UPLOAD = "original"
SPECTRAL_MODEL_FILE = "model.npz"
# An inspection holds the whole file in memory.
INSPECTIONS = threading.BoundedSemaphore(4)


class JobInput(RerunFields):
    """The caller's fields, and what was known of the upload when it was accepted."""

    media_type: str
    frame_index: int = 0
    camera_inverts: bool = False
    sop_class_uid: str | None = None
    sop_instance_uid: str | None = None
    study_instance_uid: str | None = None
    rerun_of: str | None = Field(default=None, description="The job whose upload this one analyses again.")
    taken_at_source: Literal["request", "file", "received"] = "received"

    @property
    def options(self) -> Options:
        return Options.model_validate(self.model_dump(include=set(Options.model_fields)))


def draft_job(store: Store, clinic: str, upload: Path, fields: JobFields, *, frame_index: int | None = None) -> Draft:
    """Check a photograph, without decoding it, and draft its job. Frames that differ need a `frame_index`."""
    with INSPECTIONS:
        header = inspect(upload, max_pixels=store.settings.max_pixels)
        file = provenance_of(upload, header.media_type)
    if header.frames_differ and frame_index is None:
        raise RefusedError(
            "several_frames",
            f"The file holds {header.frame_count} different pictures. Send each as its own file, or use STOW-RS.",
        )
    batch = fields.priority == "batch"
    with store.read() as connection:
        camera_inverts = clinic_settings(connection, clinic).camera_inverts
        if count_unfinished(connection, clinic, JOB, batch=batch) >= store.settings.max_queued_jobs:
            raise RefusedError("queue_full", f"Too many of the clinic's {fields.priority} jobs are waiting.")
    if fields.spectral_model:
        usable_model(store, clinic, fields.spectral_model)
    uids = ("sop_class_uid", "sop_instance_uid", "study_instance_uid")
    given = JobInput(
        **options_in(fields),
        **{name: getattr(header.dicom, name, None) for name in uids},
        media_type=header.media_type,
        frame_index=frame_index or 0,
        camera_inverts=camera_inverts,
        taken_at_source="request" if fields.taken_at else "file" if file.taken_at else "received",
    )
    in_header = identity_in(file)
    draft = Draft(
        kind=JOB,
        clinic=clinic,
        input=given,
        patient=one_patient(fields.identity, in_header),
        urgency=Urgency.BATCH if batch else Urgency.VERDICT,
        files={UPLOAD: upload},
    )
    return draft.with_columns(
        **given.model_dump(include={"reference", "sop_instance_uid", "study_instance_uid"}),
        photograph_id=draft.id,
        taken_at=fields.taken_at or file.taken_at or now(),
        state={HEADER_VERSION: file.header_version, HEADER_PATIENT: in_header and in_header.digest},
    )


def create_rerun(
    transaction: Transaction, draft: Draft, earlier: Record, *, research: bool = False
) -> tuple[Record, bool]:
    """Create the job as another run of an earlier one's photograph, filed wherever that is now."""
    earlier = transaction.require(earlier)
    refuse_withdrawn(earlier)
    source = JobInput.model_validate(earlier.input).taken_at_source
    given = draft.input.model_copy(update={"rerun_of": earlier.id, "research": research, "taken_at_source": source})
    kept = {name: getattr(earlier, name) for name in ("photograph_id", "patient_id", "taken_at", "state")}
    return transaction.create(replace(draft, input=given, patient=None).with_columns(**kept), earlier.parent_id)


def refuse_withdrawn(job: Record) -> None:
    if is_withdrawn(job):
        raise RefusedError("superseded", f"The job's DICOM header has been corrected since. Use {job.superseded_by}.")


def options_in(fields: JobOptions) -> dict[str, Any]:
    return fields.model_dump(include=set(JobOptions.model_fields))


def usable_model(store: Store, clinic: str, model_id: str) -> Record:
    with store.read() as connection:
        model = require_record(connection, clinic, SPECTRAL_MODEL, model_id)
    if model.status != "succeeded":
        raise RefusedError("not_ready", f"The spectral model cannot be used: it is {model.status}.")
    return model
