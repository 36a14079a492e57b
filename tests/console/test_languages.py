"""The console's catalogues are whole, and the page speaks the browser's language or the one chosen."""

import re

import polib
import pytest
from playwright.sync_api import expect

from core.analyses.quality.reasons import ADVICE
from core.language import language
from core.pipeline.triage_rule import SIGN_REASONS
from service.console_messages import FOLDER, TAGS, messages_in
from testkit.support import finished, post_job
from tests.console.driving import drop, from_menu, grey_jpeg, post_visit, restate, sign_in, title
from tests.console.messages import template


def gaps(sentence):
    return set(re.findall(r"\{\w+\}", sentence))


@pytest.mark.parametrize("tag", TAGS[1:])
def test_every_sentence_is_translated_with_its_gaps_and_none_is_left_over(tag):
    translations, wanted = messages_in(tag).translations, template()
    assert [english for english in wanted if english not in translations] == []
    for english, plural in wanted.items():
        forms = translations[english] if plural else [translations[english]]
        assert all(gaps(form) == gaps(english) for form in forms), english
    assert {entry.msgid for entry in polib.pofile(str(FOLDER / f"{tag}.po")) if not entry.msgctxt} <= set(wanted)
    assert {*(f"advice.{code}" for code in ADVICE), *(f"reason.{each.code}" for each in SIGN_REASONS)} <= {
        *translations
    }


def test_a_spanish_browser_is_spoken_to_in_spanish_until_english_is_chosen(new_page, client):
    page = sign_in(new_page(locale="es-MX"), client)
    expect(title(page)).to_have_text("Nueva visita")
    page.keyboard.type("P-1")
    drop(page, {"1.jpg": grey_jpeg(), "2.txt": b"Not a picture.", "3.txt": b"Nor is this."})
    banner = page.locator(".verdict")
    expect(banner).to_contain_text("Repetir" + language("es").advice("not_fundus", ""))
    expect(banner).to_contain_text("Se rechazaron 2 archivos.")
    expect(page.locator(".file .failure")).to_have_text(["El archivo no es una imagen que se pueda leer."] * 2)
    assert page.evaluate("document.documentElement.lang") == "es"
    page.get_by_label("Idioma").select_option("en")
    expect(banner).to_contain_text("Retake" + ADVICE["not_fundus"])


def test_a_refused_entry_is_named_in_spanish(new_page, client):
    page, exam = sign_in(new_page(locale="es-MX"), client), post_visit(client, grey_jpeg(), patient="P-1")
    page.goto(f"/#/exams/{exam['id']}")
    from_menu(page, "Visita", "Corregir los datos")
    page.get_by_label("Nombre").fill("Ruiz\x07")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text(re.compile(r"válido\. \(Nombre\)$"))


@pytest.mark.parametrize(("code", "words"), [("time_limit", "tardó demasiado"), ("worker_crashed", "se interrumpió")])
def test_a_failed_analysis_is_explained_in_spanish(new_page, client, code, words):
    page, (job,) = sign_in(new_page(locale="es-MX"), client), post_visit(client, grey_jpeg())["jobs"]
    failed = {"status": "failed", "result": None, "error": {"code": code, "detail": "In English."}}
    restate(page, f"**/v1/jobs/{job}*", lambda shown: shown.update(failed))
    page.goto(f"/#/jobs/{job}")
    expect(page.locator(".notice")).to_contain_text(words)


def test_a_long_figure_breaks_no_word_of_its_heading(new_page, client):
    page = sign_in(new_page(locale="es-MX"), client)
    page.goto(f"/#/jobs/{finished(client, post_job(client, analyses='cup'))['id']}")
    heading = page.locator("summary").get_by_text("Excavación papilar", exact=True)
    lines = """heading => {
        const word = new Range();
        word.setStart(heading.firstChild, 0);
        word.setEnd(heading.firstChild, heading.textContent.indexOf(" "));
        return word.getClientRects().length;
    }"""
    assert heading.evaluate(lines) == 1
