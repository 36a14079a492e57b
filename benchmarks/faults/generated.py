"""Requests generated from the OpenAPI document."""

import re
import subprocess
import sys
from pathlib import Path

from benchmarks.faults.isolation import one_of_each
from benchmarks.faults.traffic import Finding, await_end, photograph, post
from testkit.deployments import Deployment


def generated_requests(deployment: Deployment, folder: Path, *, examples: int, seed: int = 0) -> Finding:
    """Real records stand behind the routes that read one. Schemathesis cannot write STOW-RS's multipart/related."""
    client, ids = one_of_each(deployment.api, "schemathesis")
    ids["/v1/jobs"] = await_end(client, post(client, photograph(), analyses="vessels,exudates,spectral").json()["id"])[
        "id"
    ]
    rules = (
        f'[[operations]]\ninclude-path-regex = "^{path}/.id."\nexclude-method = "DELETE"\n'
        f'parameters = {{ "path.id" = "{record_id}", "path.name" = "overlay.jpg" }}\n'
        for path, record_id in ids.items()
    )
    (folder / "schemathesis.toml").write_text("".join(rules))
    options = {
        "header": f"Authorization: {client.headers['Authorization']}",
        "checks": "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance",
        "phases": "examples,coverage,fuzzing" if examples > 5 else "fuzzing",
        "max-examples": examples,
        "seed": seed,
        "exclude-path-regex": "^/dicomweb/",
        "request-timeout": 120,
        "suppress-health-check": "all",
        "generation-database": "none",
    }
    command = [
        str(Path(sys.executable).with_name("schemathesis")),
        "--no-color",
        "run",
        f"{deployment.api.url}/openapi.json",
    ]
    command += [f"--{name}={value}" for name, value in options.items()]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=1800)
    cases = re.search(r"\d+ generated, .*", run.stdout)
    measured = cases[0] if cases and not run.returncode else run.stdout[-6000:] + run.stderr
    return Finding(
        "Schemathesis on all routes but STOW-RS: no 5xx, replies as documented", measured, run.returncode == 0
    )
