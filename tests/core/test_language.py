import re

import polib
import pytest

from core.language import ENGLISH, FOLDER, LANGUAGES, Language, language, read_catalogue
from testkit.catalogues import sentences, terms


def gaps(text):
    return sorted(re.findall(r"\{.*?\}", text))


@pytest.mark.parametrize("tag", [each for each in LANGUAGES if each != ENGLISH])
def test_a_catalogue_has_every_sentence_and_code_with_the_same_gaps(tag):
    translations, said = language(tag).translations, sentences()
    assert [each for each in (*said, *terms()) if each not in translations] == []
    assert [each for each in said if gaps(each) != gaps(translations[each])] == []
    assert {each.msgid for each in polib.pofile(str(FOLDER / f"{tag}.po")) if not each.msgctxt} == set(said)


def test_what_is_not_yet_translated_is_said_in_english(tmp_path):
    entries = ('msgid "Born"\nmsgstr "Né"', '#, fuzzy\nmsgid "Name"\nmsgstr "Non"', 'msgid "Sex"\nmsgstr ""')
    (path := tmp_path / "fr.po").write_text("\n\n".join(entries), encoding="utf-8")
    french = Language("fr", read_catalogue(path))
    assert [french.say(each) for each in ("Born", "Name", "Sex")] == ["Né", "Name", "Sex"]
    assert french.advice("haze", "Blink.") == "Blink."


def test_a_value_is_not_read_for_gaps():
    assert language("es").say("Call us on {number}.", number="{0}") == "Llámenos al {0}."
