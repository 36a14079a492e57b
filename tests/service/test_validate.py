import json
import re
import shutil
import subprocess
import sys
from unittest.mock import Mock

import pytest

from core.exports.validation_page import validation_page
from core.screening.calibration.validation import LabelledCase, validation_of
from service.batch.labels import LabelledVisit
from service.batch.validating import Archive, without_copies
from service.commands import validate as command
from service.commands.proposing import validated_cases
from store.errors import RefusedError
from testkit.made_retinas import decoded, jpeg
from testkit.programme import NOISE, left_eye

LABELS = """Our archive;;;
Image;Outcome;Patient;Camera
left.jpg;Refer;P1;Canon
right.jpg;routine;P1;Canon
lone.jpg;routine;;Topcon
noise.jpg;urgent;;Topcon
cut.jpg;routine;;Topcon
copy.jpg;routine;;Topcon
gone.jpg;routine;P2;Topcon
"""


def validate(folder):
    arguments = [folder / "archive", "--labels", folder / "labels.csv", "--out", folder / "out", "--workers", "1"]
    done = subprocess.run([sys.executable, "-m", "service", "validate", *arguments], capture_output=True, text=True)
    return done, json.loads((folder / "out/validation.json").read_text()), (folder / "out/validation.html").read_text()


@pytest.fixture(scope="session")
def images():
    right = jpeg(decoded(left_eye())[:, ::-1])
    lone = jpeg(decoded(left_eye())[2:])
    return {"left": left_eye(), "right": right, "lone": lone, "copy": lone, "noise": jpeg(NOISE), "cut": right[:5000]}


@pytest.fixture(scope="session")
def validated(tmp_path_factory, images):
    folder = tmp_path_factory.mktemp("validate")
    (folder / "archive").mkdir()
    for name, content in images.items():
        (folder / f"archive/{name}.jpg").write_bytes(content)
    (folder / "labels.csv").write_text(LABELS)
    return folder, *validate(folder)


def test_an_archive_is_triaged_as_the_service_does_it(validated, images, programme):
    visit, lone, noise, cut = validated[2]["cases"]
    analyses = {"analyses": "retinopathy,exudates,conditions"}
    exam = programme.exam(images["left"], images["right"], **analyses)
    job = programme.settled(programme.job(images["lone"], **analyses))
    for case, record in ((visit, exam), (lone, job)):
        assert {name: record["result"]["triage"][name] for name in ("level", "score")}.items() <= case.items()
    assert (visit["outcome"], visit["level"]) == ("refer", "routine")
    assert (noise["level"], cut["level"]) == ("ungradable", "ungradable")


def test_the_figures_and_the_page_have_every_miss_and_problem(validated):
    _, done, found, page = validated
    assert (found["visits"], found["sensitivity"]["value"], found["ungradable"]["value"]) == (4, 0.5, 0.5)
    assert found["specificity"]["low"] < found["specificity"]["value"] == 0.5 < found["specificity"]["high"]
    assert [(miss["patient"], miss["images"]) for miss in found["misses"]] == [("P1", ["left.jpg", "right.jpg"])]
    cameras = {name: (each["visits"], each["sensitivity"]["value"]) for name, each in found["cameras"].items()}
    assert cameras == {"Canon": (1, 0), "Topcon": (3, 1)}
    assert re.findall(r'(?:src|href)="(.{15})', page) == ["data:image/jpeg"] * 2
    assert page.count("<svg") == 2
    assert done.returncode == 1 and "6 of 6" in done.stderr
    assert all(
        name in text for name in ("gone.jpg", "cut.jpg", "truncated", "is a copy of") for text in (page, done.stderr)
    )


def test_a_second_run_analyses_only_what_is_new_or_was_cut_short(validated, images):
    folder, _, first, _ = validated
    interrupted, *kept = sorted((folder / "out/photographs.results").iterdir(), key=lambda path: path.stat().st_size)
    written = [path.stat().st_mtime_ns for path in kept]
    interrupted.write_bytes(interrupted.read_bytes()[:100])
    (folder / "archive/cut.jpg").write_bytes(jpeg(decoded(images["right"])[2:]))
    (folder / "labels.csv").write_text(LABELS.rpartition("copy")[0])
    done, second, _ = validate(folder)
    assert (done.returncode, second["problems"], second["cases"][:3]) == (0, [], first["cases"][:3])
    assert second["cases"][3]["level"] == "routine"
    assert [path.stat().st_mtime_ns for path in kept] == written


def test_an_interrupted_run_leaves_no_earlier_findings_to_calibrate_from(validated, tmp_path, monkeypatch):
    folder = validated[0]
    out = shutil.copytree(folder / "out", tmp_path / "out")
    monkeypatch.setattr(Archive, "results_by_visit", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        command.validate(folder / "archive", folder / "labels.csv", out)
    assert [path.name for path in out.iterdir()] == ["photographs.results"]
    with pytest.raises(RefusedError, match="to its end"):
        validated_cases(out)


def test_copies_of_a_file_count_once_and_not_at_all_if_their_outcomes_differ():
    rows = [("a1 a2", "refer"), ("a3 b1", "refer"), ("c1", "refer"), ("c2", "routine"), ("unreadable", "routine")]
    visits = [LabelledVisit(None, None, tuple(names.split()), outcome) for names, outcome in rows]
    kept, problems = without_copies(visits, {name: name[0] for name in ("a1", "a2", "a3", "b1", "c1", "c2")})
    assert kept == [visits[0], visits[4]]
    assert problems == [
        "'a3' is a copy of 'a1'. Its visit is left out.",
        "'c2' is a copy of 'c1'. Their outcomes differ, so both visits are left out.",
    ]


def test_the_labels_text_stays_text_on_the_page():
    text = '"><script>alert(1)</script>'
    about = {"level": "routine", "score": 0.1, "movable": True, "patient": text, "camera": text, "images": [text]}
    cases = [LabelledCase(outcome=outcome, **about) for outcome in ("refer", "routine")]
    page = validation_page(validation_of(cases, 0.3, [text]), lambda name: None)
    assert "<script" not in page and page.count("&lt;script") == 7
