"""When a visit's report is issued, amended or taken back. `reporting` has it delivered."""

from clinical.follow_up import plan_follow_up
from clinical.grades import GRADING, OUTCOME_OF_FINDING, EyeGrades
from clinical.reporting import issue_report, withdraw_report
from clinical.runs import clinical_jobs, has_dicom_results
from clinical.standing import unreplaced
from clinical.visits import Visit, lock_visit, note_on_visit, state_of
from core.analyses.conditions.catalogue import CONDITIONS
from store.records import Record
from store.reviews import Review
from store.tables import now
from store.transaction import Transaction

_EMERGENCIES = {each.reason for each in CONDITIONS if each.level == "urgent"} | {"other_emergency"}


def report_on(transaction: Transaction, exam: Record, review: Review) -> None:
    """Plan the follow-up and issue the report, for a final review or an urgent one that cannot wait."""
    if review.final:
        note_on_visit(transaction, exam, editions=state_of(transaction.require(exam)).editions + 1, amended_at=None)
    visit = lock_visit(transaction, exam)
    agreeing = [review, *_still_counting(visit, review)]
    emergencies = [each for each in agreeing if _is_emergency(visit, each)]
    due_on = min((each.due_on for each in emergencies or agreeing if each.due_on), default=None)
    plan_follow_up(transaction, visit.exam, review.outcome, emergency=bool(emergencies), due_on=due_on)
    _issue(transaction, visit, review)


def amend_report(transaction: Transaction, before: Visit, after: Visit) -> None:
    """If a clerical change has altered what a signed report says, the report is issued again."""
    printed = [(each.exam.taken_at, each.exam.reference, each.details) for each in (before, after)]
    if after.signed and printed[0] != printed[1]:
        exam = note_on_visit(transaction, after.exam, editions=after.state.editions + 1, amended_at=now())
        _issue(transaction, lock_visit(transaction, exam), after.signed)


def take_back_report(transaction: Transaction, exam: Record) -> None:
    """Call it before the visit is refiled or erased. Its next report is then `final`, and not `amended`."""
    exam = transaction.require(exam)
    withdraw_report(transaction, exam, was_final=state_of(exam).editions > 0)
    note_on_visit(transaction, exam, editions=0, amended_at=None)


def _issue(transaction: Transaction, visit: Visit, review: Review) -> None:
    jobs = clinical_jobs(transaction.connection, visit.id)
    to_pacs = any(has_dicom_results(job) for job in jobs if not job.superseded_by)
    issue_report(transaction, visit.exam, review.id, visit.standing.report, to_pacs=to_pacs)


def _still_counting(visit: Visit, review: Review) -> list[Review]:
    """Earlier reviews with the same outcome whose emergency and due day still count beside this one's."""
    if review.stage == "arbitration":
        return []
    others = unreplaced([each for each in visit.every_review if each.id != review.id])
    return [each for each in others if each.outcome == review.outcome and not (each.final and review.final)]


def _is_emergency(visit: Visit, review: Review) -> bool:
    """Whether the signer confirms an emergency, or signs `urgent` with no severe grade where one is suspected."""
    eyes = EyeGrades.model_validate(review.eyes).by_eye.values()
    if any(OUTCOME_OF_FINDING[name] == "urgent" for eye in eyes for name in eye.findings):
        return True
    grades = {GRADING.retinopathy[eye.retinopathy_grade or 0] for eye in eyes}
    reasons = visit.result.triage.reasons if visit.result and visit.result.triage else ()
    return review.outcome == "urgent" and "urgent" not in grades and any(each.code in _EMERGENCIES for each in reasons)
