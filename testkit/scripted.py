"""A clinic whose photographs say what their analysis finds, so that tests of the record run no network."""

import io
import json
from dataclasses import replace
from functools import cache

from PIL import ExifTags, Image

from clinical.jobs import UPLOAD
from core.screening.comparison.result import ComparisonResult, FigureChange
from store.kinds import COMPARISON, JOB
from store.records import get_records
from store.sites import add_site, update_settings
from testkit.made_retinas import retina
from testkit.made_visits import shot
from testkit.programme import NOISE, Programme, address
from worker.steps import Outcome
from worker.wiring import KINDS

_GRADES = {"refer": 2, "urgent": 4}
_LEFT_OUT = dict.fromkeys(("spectral", "vasculature", "vessels"))


@cache
def photograph(eye, level="routine", *, whose="own", exif_time=None, drawable=False):
    """A JPEG. Two show one eye if `whose` is the same. A report needs one that is `drawable`."""
    script, exif = {"eye": eye, "level": level, "whose": whose, "drawable": drawable}, Image.Exif()
    if exif_time:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = exif_time
    buffer = io.BytesIO()
    Image.fromarray(retina() if drawable else NOISE).save(buffer, "JPEG", comment=json.dumps(script), exif=exif)
    return buffer.getvalue()


def both_eyes(level="routine", **script):
    """The left eye has this level, and the right is healthy."""
    return photograph("left", level, **script), photograph("right", **script)


@cache
def _analysed(eye, level):
    found = {"retinopathy": {"grade": _GRADES[level], "referable": True}} if level in _GRADES else {}
    return shot(eye, **_LEFT_OUT, **found)


def _script_of(store, job):
    """A DICOM file shows a healthy left eye."""
    content = store.storage.get(job.files[UPLOAD])
    if job.input["media_type"] != "image/jpeg":
        return {"eye": "left", "level": "routine", "whose": "own", "drawable": False}
    return json.loads(Image.open(io.BytesIO(content)).info["comment"])


def _analyse(store, job):
    script = _script_of(store, job)
    made = _analysed(script["eye"], script["level"])
    return Outcome(result=made.result, files=made.files if script["drawable"] else {}, columns={"verdict": "accept"})


def _compare(store, comparison):
    with store.read() as connection:
        whose = {_script_of(store, job)["whose"] for job in get_records(connection, comparison.input["jobs"])}
    figures = {"vasculature.avr": FigureChange(first=0.7, second=0.7, change=0)}
    return Outcome(
        result=ComparisonResult(method="scripted", model_version="0", same_eye=len(whose) == 1, figures=figures)
    )


class Scripted(Programme):
    kinds = KINDS | {JOB: replace(KINDS[JOB], step=_analyse), COMPARISON: replace(KINDS[COMPARISON], step=_compare)}

    def visit(self, level="routine", *, drawable=False, whose="own", **fields):
        """A complete one, analysed."""
        return self.exam(*both_eyes(level, whose=whose, drawable=drawable), analyses="", **fields)

    def single(self, image, expect=202, **fields):
        return self.job(image, expect, analyses="", **fields)

    def decide(self, exam, outcome, expect=201, **fields):
        """Sign the exam as it stands."""
        return self.sign(exam, outcome, expect, version=self.read(exam)["version"], **fields)

    def standing(self, exam):
        return tuple(self.read(exam)["standing"].values())

    def warnings(self, exam):
        return [each["code"] for each in self.settled(exam)["warnings"]]

    def next(self, **wanted):
        """The exam's id, or None."""
        reply = self.request("POST", "/v1/exams/next", json=wanted or None)
        return None if reply.status_code == 204 else self._json(reply, 200)["id"]

    def artifact(self, exam, name):
        return self.request("GET", f"{address(exam)}/artifacts/{name}")

    def configure(self, site=None, **settings):
        with self.store.database.write() as connection:
            update_settings(connection, self.clinic, site, **settings)

    def site_key(self, site, role="admin", **settings):
        """Adds the site."""
        with self.store.database.write() as connection:
            add_site(connection, self.clinic, site, **settings)
        return self.colleague(role, f"{role} at {site}", site=site)
