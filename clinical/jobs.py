"""Accepting a photograph as a job."""

import threading
from pathlib import Path
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import Field

from clinical.fields import JobFields, JobOptions, RerunFields
from clinical.filing import DETAILS, Details, details_in, identity_in, is_credible, one_patient, stated_time
from core.imaging.decoding import inspect
from core.imaging.provenance import provenance_of
from core.pipeline.options import Options
from core.values import Frozen
from store.errors import RefusedError
from store.kinds import JOB, SPECTRAL_MODEL
from store.patients import Identity, Patient
from store.records import Draft, Record, Urgency, count_unfinished, no_such, require_record
from store.sites import settings_in_force
from store.store import Store
from store.tables import now

UPLOAD = "original"
SPECTRAL_MODEL_FILE = "model.npz"
# An inspection holds the whole file in memory.
INSPECTIONS = threading.BoundedSemaphore(4)


class JobInput(Details, RerunFields):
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

    @property
    def is_dated(self) -> bool:
        return self.taken_at_source != "received"

    @property
    def needs_visit(self) -> bool:
        """An archive's undated photographs cannot be told apart by visit."""
        return not self.research and (self.is_dated or self.priority == "capture")


class JobState(Frozen):
    """A job's `state`: what its DICOM header says, and whether that agrees with the patient it is filed under."""

    from_pacs: bool = False
    header_version: str = ""
    header_patient: str | None = None
    """The digest of the identity in its DICOM header."""
    header_details: Details = Details()
    doubtful_date: bool = False
    """The file's time was not believed, and nobody has given another."""
    moved: bool = False
    """A person has put it in another exam."""
    refiled: bool = False
    """It is filed under a patient whom its header is not known to describe."""
    disputed: bool | None = None
    """True once a header has contradicted a person's correction, and false once a person has said who is right."""
    withdrawn: bool = False
    """Its header has been corrected since. It is then in no exam, and is erased with the new header's job."""

    @property
    def believed_details(self) -> Details:
        return Details() if self.refiled else self.header_details

    def names_another(self, patient: Patient | None) -> bool:
        """Whether the header names a patient other than this one."""
        agreeing = (None, patient.identity.digest, Identity(patient.identifier).digest) if patient else (None,)
        return self.header_patient not in agreeing

    def under(self, patient: Patient | None) -> "JobState":
        """The state after refiling. A header with no patient ID may describe the earlier patient, so is distrusted."""
        return self.but(refiled=not self.header_patient or self.names_another(patient))

    def but(self, **changes: Any) -> "JobState":
        return self.model_copy(update=changes)

    @property
    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


def draft_job(store: Store, clinic: str, upload: Path, fields: JobFields, *, frame_index: int | None = None) -> Draft:
    """Check a photograph, without decoding it, and draft its job. Frames that differ need a `frame_index`."""
    batch = fields.priority == "batch"
    with store.read() as connection:
        settings = settings_in_force(connection, clinic, fields.site)
        waiting = count_unfinished(connection, clinic, JOB, batch=batch)
    with INSPECTIONS:
        header = inspect(upload, max_pixels=store.settings.max_pixels)
        file = provenance_of(upload, header.media_type, settings.zone)
    if header.frames_differ and frame_index is None:
        raise RefusedError(
            "several_frames",
            f"The file holds {header.frame_count} different pictures. Send each as its own file, or use STOW-RS.",
            frames=header.frame_count,
        )
    if waiting >= store.settings.max_queued_jobs:
        raise RefusedError("queue_full", f"Too many of the clinic's {fields.priority} jobs are waiting.")
    if fields.spectral_model:
        usable_model(store, clinic, fields.site, fields.spectral_model)
    stated = fields.taken_at and stated_time(fields.taken_at, settings.zone)
    in_file = file.taken_at if file.taken_at and is_credible(file.taken_at, now(), capture=not batch) else None
    uids = ("sop_class_uid", "sop_instance_uid", "study_instance_uid")
    given = JobInput(
        **fields.model_dump(include={*JobOptions.model_fields, *DETAILS}),
        **{name: getattr(header.dicom, name, None) for name in uids},
        media_type=header.media_type,
        frame_index=frame_index or 0,
        camera_inverts=settings.camera_inverts,
        taken_at_source="request" if stated else "file" if in_file else "received",
    )
    in_header = identity_in(file)
    state = JobState(
        header_version=file.header_version,
        header_patient=in_header.digest if in_header else None,
        header_details=details_in(file),
        doubtful_date=bool(file.taken_at) and not given.is_dated,
    )
    draft = Draft(
        kind=JOB,
        clinic=clinic,
        site=fields.site,
        input=given,
        patient=one_patient(fields.identity, in_header),
        urgency=Urgency.BATCH if batch else Urgency.VERDICT,
        files={UPLOAD: upload},
    )
    return draft.with_columns(
        **given.model_dump(include={"reference", "sop_instance_uid", "study_instance_uid"}),
        photograph_id=draft.id,
        taken_at=stated or in_file or now(),
        state=state.stored,
    )


def input_of(job: Record | Draft | sa.Row[Any]) -> JobInput:
    return JobInput.model_validate(job.input)


def state_of(job: Record | Draft | sa.Row[Any]) -> JobState:
    return JobState.model_validate(job.columns["state"] if isinstance(job, Draft) else job.state)


def options_in(fields: JobOptions) -> dict[str, Any]:
    return fields.model_dump(include=set(JobOptions.model_fields))


def usable_model(store: Store, clinic: str, site: str | None, model_id: str) -> Record:
    """A site may use the whole clinic's models, and its own."""
    with store.read() as connection:
        model = require_record(connection, clinic, SPECTRAL_MODEL, model_id)
    if site and model.site not in (None, site):
        raise no_such(SPECTRAL_MODEL)
    if model.status != "succeeded":
        raise RefusedError("not_ready", f"The spectral model cannot be used: it is {model.status}.")
    return model
