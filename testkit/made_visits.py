"""Visits whose results are written by hand, for reports, and ways to read those reports."""

import io
import json
import tempfile
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from fhir.resources.R4B.bundle import Bundle
from pypdf import PdfReader

from core.analyses.conditions.result import Condition
from core.exports.report.fhir import RESULT_FIELDS
from core.exports.report.visit import Signature, Subject, Visit
from core.pipeline import running
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.options import Options
from core.pipeline.triage_rule import triage_of
from core.screening.exams.sorting import ExamJob
from core.screening.exams.summary import summarise
from testkit.made_retinas import jpeg, retina

TAKEN_AT = datetime(2026, 3, 4, 12, 30, tzinfo=UTC)
_FOLDER = tempfile.TemporaryDirectory()


@cache
def _healthy():
    path = Path(_FOLDER.name, "retina.jpg")
    path.write_bytes(jpeg(retina()))
    assessed = running.assess(path, Options())
    made = running.examine(path, Options(), assessed)
    # What is written on top of it must not change its meaning each time that the models are trained.
    conditions = made.result.conditions.model_copy(update={"abnormal": Condition(present=False, probability=0.01)})
    result = made.result.model_copy(update={"conditions": conditions})
    return AnalysedPhotograph(lambda: path, Options(), result, {**assessed.files, **made.files})


def shot(eye, field="macula", **sections):
    """The healthy retina's analysis, as of this eye and field, with sections removed or their values changed."""
    source = _healthy()
    sections["anatomy"] = {"eye": eye, "field": field}
    changed = {name: new and getattr(source.result, name).model_copy(update=new) for name, new in sections.items()}
    result = source.result.model_copy(update=changed)
    result = result.model_copy(update={"triage": triage_of(result)})
    return AnalysedPhotograph(source.upload, source.options, result, source.files)


def exudates(present, near=None, count=0):
    return {"present": present, "within_one_dd": near, "count": count}


def visit(*shots, protocol=None, reruns=(), **more):
    """The shot at each place in `reruns` is another run of the one before it."""
    photographs = {f"job_{place}": each for place, each in enumerate(shots)}
    jobs = [
        ExamJob(f"job_{place}", each.options, each.result, f"job_{place - 1}" if place in reruns else None)
        for place, each in enumerate(shots)
    ]
    result = summarise(jobs, protocol)
    usual = {"subject": Subject("patient_1", "P-1042"), "result": result}
    return Visit(exam_id="exam_1", clinic="northside", taken_at=TAKEN_AT, photographs=photographs, **usual | more)


def visits_with_an_extra_shot():
    """Two clear eyes and one more shot; and whether that keeps the left eye from being cleared of a cataract."""
    cataract, quality = _healthy().result.conditions.cataract, _healthy().result.quality
    # Without `emergency` they have no score, as results of release 0.2.0, which alone can be undecided.
    unsure, seen = (
        {"conditions": {"cataract": cataract.model_copy(update={"present": each}), "emergency": None}}
        for each in (None, True)
    )
    lesser, poor = (
        {"quality": {"score": quality.score - 0.1}},
        {"quality": {"verdict": "retake", "score": 1.5, "grade": 2}},
    )

    def beside(*extra, **more):
        return visit(shot("left"), shot("right"), *extra, **more)

    def rerun_unscreened(eye):
        return beside(shot(eye, **poor, **seen), shot(eye, **poor, conditions=None), reruns=[3])

    return {
        "clear": (beside(shot("left", **lesser), shot(None)), False),
        "poor and retaken": (beside(shot("left", **poor, **unsure), shot(None, **poor, **unsure)), False),
        "undecided and surpassed": (beside(shot("left", **lesser, **unsure)), True),
        "undecided, of no field": (beside(shot("left", None, **unsure)), True),
        "undecided, of no eye": (beside(shot(None, **unsure)), True),
        "not screened": (beside(shot("left", **lesser, conditions=None)), True),
        "a sign, of no eye": (beside(shot(None, **poor, **seen)), True),
        "a sign in an earlier run": (rerun_unscreened("left"), True),
        "a sign in an earlier run, of no eye": (rerun_unscreened(None), True),
        "a field is missing": (beside(protocol="two-field"), True),
    }


def signature(outcome="routine", **more):
    usual = {"review_id": "review_1", "number": 1, "reviewer": "Grader One", "signed_at": TAKEN_AT.replace(day=6)}
    return Signature(outcome=outcome, **usual | more)


def pages_of(pdf):
    """Each page's text, on one line."""
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf), strict=True).pages]


class Fhir:
    """A bundle that has passed `fhir.resources`, and the rules of R4 that it leaves out."""

    def __init__(self, content):
        Bundle.model_validate_json(content)
        self.resources = {entry["fullUrl"]: entry["resource"] for entry in json.loads(content)["entry"]}
        assert len(self.resources) == len(json.loads(content)["entry"])
        self._check(list(self.resources.values()))
        (self.report,) = self.all("DiagnosticReport")
        assert [self.follow(each) for each in self.report["result"]] == self.all("Observation")
        for observation in self.all("Observation"):
            assert sum(key.startswith("value") or key == "dataAbsentReason" for key in observation) == 1

    def _check(self, value):
        assert value not in (None, "", [], {})
        if isinstance(value, dict) and "reference" in value:
            self.follow(value)
        for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            self._check(each)

    def follow(self, reference):
        return self.resources[reference["reference"]]

    def all(self, kind):
        return [each for each in self.resources.values() if each["resourceType"] == kind]

    @property
    def outcome(self):
        return self.report["conclusionCode"][0]["coding"][0]["code"].lower()

    def observation(self, code, eye=None):
        site = eye and f"{eye.capitalize()} eye"
        (found,) = (
            each
            for each in self.all("Observation")
            if code in [coding["code"] for coding in each["code"]["coding"]]
            and each.get("bodySite", {}).get("text") == site
        )
        return found

    def answer(self, code, eye=None):
        """Its words, or the code of the reason why it has none."""
        found = self.observation(code, eye)
        coded = found.get("valueCodeableConcept")
        return coded["text"] if coded else found["dataAbsentReason"]["coding"][0]["code"]

    def fields(self, eye):
        """The result's fields that it gives for the eye."""
        own = [each for each in self.all("Observation") if each.get("bodySite", {}).get("text", "").lower()[:-4] == eye]
        codes = [part["code"] for each in own for part in (each, *each.get("component", ()))]
        return {coding["code"] for code in codes for coding in code["coding"] if coding["system"] == RESULT_FIELDS}
