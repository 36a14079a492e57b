"""The photographer's advice in the site's language. Results are stored in English."""

from collections.abc import Sequence

import sqlalchemy as sa

from core.analyses.quality.result import Reason
from core.language import ENGLISH, language
from core.pipeline.result import Result
from core.screening.exams.result import ExamResult
from store.records import Record
from store.sites import settings_in_force


def language_of(connection: sa.Connection, record: Record) -> str:
    return settings_in_force(connection, record.clinic, record.site).language


def job_in_language(result: Result, tag: str) -> Result:
    quality = result.quality.model_copy(update={"reasons": _translated(result.quality.reasons, tag)})
    return result.model_copy(update={"quality": quality})


def exam_in_site_language(connection: sa.Connection, exam: Record, result: ExamResult) -> ExamResult:
    if not any(each.reasons for each in result.photographs) or (tag := language_of(connection, exam)) == ENGLISH:
        return result
    photographs = (each.model_copy(update={"reasons": _translated(each.reasons, tag)}) for each in result.photographs)
    return result.model_copy(update={"photographs": tuple(photographs)})


def _translated(reasons: Sequence[Reason], tag: str) -> tuple[Reason, ...]:
    return tuple(each.model_copy(update={"advice": language(tag).advice(each.code, each.advice)}) for each in reasons)
