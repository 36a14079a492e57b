"""A real FHIR server for one test or module."""

import subprocess
from typing import Any, Self

import httpx

from testkit.node import node_command


class FhirServer:
    def __enter__(self) -> Self:
        self._process = subprocess.Popen(node_command("fhir-server.mjs"), stdout=subprocess.PIPE, text=True)
        self.url = f"http://127.0.0.1:{int(self._process.stdout.readline())}"
        self._client = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()
        self._process.terminate()
        self._process.communicate()

    def transact(self, bundle, *, limited=True):
        """Posts a bundle's bytes, and insists that every entry is taken."""
        response = self._client.post("/", content=bundle, headers={} if limited else {"x-transactions": "off"})
        assert response.status_code == 200, response.text
        assert {entry["response"]["status"][:3] for entry in response.json()["entry"]} <= {"200", "201"}, response.text

    def create(self, resource):
        return self._client.post(f"/{resource['resourceType']}", json=resource).raise_for_status().json()

    def read(self, reference):
        return self._client.get(f"/{reference['reference']}").raise_for_status().json()

    def search(self, kind: str, **parameters: str) -> list[dict[str, Any]]:
        found = self._client.get(f"/{kind}", params={"_count": 1000, **parameters}).raise_for_status().json()
        return [entry["resource"] for entry in found.get("entry", ())]
