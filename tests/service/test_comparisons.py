import pytest
from skimage.data import retina

from clinical.comparisons import draft_comparison
from clinical.fields import JobFields
from clinical.jobs import draft_job
from store.records import get_record
from testkit.made_retinas import decoded, jpeg, photographed
from testkit.support import finished, post_job, retina_jpeg
from worker.runner import Runner
from worker.wiring import KINDS


def compare(client, *jobs, headers=None):
    return client.post("/v1/comparisons", json={"jobs": jobs}, headers=headers)


def test_a_comparison_waits_for_its_jobs_and_goes_with_either(client, other_client):
    # This retina's vessel labels are barely sure enough for figures, and at some sizes not.
    shots = (photographed(retina(), side=700)[0], photographed(retina(), turn_deg=6, shift=(30, 20), side=1100)[0])
    jobs = [post_job(client, jpeg(shot), analyses="vessels,vasculature,exudates").json()["id"] for shot in shots]
    key = {"Idempotency-Key": "visit-2"}
    comparison = finished(client, compare(client, *jobs, headers=key))
    address, result = f"/v1/comparisons/{comparison['id']}", comparison["result"]
    assert (comparison["status"], comparison["input"], result["same_eye"]) == ("succeeded", {"jobs": jobs}, True)
    assert result["alignment"]["rotation_deg"] == pytest.approx(6, abs=0.2)
    assert result["exudates"]["gained_mm2"] < 0.01
    veins = result["figures"]["vasculature.crve_um"]
    assert abs(veins["change"]) < 0.1 * veins["first"]
    assert result["omitted"] == dict.fromkeys(
        ("haemorrhages", "microaneurysms", "cotton_wool", "drusen"), "not_analysed"
    )

    assert compare(client, *jobs, headers=key).json()["id"] == comparison["id"]
    assert [each["id"] for each in client.get("/v1/comparisons").json()["data"]] == [comparison["id"]]
    assert set(comparison["artifacts"]) == {"aligned.png", "change.png"}
    for picture in comparison["artifacts"].values():
        assert decoded(client.get(picture, params={"max_side": 200}).content).shape == (200, 200, 3)
    assert client.get(f"{address}/artifacts/original").status_code == 404

    everything = [address, *comparison["artifacts"].values()]
    assert {other_client.get(each).status_code for each in everything} == {404}
    assert compare(other_client, *jobs).status_code == 404
    assert client.delete(f"/v1/jobs/{jobs[1]}").status_code == 204
    assert {client.get(each).status_code for each in everything} == {404}
    assert client.get(f"/v1/jobs/{jobs[0]}").status_code == 200


@pytest.mark.parametrize(
    ("jobs", "status"),
    [(["job_a"], 422), (["job_a", "job_a"], 422), (["job_a", "job_b", "job_c"], 422), (["job_a", "job_b"], 404)],
)
def test_it_takes_two_different_jobs_that_exist(client, jobs, status):
    assert compare(client, *jobs).status_code == status


def test_a_job_that_is_canceled_meanwhile_fails_the_comparison(store, clinic, tmp_path):
    (tmp_path / "eye.jpg").write_bytes(retina_jpeg())
    jobs = [store.create(draft_job(store, clinic, tmp_path / "eye.jpg", JobFields()))[0] for _ in range(2)]
    comparison, _ = store.create(draft_comparison(store, *jobs), *(job.id for job in jobs))
    with store.transaction() as transaction:
        for job in jobs:
            transaction.release(job.id, None)
    runner = Runner(store, KINDS, "analysis", "test")

    def after_a_step():
        assert runner.work_once()
        with store.read() as connection:
            return get_record(connection, comparison.id)

    waiting = after_a_step()
    assert (waiting.status, waiting.due_at is not None) == ("running", True)
    with store.transaction() as transaction:
        transaction.cancel(jobs[1].id)
        transaction.schedule(comparison.id)
    failed = after_a_step()
    assert (failed.status, failed.error["code"]) == ("failed", "job_unsuccessful")
    assert "second job" in failed.error["detail"]
