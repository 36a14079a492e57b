"""A whole job on a machine with no network and an empty home folder, with every system call that names an address."""

import ipaddress
import os
import re
import subprocess
import sys
from pathlib import Path

from benchmarks.faults.traffic import Finding, await_end, dicom, photograph
from testkit.programs import Service, without_network

_ADDRESS = re.compile(r'sin6?_port=htons\((\d+)\).*?"([0-9a-f.:]+)"')
_NAME_SERVICE_PORT = 53


def no_connection(folder: Path) -> Finding:
    home, trace = folder / "home", folder / "trace"
    home.mkdir(parents=True)
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home)}
    strace = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=connect,sendto,sendmsg,sendmmsg", "--output"]
    command = without_network([*strace, str(trace), sys.executable, "-m", __name__, str(folder)])
    subprocess.run(command, env=environment, cwd=Path(__file__).parents[2], check=True)
    reached = [(ipaddress.ip_address(host), int(port)) for port, host in _ADDRESS.findall(trace.read_text())]
    outside = [host for host, port in reached if not host.is_loopback or port == _NAME_SERVICE_PORT]
    stray = [path for path in home.rglob("*") if not path.is_dir()]
    return Finding(
        "A whole job by `serve` and by `analyze`, with no address set",
        f"{len(outside)} attempts to reach another machine or a name server; {len(stray)} files outside its folders",
        # The client's own connections show that the trace sees them.
        bool(reached) and not outside and not stray,
    )


def _run_jobs(folder: Path) -> None:
    # This process has switched the telemetry off for its children. The product must do so by itself.
    with Service(folder, environment={"ORT_DISABLE_TELEMETRY": "0"}) as service, service.client("secluded") as client:
        job = await_end(
            client, client.post("/v1/jobs", files={"image": dicom(compressed=False, side=600)}).json()["id"]
        )
        if job["status"] != "succeeded":
            raise RuntimeError(f"The job is {job['status']}: {job['error']}")
        for address in job["artifacts"].values():
            client.get(address).raise_for_status()
        (folder / "photograph.jpg").write_bytes(photograph())
        service.run("analyze", str(folder / "photograph.jpg"), "--out", str(folder / "results")).check_returncode()
        # What is sent on the way out counts too.
        service.stop()


if __name__ == "__main__":
    _run_jobs(Path(sys.argv[1]))
