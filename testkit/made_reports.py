"""Visits with a patient and a letterhead, and their documents."""

import io
from dataclasses import replace
from datetime import date

from PIL import Image

from core.exports.report.artifacts import PDF, draw_report
from core.exports.report.visit import Letterhead, Subject
from core.screening.exams.sorting import ExamJob
from core.screening.exams.summary import summarise
from testkit.made_visits import pages_of, shot, visit

Image.new("RGBA", (300, 100), "teal").save(_logo := io.BytesIO(), "PNG")
LETTERHEAD = Letterhead("Northside Eye Screening", "12 Harbour Road\nNorthside", "555 0100", _logo.getvalue())
SUBJECT = Subject("patient_1", "P-1042", "North Hospital", "Test^One^Two", date(1961, 5, 3), "female")


def both_eyes(**more):
    return visit(shot("left"), shot("right"), **more)


def one_eyed(**more):
    """The right eye is recorded as absent."""
    made = visit(shot("left"), **more)
    jobs = [ExamJob(job_id, each.options, each.result, None) for job_id, each in made.photographs.items()]
    return replace(made, result=summarise(jobs, None, absent_eye="right"))


def drawn(name, of):
    return b"".join(draw_report(name, of).chunks)


def text_of(of, name=PDF):
    return " ".join(pages_of(drawn(name, of)))
