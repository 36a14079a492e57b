"""What every printed document has: the letterhead, whose it is, and the margins."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from core.exports.report.filing import PersonName
from core.exports.report.typesetting import typeset
from core.exports.report.visit import Filing, Letterhead
from core.exports.report.wording import Wording
from core.imaging.photograph import PRODUCT_NAME

Fields = list[tuple[str, str]]

_PAPERS = {"a4": "a4", "letter": "us-letter"}
_RUNNING_HEAD_CHARACTERS = 64


def print_page(
    template: str,
    words: dict[str, Any],
    *,
    filing: Filing,
    letterhead: Letterhead,
    dated: datetime,
    footer: Sequence[str],
    pictures: dict[str, bytes],
) -> bytes:
    wording = Wording(filing.house)
    say = wording.say
    logo = {"logo": letterhead.logo} if letterhead.logo else {}
    telephone = letterhead.telephone and say("Telephone: {number}", number=letterhead.telephone)
    identifier, utc = filing.subject.identifier, dated.astimezone(UTC)
    shortened = identifier[:_RUNNING_HEAD_CHARACTERS] + "…" * (len(identifier) > _RUNNING_HEAD_CHARACTERS)
    shared = {
        "language": filing.house.language.partition("-")[0],
        "paper": _PAPERS[filing.house.paper],
        "dated": {unit: getattr(utc, unit) for unit in ("year", "month", "day", "hour", "minute", "second")},
        "letterhead": {
            "name": filing.sender,
            "lines": [*lines_of(letterhead.address), *lines_of(telephone)],
            "logo": bool(logo),
        },
        "logo": say("Logo"),
        "running_head": identifier and f"{say('Patient')}: {shortened}",
        "footer": " · ".join((PRODUCT_NAME, *footer)),
        "page_number": say("Page {page} of {pages}", page="{page}", pages="{pages}"),
        "small_print": [each for each in (*words["small_print"], wording.translation_notice) if each],
        "spelling": say("A character that cannot be printed is given by its Unicode number, in square brackets."),
    }
    return typeset(template, words | shared, pictures | logo)


def patient_fields(filing: Filing) -> Fields:
    wording, subject = Wording(filing.house), filing.subject
    say = wording.say
    return stated(
        (say("Name"), PersonName.of(subject.name).text),
        (say("Patient"), subject.identifier or say("not recorded")),
        (say("Identifier issued by"), subject.issuer),
        (say("Born"), wording.day(subject.birth_date) if subject.birth_date else ""),
    )


def stated(*fields: tuple[str, str]) -> Fields:
    return [(label, value) for label, value in fields if value.strip()]


def lines_of(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]
