"""The routes by which graders take a visit, let it go, or pass it to an arbitrator."""

from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import ConfigDict, Field, StringConstraints

from clinical import holds
from clinical.reading import pass_to_arbitrator
from core.values import Frozen
from service.http.access import Authenticated
from service.http.envelope import Id, json_response
from service.routes.reviews import EXAM_FIRST
from service.routes.worklist import ExamFilters
from service.views.exams import Exam, Hold
from store.kinds import EXAM

router = APIRouter(prefix="/v1/exams", tags=["Reviews"])


class NextExam(ExamFilters):
    """The search's filters narrow the choice."""

    model_config = ConfigDict(json_schema_extra={"examples": [{}]})

    skip: list[Annotated[str, Field(max_length=64)]] = Field(default=[], max_length=500, description="Exams' ids.")
    peek: bool = Field(default=False, description="Only say which it would be: hold nothing, and let nothing go.")


class PassingNote(Frozen):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"note": "Is this a new vessel?"}]})

    note: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]


@router.post("/next", response_model=Exam, responses={204: {"description": "Nothing waits for this person."}})
def next_exam(caller: Authenticated, wanted: NextExam | None = None) -> Response:
    """Hold the worst waiting exam that the caller may read, for five minutes, and let go of any other."""
    wanted = wanted or NextExam()
    with caller.store.read() as connection:
        query = wanted.query(connection, caller.key)
        if wanted.peek:
            exam = holds.next_to_read(connection, caller.key, query, wanted.skip)
    if not wanted.peek:
        with caller.transaction() as transaction:
            exam = holds.take_next(transaction, caller.key, query, wanted.skip)
    if exam is None:
        return Response(status_code=204)
    caller.note(exam)
    with caller.store.read() as connection:
        return json_response(Exam.render_all(connection, [exam], caller.key)[0])


@router.put("/{id}/hold")
def hold_exam(caller: Authenticated, exam_id: Id) -> Hold:
    """Take or renew the hold, for five minutes. Answers 409 if somebody else has it."""
    with caller.transaction() as transaction:
        exam = caller.require(transaction.connection, EXAM, exam_id)
        return Hold.of(holds.hold(transaction, exam, caller.key), caller.key)


@router.delete("/{id}/hold", status_code=204)
def release_exam(caller: Authenticated, exam_id: Id) -> None:
    """Let go of the caller's own hold, if there is one."""
    with caller.transaction() as transaction:
        exam = transaction.require(caller.require(transaction.connection, EXAM, exam_id))
        holds.let_go(transaction.connection, exam.id, caller.key.person)


@router.post("/{id}/arbitration", response_model=Exam, dependencies=EXAM_FIRST)
def pass_exam(caller: Authenticated, exam_id: Id, given: PassingNote) -> Response:
    """Pass a waiting exam to an arbitrator, who then sees every reading of it."""
    with caller.transaction() as transaction:
        exam = caller.require_unnoted(transaction.connection, EXAM, exam_id)
        pass_to_arbitrator(transaction, exam, caller.key, given.note)
        return json_response(Exam.render_all(transaction.connection, [transaction.require(exam)], caller.key)[0])
