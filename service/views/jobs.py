"""A job as clients see it."""

import re
from datetime import datetime

import sqlalchemy as sa
from pydantic import Field

from clinical.filing import Details
from clinical.jobs import UPLOAD, JobInput
from clinical.runs import details_of
from core.exports.catalogue import artifacts_of
from core.language import ENGLISH
from core.pipeline.result import Result
from service.http.envelope import Envelope
from service.routes.deliveries import Delivery, deliveries_of
from service.views.advice import job_in_language, language_of
from store.records import Record
from worker.steps import shape_of

# A lesion holds numbers only, so the first bracket ends the list.
_LESIONS = re.compile(r'"lesions": ?\[[^\]]*\]')


class Job(Details, Envelope):
    """The analysis of one photograph."""

    input: JobInput
    exam_id: str | None
    patient_id: str | None
    site: str | None
    taken_at: datetime = Field(description="From the request, else the file, else the time received.")
    photograph_id: str = Field(description="The same for every run of one photograph.")
    superseded_by: str | None = Field(description="The rerun, or the job of a corrected header, that counts instead.")
    deliveries: list[Delivery]
    result: Result | None = Field(description="Appears with the verdict, and is whole once the job has succeeded.")
    artifacts: dict[str, str] = Field(description="The address of each file that can be fetched now.")

    @classmethod
    def render(cls, connection: sa.Connection, record: Record) -> str:
        """The result goes out as it was stored: checking and writing hundreds of lesions again is most of a poll."""
        outline = _without_lesions(record.result_json) if record.result_json else None
        names = [UPLOAD, *(artifacts_of(outline) if outline else ())]
        language = language_of(connection, record) if outline and outline.quality.reasons else ENGLISH
        others = cls.of(
            record,
            **dict(details_of(record)),
            result=None,
            exam_id=record.parent_id,
            deliveries=deliveries_of(connection, record.id),
            artifacts={name: f"/v1/jobs/{record.id}/artifacts/{name}" for name in names},
        ).model_dump_json(exclude={"result"})
        return f'{others.removesuffix("}")},"result":{_result_as_served(record, language)}}}'


def _result_as_served(job: Record, language: str) -> str:
    """A result of another release gains the fields that it lacks, with their defaults."""
    if job.result_json is None or (job.result_shape == shape_of(Result) and language == ENGLISH):
        return job.result_json or "null"
    return job_in_language(Result.model_validate_json(job.result_json), language).model_dump_json()


def _without_lesions(result_json: str) -> Result:
    """They are cut from the text, since merely parsing them would double the cost of a poll."""
    return Result.model_validate_json(_LESIONS.sub('"lesions":[]', result_json))
