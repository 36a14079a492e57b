"""A real Orthanc, configured by the blocks in docs/pacs.md.

It listens on every interface and has no option against it. So its tests run in a network namespace with only loopback.
"""

import json
import re
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from testkit.made_dicom import file_bytes, jpeg_dataset
from testkit.made_files import retina
from testkit.programs import Program, free_port, wait_until
from testkit.support import only_loopback, require_program

ROOT = Path(__file__).parents[1]
PASSWORD = "a-password-for-orthanc"


def documented(language, place=0):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/pacs.md").read_text(), re.DOTALL)[place]


@contextmanager
def ready_for_orthanc():
    """Start the service and Orthanc inside this block."""
    for program in ("Orthanc", "storescu", "storescp", "dciodvfy"):
        require_program(program)
    with only_loopback():
        yield


class Orthanc(Program):
    def __init__(self, folder, service_url):
        addresses = subprocess.run(["ip", "-oneline", "address"], capture_output=True, text=True).stdout
        assert {line.split()[1] for line in addresses.splitlines()} == {"lo"}
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx.Client(base_url=self.url, auth=("fundusight", PASSWORD), timeout=120, verify=False)
        self.configuration = folder / "orthanc.json"
        self.service_url = service_url
        self.local = {
            **dict.fromkeys(("StorageDirectory", "IndexDirectory"), str(folder / "orthanc")),
            "HttpPort": port,
            "DicomPort": free_port(),
            "LuaScripts": [str(folder / "fundusight.lua")],
        }
        super().__init__(["Orthanc", str(self.configuration)], folder / "orthanc.log")

    def configure(self, authorization, script="", **more):
        Path(self.local["LuaScripts"][0]).write_text(documented("lua") + script)
        text = documented("json").replace("PASSWORD", PASSWORD).replace("Bearer KEY", authorization)
        settings = json.loads(text.replace("http://127.0.0.1:8000", self.service_url)) | self.local | more
        self.configuration.write_text(json.dumps(settings))
        return self

    def is_ready(self):
        with suppress(httpx.TransportError):
            return self.http.get("/system").is_success
        return False

    def store(self, **attributes):
        """A new photograph, and Orthanc's id of its study."""
        header = {"SpecificCharacterSet": "ISO_IR 192", "PatientName": "Tést^眼底"} | attributes
        photograph = jpeg_dataset(retina(600, 600), **header)
        return photograph, self.receive(photograph)

    def receive(self, photograph):
        """By classic DICOM, as a camera would send it. Returns Orthanc's id of its study."""
        path = self.configuration.with_name("photograph.dcm")
        path.write_bytes(file_bytes(photograph))
        subprocess.run(
            ["storescu", "--required", "--propose-jpeg8", "127.0.0.1", str(self.local["DicomPort"]), path], check=True
        )
        return self.http.post("/tools/lookup", content=photograph.StudyInstanceUID).json()[0]["ID"]

    def forwardings(self):
        return [job["State"] for job in self.http.get("/jobs?expand").json()]

    def objects(self, study, modality):
        series = self.http.get(f"/studies/{study}/series").json()
        ids = [i for each in series if each["MainDicomTags"]["Modality"] == modality for i in each["Instances"]]
        return [self.http.get(f"/instances/{each}/file").content for each in ids]

    def results(self, study):
        """The study's objects by modality, once the three results are there."""

        def instances():
            found = self.http.get(f"/studies/{study}/instances").json()
            return found if len(found) == 4 else None

        return {
            self.http.get(f"/series/{each['ParentSeries']}").json()["MainDicomTags"]["Modality"]: self.http.get(
                f"/instances/{each['ID']}/file"
            ).content
            for each in wait_until(instances, 300)
        }
