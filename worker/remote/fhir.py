"""A client for a clinic's FHIR R4 server."""

from worker.remote.endpoint import Endpoint
from worker.remote.outbound import RemoteError, not_understood, read_json, require_success, understanding

_FHIR_JSON = "application/fhir+json"


class FhirServer(Endpoint):
    def transact(self, bundle: bytes) -> None:
        """Returns only if the server has taken every entry."""
        with self.request("POST", self.url, _FHIR_JSON, _FHIR_JSON, content=bundle) as response:
            require_success(response)
            reply = read_json(response)
        with understanding():
            if reply["resourceType"] != "Bundle":
                raise not_understood()
            statuses = {int(entry["response"]["status"][:3]) for entry in reply.get("entry", ())}
        # Some servers take a transaction's entries one by one, and answer 200 whatever becomes of them.
        if refused := sorted(status for status in statuses if not 200 <= status < 300):
            raise RemoteError("refused", f"The server answered {refused[0]} to a part of the report.")
