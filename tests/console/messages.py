"""Everything that the console says. `python -m tests.console.messages TAG` updates or starts that language's file."""

import json
import re
import sys
from typing import get_args

import polib

from core.analyses.obstacles import TO_EVERY_ANALYSIS, TO_SCREENING
from core.analyses.quality.reasons import ADVICE
from core.language import LANGUAGES, language
from service.console_messages import FOLDER
from service.routes.analyses import _ANALYSES, Group

_STRING = r'\s*("(?:[^"\\]|\\.)*")'
_SENTENCE = re.compile(rf"\b(?:t|rich)\({_STRING}|\btn\({_STRING},{_STRING}")
_TRIAGE_CODES = (
    "possible_emergency",
    "no_landmarks",
    "macula_not_cleared",
    "disc_not_cleared",
    "undecided",
    "not_summed_up",
)
_OTHER_CODES = ("not_analysed", "poor_photograph", "not_measured", "different_methods", "disputed_patient", "external")


def written():
    """Each sentence in the modules, with its plural if it is about a count."""
    for path in sorted(FOLDER.parent.rglob("*.js")):
        for plain, one, several in _SENTENCE.findall(path.read_text()):
            yield json.loads(plain or one), json.loads(several or '""')


def declared():
    """The labels of `GET /v1/analyses`. The chance of a condition is shown beside its name, with no label."""
    yield from (each.label for each in (*_ANALYSES.protocols, *_ANALYSES.grading.findings))
    for analysis in _ANALYSES.data:
        shown = [each for each in analysis.measurements if not each.name.endswith(".probability")]
        yield from (each.label for each in (analysis, *analysis.options, *analysis.layers, *shown))
        yield from (choice for option in analysis.options for choice in option.choices.values())
        yield from (answer.code.meaning for each in shown for answer in each.answers)


def worded():
    """The codes that the console shows as words."""
    codes = [*ADVICE, *(each.code for each in (*TO_EVERY_ANALYSIS, *TO_SCREENING)), *_TRIAGE_CODES, *_OTHER_CODES]
    codes += [each.code for each in _ANALYSES.findings if not each.code.startswith("suspected_")]
    codes += [*get_args(Group), *_ANALYSES.change_colours, "disc", "macula", "temporal"]
    return (code.replace("_", " ").capitalize() for code in codes)


def template():
    plurals = dict.fromkeys([*declared(), *worded()], "") | dict(written())
    return {english: plurals[english] for english in sorted(plurals)}


def update(tag):
    """Entries for a code, which have a `msgctxt`, are left as they are."""
    path = FOLDER / f"{tag}.po"
    catalogue = polib.pofile(str(path) if path.exists() else "", wrapwidth=120)
    catalogue.metadata.setdefault("Content-Type", "text/plain; charset=UTF-8")
    catalogue.metadata.setdefault("Plural-Forms", "nplurals=2; plural=(n != 1);")
    known = {entry.msgid: entry for entry in catalogue if not entry.msgctxt}
    shared = language(tag).translations if tag in LANGUAGES else {}
    catalogue[:] = [entry for entry in catalogue if entry.msgctxt] + [
        known.get(one)
        or polib.POEntry(msgid=one, msgid_plural=several, msgstr_plural={0: "", 1: ""} if several else {})
        for one, several in template().items()
        if one in known or one not in shared
    ]
    catalogue.save(str(path))


if __name__ == "__main__":
    update(sys.argv[1])
