"""The manual's commands work against the real service, and its links lead somewhere."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image, ImageOps
from skimage.data import retina

from store.settings import Settings
from testkit.programs import Service
from testkit.support import require_program

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# An HTTP error must fail the script, as it would stop a reader.
STRICT = 'set -euo pipefail\ncurl() { command curl --fail-with-body --noproxy "*" "$@"; }\n'


@pytest.fixture(scope="module")
def follow(tmp_path_factory):
    """Runs a page's commands, with what the pages ask their readers to have. A service stands in for `make run`."""
    for program in ("curl", "jq"):
        require_program(program)
    folder = tmp_path_factory.mktemp("reader")
    (folder / ".venv/bin").mkdir(parents=True)
    (folder / ".venv/bin/activate").write_text(f'fundusight() {{ {shlex.quote(sys.executable)} -m service "$@"; }}')
    (folder / "photos").mkdir()
    left = Image.fromarray(retina()).resize((800, 800), Image.Resampling.LANCZOS)
    for name, picture in {"left.jpg": left, "photos/left.jpg": left, "right.jpg": ImageOps.mirror(left)}.items():
        picture.save(folder / name, quality=95)
    truth = Image.new("L", left.size)
    truth.paste(255, (300, 300, 320, 400))
    truth.save(folder / "truth.png")

    def run(page):
        blocks = [code for language, code in BLOCK.findall((ROOT / page).read_text()) if language == "sh"]
        commands = "".join(code for code in blocks if not code.startswith("make "))
        commands = commands.replace("/tmp/", "").replace("http://127.0.0.1:8000", service.url)
        script = f"{STRICT}. .venv/bin/activate\n{commands}"
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        done = subprocess.run(["bash", "-c", script], cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout, folder

    with Service(folder, data_dir=folder / "fundusight-data") as service:
        yield run


def test_the_readme_analyses_the_sample(follow):
    printed, _ = follow("README.md")
    job = json.loads(printed)
    assert (job["status"], job["result"]["quality"]["verdict"]) == ("succeeded", "accept")


def test_the_integrator_gets_a_final_report_and_the_grader_sees_it_counted(follow):
    printed, folder = follow("docs/guides/integrator.md")
    assert re.findall(r'"verdict": "(\w+)"', printed) == ["accept", "retake"]
    assert all(part in printed for part in ('"level":', '"referable":', '"exam_', '"Test grader"'))
    assert Image.open(folder / "overlay.jpg").size == (800, 800)
    assert (folder / "report.pdf").read_bytes().startswith(b"%PDF")
    assert re.search(r'"status": ?"final"', (folder / "report.fhir.json").read_text())

    printed, _ = follow("docs/guides/grader.md")
    assert "1 exams have a current review" in printed


def test_the_operator_gets_a_clinic_and_a_backup_that_holds_it(follow):
    printed, _ = follow("docs/guides/operator.md")
    assert all(part in printed for part in ('"two-field"', '"ready":true', "fundusight_queue_depth"))
    assert printed.count("photographer\tFront desk") == 2
    assert all(f"photographer\t{site.title()} desk\tsite={site}" in printed for site in ("harbour", "valley"))
    assert all(part in printed for part in ("arbitrator\t", '"second_reading_percent": 10.0', '"graders":[]'))


def test_the_researcher_gets_a_table_and_scores(follow):
    printed, folder = follow("docs/guides/researcher.md")
    assert "1 analysed, 0 failed" in printed
    assert {"result.json", "vessels.png", "cube.npy"} <= {
        each.name for each in (folder / "results/left.jpg.results").iterdir()
    }
    assert all(part in printed for part in ('"dice":', '"geometry":', '"reflectance":'))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
    assert broken == []


def test_every_setting_is_documented():
    manual = (ROOT / "docs/operations.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in manual] == []
