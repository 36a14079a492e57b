"""What is said of a report that is taken back. It repeats none of the findings, and names no other patient."""

from core.exports.report.stationery import patient_fields, print_page, stated
from core.exports.report.visit import Letterhead, Withdrawal
from core.exports.report.wording import TITLE, Wording


def notice_of(withdrawal: Withdrawal) -> tuple[str, str, str]:
    """The headline, what to do, and why."""
    wording = Wording(withdrawal.filing.house)
    return (
        wording.say("This report is withdrawn"),
        wording.say("Do not rely on it. Review any decision that was based on it."),
        wording.say(
            "The visit of {day} was filed under the wrong patient, or has been deleted.",
            day=wording.day(withdrawal.filing.taken_at),
        ),
    )


def write_notice(withdrawal: Withdrawal) -> bytes:
    filing, wording = withdrawal.filing, Wording(withdrawal.filing.house)
    headline, advice, why = notice_of(withdrawal)
    words = {
        "title": wording.say(TITLE),
        "who": patient_fields(filing) + stated((wording.say("Accession number"), filing.accession)),
        "opening": [],
        "tone": "urgent",
        "headline": headline,
        "advice": advice,
        "remarks": [why],
        "parts": [],
        "signer": [(wording.say("Withdrawn on"), wording.minute(withdrawal.withdrawn_at))],
        "small_print": [],
    }
    return print_page(
        "letter.typ",
        words,
        filing=filing,
        letterhead=Letterhead(),
        dated=withdrawal.withdrawn_at,
        footer=[filing.exam_id],
        pictures={},
    )
