"""The languages of letters, reports and the photographer's advice.

English is written in the source. Any other language is one gettext file in this folder, named for its tag.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import polib

ENGLISH = "en"
FOLDER = Path(__file__).parent
LANGUAGES = (ENGLISH, *sorted(path.stem for path in FOLDER.glob("*.po")))


@dataclass(frozen=True)
class Language:
    """What its catalogue lacks is said in English."""

    tag: str
    translations: Mapping[str, str]

    def say(self, english: str, /, **values: object) -> str:
        """A sentence, with `values` in its named gaps.

        >>> language("en").say("Page {page} of {pages}", page=1, pages=2)
        'Page 1 of 2'
        """
        return self.translations.get(english, english).format(**values)

    def term(self, code: str, english: str) -> str:
        """The words for a code. Stored results keep their release's English, so that is no key."""
        return self.translations.get(code, english)

    def advice(self, code: str, english: str) -> str:
        """What the photographer should do about a quality reason.

        >>> language("es").advice("dirty_lens", "Clean the camera's front lens.")
        'Limpie la lente frontal de la cámara.'
        """
        return self.term(f"advice.{code}", english)


@cache
def language(tag: str) -> Language:
    """`tag` is one of `LANGUAGES`."""
    return Language(tag, {} if tag == ENGLISH else read_catalogue(FOLDER / f"{tag}.po"))


def read_catalogue(path: Path) -> dict[str, str]:
    """The finished translations, each under its code (`msgctxt`) if it has one, or else under its English."""
    return {entry.msgctxt or entry.msgid: entry.msgstr for entry in polib.pofile(str(path)).translated_entries()}


def translatable(english: str) -> str:
    """Marks a sentence that is kept in a table and said later, so that it is found for the catalogues."""
    return english
