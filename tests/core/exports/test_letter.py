import re
from dataclasses import replace
from datetime import date

import pytest

from core.exports.report.artifacts import LETTER
from core.exports.report.letter import EVERYDAY_WORDS
from core.exports.report.visit import Grades, House
from core.exports.report.wording import CONDITION_LABELS
from testkit.made_reports import LETTERHEAD, SUBJECT, both_eyes, drawn, one_eyed, text_of
from testkit.made_visits import pages_of, shot, signature, visit

DUE = date(2026, 4, 17)


@pytest.mark.parametrize(
    ("outcome", "english", "spanish"),
    [
        ("urgent", "urgent attention.*Contact us today.*emergency department", "atención urgente.*vaya a urgencias"),
        ("refer", "You need to see an eye specialist", "Necesita ver a un especialista"),
        ("ungradable", "could not check.*does not tell us that your eyes are healthy", "no sabemos si sus ojos"),
        ("routine", "You do not need to see.*next screening is due", "no necesita ver.*próxima revisión"),
    ],
)
def test_it_gives_the_result_what_to_do_by_when_and_whom_to_ring(outcome, english, spanish):
    made = both_eyes(signature=signature(outcome), subject=SUBJECT, letterhead=LETTERHEAD, due_on=DUE)
    for tag, words, day in (("en", english, "17 April 2026"), ("es", spanish, "17 de abril de 2026")):
        (page,) = pages_of(drawn(LETTER, replace(made, house=House(language=tag))))
        assert re.search(words, page)
        assert all(each in page for each in (day, "Northside Eye Screening", "12 Harbour Road", "Test, One Two"))
        assert page.count("555 0100") == 2
        assert ("Ningún profesional clínico ha revisado" in page) == (tag == "es")


def test_it_tells_the_graders_findings_in_everyday_words_and_leaves_out_the_note():
    grades = {"left": Grades(4, True, findings=("cataract",)), "right": Grades(gradable=False, findings=("cataract",))}
    text = text_of(both_eyes(signature=signature("urgent", note="Query melanoma.", grades=grades)), LETTER)
    for words in ("Right eye: the photographs were not clear enough.", "Both eyes: clouding", "Left eye: new, weak"):
        assert words in text
    assert not re.search("melanoma|retinopathy|maculopathy|proliferative|software", text, re.IGNORECASE)
    assert EVERYDAY_WORDS.keys() == CONDITION_LABELS.keys()


def test_it_says_nothing_of_an_eye_that_was_not_graded_or_is_absent():
    assert "What we saw" not in text_of(one_eyed(signature=signature()), LETTER)
    assert "Right eye: we have no photograph." in text_of(visit(shot("left"), signature=signature("refer")), LETTER)


def test_it_owns_to_a_replaced_letter_and_a_doubt_about_the_patient():
    text = text_of(both_eyes(signature=signature(), amended=True, patient_is_disputed=True), LETTER)
    assert re.search("replaces any earlier letter.*check that these photographs are yours", text)


def test_the_longest_is_whole_on_one_page():
    everything = Grades(4, True, False, tuple(EVERYDAY_WORDS))
    made = both_eyes(
        signature=signature("urgent", reviewer="Reviewer " * 14, grades={"left": everything, "right": Grades(3)}),
        subject=replace(SUBJECT, name="Name " * 50, identifier="7" * 128),
        letterhead=replace(LETTERHEAD, address="A line of the address\n" * 8),
        **{"house": House(language="es", paper="letter"), "amended": True, "patient_is_disputed": True, "due_on": DUE},
    )
    (page,) = pages_of(drawn(LETTER, made))
    assert "esta traducción" in page


def test_an_unsigned_visit_has_none():
    with pytest.raises(ValueError, match="signed"):
        drawn(LETTER, both_eyes(unconfirmed=signature("urgent")))
