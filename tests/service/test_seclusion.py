"""No library calls home."""

import os
import subprocess
import sys

import pytest

from benchmarks.faults.seclusion import no_connection
from testkit.support import require_network_namespace, require_program


@pytest.mark.slow
def test_a_whole_job_reaches_no_other_machine_and_leaves_no_stray_file(tmp_path):
    require_network_namespace()
    require_program("strace")
    finding = no_connection(tmp_path)
    assert finding.holds, finding.measured


@pytest.mark.parametrize("package", ["core", "training", "benchmarks", "tests"])
def test_each_package_that_loads_onnx_runtime_first_switches_its_telemetry_off(package, pytestconfig):
    check = f"import os, {package}; assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    subprocess.run([sys.executable, "-c", check], env=environment, cwd=pytestconfig.rootpath, check=True)
