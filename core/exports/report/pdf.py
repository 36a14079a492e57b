"""The doctor's report as a page."""

from typing import Any

import cv2
import numpy as np

from core.exports.report.content import EyeReport, Part, Report
from core.exports.report.stationery import patient_fields, print_page, stated
from core.exports.report.wording import TITLE, VIEWS
from core.imaging.encoding import jpeg
from core.language import translatable
from core.pipeline.analysed import AnalysedPhotograph

# About 300 dots an inch on the page, and a quarter of a 12 MP photograph's height, which is quick to decode.
_PICTURE_PX = 700
_STATUSES = {
    "preliminary": translatable("PRELIMINARY"),
    "final": translatable("FINAL"),
    "amended": translatable("FINAL, AMENDED"),
}
_SEXES = {
    "female": translatable("female"),
    "male": translatable("male"),
    "other": translatable("other"),
    "unknown": translatable("unknown"),
    None: "",
}


def write_pdf(report: Report) -> bytes:
    visit, say = report.visit, report.wording.say
    pictures = {str(eye.eye): _picture(visit.photographs[eye.shot.job_id]) for eye in report.eyes if eye.shot}
    taken = say("Photographed") if visit.time_is_stated else say("Photographs received")
    glossary = say("The macula gives sharp sight, and the fovea is its centre.")
    units = say("DD is one diameter of the optic disc, about 1.8 mm. Areas are approximate.")
    words = {
        "title": say(TITLE),
        "status": say(_STATUSES[visit.status]),
        "who": patient_fields(visit.filing) + stated((say("Sex"), say(_SEXES[visit.subject.sex]))),
        "when": stated(
            (taken, report.wording.minute(visit.taken_at)),
            (say("Referred by"), visit.referrer),
            (say("Accession number"), visit.accession),
            (say("Reference"), visit.reference),
        ),
        "tone": tone_of(report),
        "headline": report.headline,
        "advice": report.advice,
        "warnings": [(say("Warning"), each) for each in report.warnings],
        "remarks": list(report.remarks),
        "signer": report.signer,
        "finding": say("Finding"),
        "eyes": [eye.label for eye in report.eyes],
        "parts": [_part(each) for each in report.parts],
        "pictures": [{"caption": _caption(report, eye), "file": eye.shot and f"{eye.eye}.svg"} for eye in report.eyes],
        "small_print": [*report.limits, *(() if visit.signature else (glossary, units))],
    }
    footer = [say(_STATUSES[visit.status]), visit.exam_id, *([report.review.review_id] if report.review else ())]
    return print_page(
        "report.typ",
        words,
        filing=visit.filing,
        letterhead=visit.letterhead,
        dated=report.issued_at,
        footer=footer,
        pictures=pictures,
    )


def tone_of(report: Report) -> str:
    if report.outcome in ("urgent", "refer"):
        return report.outcome
    # Only a signer may give the all-clear.
    return "clear" if report.visit.signature and report.outcome == "routine" else "plain"


def _part(part: Part) -> dict[str, Any]:
    rows = [
        {"label": row.label, "cells": [[each._asdict() for each in cell] for cell in row.cells]} for row in part.rows
    ]
    return vars(part) | {"rows": rows}


def _caption(report: Report, eye: EyeReport) -> str:
    view = report.wording.say(VIEWS[eye.shot.field]) if eye.shot else report.photographs(eye).lower()
    return f"{eye.label}, {view}"


def _picture(source: AnalysedPhotograph) -> bytes:
    """The field of view without its margins."""
    outline = np.array(source.fov.outline, np.float32)
    zoom = min(1, _PICTURE_PX / np.ptp(outline, axis=0).max())
    pixels = source.pixels(round(zoom * max(source.size())))
    x, y, width, height = cv2.boundingRect(outline.clip(0) * pixels.shape[1] / source.fov.width)
    return b"".join(jpeg(pixels[y : y + height, x : x + width]).chunks)
