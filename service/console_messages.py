"""The console's words in each language: one gettext file for each, beside that of the reports and the advice."""

import gettext
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import polib

from core.analyses.quality.reasons import ADVICE
from core.language import ENGLISH, language
from core.values import Frozen

FOLDER = Path(__file__).with_name("console") / "languages"
TAGS = (ENGLISH, *sorted(path.stem for path in FOLDER.glob("*.po")))
_COUNTS = range(200)
"""Every language's plural of a larger count is that of 100 plus its last two digits."""


class Messages(Frozen):
    language: str
    languages: tuple[str, ...] = TAGS
    translations: dict[str, str | list[str]]
    """By code, or else by English. A sentence about a count has a list of forms."""
    plural_forms: tuple[int, ...] = ()
    """Which form each count takes."""


def best_language(wanted: Iterable[str]) -> str:
    """The first of a browser's tags that the console speaks.

    >>> best_language(["de-DE", "es-MX", "en"])
    'es'
    """
    return next((each for tag in wanted for each in (tag, tag.partition("-")[0]) if each in TAGS), ENGLISH)


@cache
def messages_in(tag: str) -> Messages:
    if tag == ENGLISH:
        # Results give their advice in the site's language, which need not be this user's.
        return Messages(language=tag, translations={f"advice.{code}": advice for code, advice in ADVICE.items()})
    catalogue = polib.pofile(str(FOLDER / f"{tag}.po"))
    own = {
        entry.msgctxt or entry.msgid: entry.msgstr or [form for _, form in sorted(entry.msgstr_plural.items())]
        for entry in catalogue.translated_entries()
    }
    form_of = gettext.c2py(catalogue.metadata["Plural-Forms"].partition("plural=")[2].rstrip("; "))
    return Messages(
        language=tag, translations={**language(tag).translations, **own}, plural_forms=tuple(map(form_of, _COUNTS))
    )
