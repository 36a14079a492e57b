"""A visit's triage does not wait for the analyses that it does not use."""

from unittest.mock import Mock

import pytest

from core.errors import AnalysisError
from core.pipeline import running
from core.pipeline.options import Options
from store.records import Urgency, get_record
from testkit.programme import address, left_eye
from worker.kinds import jobs
from worker.runner import Runner

ANALYSES = "vessels,exudates,retinopathy,conditions"
WAIT = {"Prefer": "wait=60"}

pytestmark = pytest.mark.parametrize("api_in_process", ["sqlite"], indirect=True)


def test_every_photograph_is_triaged_before_any_is_finished_and_ends_as_in_one_go(programme, tmp_path):
    files = [("images", left_eye(turn)) for turn in (0, 3)]
    exam = programme.request("POST", "/v1/exams", files=files, data={"analyses": ANALYSES}).json()
    runner = Runner(programme.store, programme.kinds, "analysis", "test")
    while programme.read(exam)["standing"]["level"] is None:
        assert runner.work_once()

    early = [programme.request("GET", f"{address(each)}?until=triage", WAIT).json() for each in (exam, *exam["jobs"])]
    assert [(each["status"], bool(each["result"]["triage"])) for each in early] == [("running", True)] * 3
    assert [each["result"]["vessels"] for each in early[1:]] == [None, None]
    assert programme.found(stage="analysing", level=early[0]["standing"]["level"]) == [exam["id"]]
    assert programme.settled(exam)["result"]["triage"] == early[0]["result"]["triage"]

    (tmp_path / "upload").write_bytes(left_eye(0))
    whole = running.analyse(tmp_path / "upload", Options(analyses=ANALYSES))
    assert programme.read(exam["jobs"][0])["result"] == whole.result.model_dump(mode="json")


def test_an_analysis_that_fails_before_the_triage_fails_alone(programme, monkeypatch):
    run = running._run

    def run_but_exudates(analysis, *others):
        if analysis.name == "exudates":
            raise AnalysisError("broken", "It broke.")
        return run(analysis, *others)

    monkeypatch.setattr(running, "_run", run_but_exudates)
    job = programme.settled(programme.job(left_eye(), analyses="vessels,exudates"))
    assert (job["status"], job["error"]["code"], bool(job["result"]["vessels"])) == ("failed", "broken", True)


@pytest.mark.parametrize(("scenes_kept", "decodings"), [(1, 1), (0, 2)], ids=["same worker", "another worker"])
def test_a_batch_job_stays_behind_captures_and_is_decoded_again_only_by_another_worker(
    programme, monkeypatch, scenes_kept, decodings
):
    monkeypatch.setattr(jobs, "_SCENES_KEPT", scenes_kept)
    monkeypatch.setattr(jobs, "_scenes", {})
    monkeypatch.setattr(running, "scene_of", scene_of := Mock(wraps=running.scene_of))
    fields = {"analyses": "spectral,exudates", "priority": "batch"}
    job = programme.request("POST", "/v1/jobs", files={"image": left_eye()}, data=fields).json()
    runner = Runner(programme.store, programme.kinds, "analysis", "test")
    assert runner.work_once() and runner.work_once()
    with programme.store.read() as connection:
        waiting = get_record(connection, job["id"])
    assert (waiting.status, waiting.urgency, bool(waiting.result["triage"])) == ("running", Urgency.BATCH, True)
    assert programme.settled(job)["result"]["spectral"]
    assert (scene_of.call_count, jobs._scenes) == (decodings, {})
