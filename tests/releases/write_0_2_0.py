"""Wrote the folder 0.2.0 beside it: a data folder, and the replies that the release gave about it.

Run it in a checkout of release 0.2.0 (aa34213), whose helpers it uses: `PYTHONPATH=. python THIS_FILE FOLDER`.
Every photograph is made from scikit-image's retina, which is CC0.
"""

import json
import shutil
import sqlite3
import sys
import tempfile
import unicodedata
from contextlib import closing
from pathlib import Path

import numpy as np
from fastapi.testclient import TestClient
from skimage.data import retina
from tests.kit.exudative import exudative_retina
from tests.kit.made_retinas import jpeg, photographed
from tests.kit.programme import UIDS, Programme, address, instance

from service.app import create_app
from store.settings import Settings
from store.store import Store

SCREENING = "exudates,drusen,retinopathy,conditions"


def shot(eye, *, mirrored=False):
    pixels = photographed(eye, side=600)[0]
    return jpeg(np.ascontiguousarray(pixels[:, ::-1] if mirrored else pixels))


def fill(admin, grader):
    """Each record's id, by a name for it."""
    made = {"earlier": admin.exam(shot(retina()), patient="P-1", taken_at="2024-03-04T10:00:00Z", analyses=SCREENING)}
    eyes = shot(exudative_retina()[0]), shot(retina(), mirrored=True)
    made["signed"] = admin.exam(*eyes, patient="P-1", taken_at="2025-03-04T10:00:00Z", analyses=SCREENING)
    grader.sign(made["signed"], "urgent", note="First thoughts.")
    grader.sign(made["signed"], "refer", note="Exudates.", eyes={"left": {"retinopathy_grade": 2, "maculopathy": True}})

    for name in ("retaken", "refiled", "new_protocol", "bereft"):
        made[name] = admin.exam(to=admin.exam(patient=name, reference="visit-17"))
        grader.sign(made[name], "urgent" if name == "retaken" else "routine", note=f"Of the {name} visit.")
    admin.exam(to=made["retaken"])
    admin.patch(made["refiled"], patient="another")
    admin.patch(made["new_protocol"], protocol="two-field")
    admin.delete(address(made["bereft"]["jobs"][0]))

    for form in ("NFC", "NFD"):
        made[form] = admin.exam(patient=unicodedata.normalize(form, "José1"))
    grader.sign(made["NFD"], "refer")
    made["loose"] = admin.job(patient="P-2", reference="loose")
    made["archived"] = admin.job(patient="P-2", priority="batch")

    header = {"PatientName": "Test^Fundus", "PatientBirthDate": "19600102", "PatientSex": "F", "AccessionNumber": "A1"}
    made["withdrawn"] = admin.stow(instance(**UIDS, PatientID="WRONG"))
    made["study"] = admin.read(admin.stow(instance(**UIDS, PatientID="P-3", **header))["exam_id"])
    admin.work()
    return {name: each["id"] for name, each in made.items()}


def write(folder, scratch):
    settings = Settings(data_dir=scratch, exam_quiet_s=0.001)
    Store(settings).database.migrate()
    with TestClient(create_app(settings)) as api:
        admin = Programme(api, "clinic", name="Admin")
        grader = admin.colleague("grader", "Grader One")
        ids = fill(admin, grader)
        replies = {name: admin.read(each) for name, each in ids.items()}
        reviews = {name: admin.get(f"{address(each)}/reviews")["data"] for name, each in ids.items() if "exam" in each}
    shutil.copytree(scratch / "files", folder / "data" / "files")
    with closing(sqlite3.connect(scratch / "fundusight.sqlite3", isolation_level=None)) as database:
        database.execute("VACUUM INTO ?", [str(folder / "data" / "fundusight.sqlite3")])
    keys = {"admin": admin.headers, "grader": grader.headers}
    (folder / "replies.json").write_text(json.dumps({"headers": keys, "replies": replies, "reviews": reviews}) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        write(Path(sys.argv[1]), Path(temporary))
