"""The route that records what became of a recall or a referral."""

from fastapi import APIRouter

from clinical.follow_up import FollowUp, FollowUpChange, change_follow_up, no_follow_up
from clinical.visits import read_visit
from service.http.access import Authenticated
from service.http.envelope import Id
from store.kinds import EXAM

router = APIRouter(prefix="/v1/exams/{id}", tags=["Exams"])


@router.patch("/follow-up")
def update_follow_up(caller: Authenticated, exam_id: Id, change: FollowUpChange) -> FollowUp:
    """Record that the patient was booked, was seen, did not come or declined, or move the day. It is audited."""
    with caller.transaction() as transaction:
        exam = transaction.require(caller.require(transaction.connection, EXAM, exam_id))
        if read_visit(transaction.connection, exam, caller.key).masked:
            raise no_follow_up()
        return change_follow_up(transaction, exam, change, caller.site)
