"""A clinic whose API and worker run in the test's own process, so that the test decides when work is done."""

import json
from functools import cache

import numpy as np
import sqlalchemy as sa
from skimage.data import retina
from typer.testing import CliRunner

from service.cli import app
from store.clinics import update_clinic
from store.keys import create_key
from store.tables import metadata
from testkit.made_dicom import file_bytes, jpeg_dataset, related
from testkit.made_retinas import jpeg, other_eye, photographed
from worker.runner import Runner
from worker.wiring import KINDS

# No fundus, so that its job ends with the verdict.
NOISE = np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype=np.uint8)
UIDS = {"StudyInstanceUID": "1.2.3", "SeriesInstanceUID": "1.2.3.4", "SOPInstanceUID": "1.2.3.4.5"}


@cache
def left_eye(turn_deg=0, *, another=False):
    return jpeg(photographed(other_eye() if another else retina(), turn_deg=turn_deg, side=700)[0])


def instance(pixels=NOISE, **attributes):
    return file_bytes(jpeg_dataset(pixels, **attributes))


class Programme:
    """`get`, `post`, `patch` and `delete` return the reply's JSON, and fail unless its status is the one expected."""

    kinds = KINDS

    def __init__(self, api, clinic, **key):
        self.api, self.clinic = api, clinic
        self.store = api.app.state.shared.store
        with self.store.database.write() as connection:
            self.headers = {"Authorization": f"Bearer {create_key(connection, clinic, **key)}"}

    def colleague(self, role, name=None, **key):
        return type(self)(self.api, self.clinic, role=role, name=name, **key)

    def connect(self, listener):
        """Deliveries are then recorded. They stay queued, unless the test works their lane."""
        settings = {"pacs_url": listener.url, "webhook_url": listener.url, "webhook_secret": "whsec_AAAA"}
        with self.store.database.write() as connection:
            update_clinic(connection, self.clinic, **settings)

    def request(self, method, path, headers=None, **arguments):
        return self.api.request(method, path, headers=self.headers | (headers or {}), **arguments)

    def get(self, path, expect=200, **params):
        return self._json(self.request("GET", path, params=params), expect)

    def post(self, path, expect=200, **body):
        return self._json(self.request("POST", path, json=body), expect)

    def patch(self, record, expect=200, **body):
        return self._json(self.request("PATCH", address(record), json=body), expect)

    def delete(self, path):
        assert self.request("DELETE", path).status_code == 204

    def read(self, record, expect=200):
        return self.get(address(record), expect)

    def job(self, image=None, expect=202, **fields):
        files = {"image": jpeg(NOISE) if image is None else image}
        return self._json(self.request("POST", "/v1/jobs", files=files, data={"analyses": "quality"} | fields), expect)

    def exam(self, *images, to=None, expect=202, **fields):
        """A new exam, or more photographs for one, once its work is done."""
        files = [("images", image) for image in images or [jpeg(NOISE)]]
        path = f"{address(to)}/images" if to else "/v1/exams"
        reply = self._json(self.request("POST", path, files=files, data={"analyses": "quality"} | fields), expect)
        return self.settled(reply) if expect == 202 else reply

    def stow(self, content):
        """The job that the reply names."""
        reply = self._json(self.request("POST", "/dicomweb/studies", **related(content)), 200)
        return self.read(reply["00081199"]["Value"][0]["00081190"]["Value"][0].split("/")[-3])

    def sign(self, exam, outcome="ungradable", expect=201, **fields):
        return self.post(f"{address(exam)}/reviews", expect, outcome=outcome, **fields)

    def found(self, **search):
        return [exam["id"] for exam in self.post("/v1/exams/search", **search)["data"]]

    def patients(self, prefix):
        return {each["id"]: each["patient"] for each in self.post("/v1/patients/search", patient=prefix)["data"]}

    def work(self, lane="analysis"):
        runner = Runner(self.store, self.kinds, lane, "test")
        while runner.work_once():
            pass

    def settled(self, record):
        self.work()
        return self.read(record)

    def run(self, *arguments):
        """A command's output."""
        settings = self.store.settings
        url = settings.database_url and settings.database_url.get_secret_value()
        environment = {"FUNDUSIGHT_DATA_DIR": str(settings.data_dir), "FUNDUSIGHT_DATABASE_URL": url}
        return CliRunner().invoke(app, arguments, env=environment, catch_exceptions=False).stdout

    def audit(self, *filters):
        self.api.app.state.shared.audit.flush()
        return [json.loads(line) for line in self.run("audit", "--clinic", self.clinic, *filters).splitlines()]

    def everything_stored(self, *, but=()):
        """Every row and every file, as bytes."""
        with self.store.read() as connection:
            rows = [connection.execute(sa.select(t)).all() for name, t in metadata.tables.items() if name not in but]
        files = [path for path in self.store.settings.data_dir.rglob("*") if path.is_file()]
        stored = b"".join(path.read_bytes() for path in files if not (but and "sqlite3" in path.name))
        return str([list(map(tuple, each)) for each in rows]).encode() + stored

    @staticmethod
    def _json(response, status):
        assert response.status_code == status, response.text
        return response.json()


def address(record):
    """Of a record, or of its id."""
    record_id = record if isinstance(record, str) else record["id"]
    return f"/v1/{record_id.rpartition('_')[0].replace('_', '-').replace('delivery', 'deliverie')}s/{record_id}"
