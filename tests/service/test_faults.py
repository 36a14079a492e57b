"""Short, seeded runs of the fault benchmark, and the life of the processes."""

import os
import re
import subprocess
import time
from pathlib import Path

import httpx
import pytest

from benchmarks.faults import crashes, damage, generated, neighbours, outages
from benchmarks.faults.clinical_record import Changes
from benchmarks.faults.clocks import FAKETIME, wrong_clock
from benchmarks.faults.isolation import strangers_key
from benchmarks.faults.kills import under_kills
from benchmarks.faults.traffic import await_end, photograph, post
from store.records import get_record
from store.store import Store
from testkit.deployments import default_on, role_process
from testkit.programs import Service, is_running, wait_until
from testkit.servers import postgres_program


def assert_holds(finding):
    assert finding.holds, finding.measured


def wait_until_running(client, job_id):
    wait_until(lambda: client.get(f"/v1/jobs/{job_id}").json()["status"] == "running")


@pytest.mark.parametrize(("name", "kills"), [("default", 4), ("production", 6)])
def test_every_job_ends_once_and_no_change_is_half_done_whichever_process_is_killed(request, name, kills):
    deployment = request.getfixturevalue(name)
    for finding in under_kills(deployment, [crashes.Jobs(deployment, each_burst=3), Changes(deployment)], kills=kills):
        assert_holds(finding)


@pytest.mark.parametrize("name", ["default", "production"])
def test_a_job_that_kills_its_worker_fails_alone(request, name):
    assert_holds(crashes.poison_job(request.getfixturevalue(name), others=2))


@pytest.mark.parametrize("part", ["database", "broker", "storage"])
def test_an_outage_loses_nothing(production, part):
    assert_holds(outages.server_away(production, part))


def test_a_worker_whose_job_ends_while_the_broker_is_away_hears_it_again(production, redis, clinic):
    client = production.api.client(clinic)
    held = post(client, photograph(), reference="sleep 1").json()["id"]
    wait_until_running(client, held)
    redis.kill()
    try:
        await_end(client, held)
        # The worker acknowledges its message just after the job has ended.
        time.sleep(1)
    finally:
        redis.start()
    later = post(client, photograph()).headers["Location"]
    assert client.get(later, headers={"Prefer": "wait=60"}).json()["status"] == "succeeded"


def test_a_replaced_process_keeps_no_copy_of_its_pools_connection_to_the_broker(production):
    """The copy would make the pool spin once Redis had closed the connection."""

    def ports(process):
        return {each.laddr for each in process.net_connections()}

    pool = role_process(production.workers[0], "training")
    (first,) = pool.children()
    wait_until(lambda: ports(pool))
    first.kill()
    (second,) = wait_until(lambda: [each for each in pool.children() if each != first])
    wait_until(lambda: ports(second) and ports(second).isdisjoint(ports(pool)))


def test_a_poll_is_a_503_while_the_database_is_away_and_recovers(production, postgres, clinic):
    client = production.api.client(clinic)
    job = await_end(client, post(client, photograph()).json()["id"])
    postgres.stop()
    try:
        assert {client.get(f"/v1/jobs/{job['id']}").json()["code"] for _ in range(3)} == {"unavailable"}
    finally:
        postgres.start()
    assert client.get(f"/v1/jobs/{job['id']}").json() == job


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can mount a small disk")
def test_a_full_disk_loses_nothing(tmp_path):
    assert_holds(outages.disk_full(tmp_path))


@pytest.mark.skipif(FAKETIME is None and not os.environ.get("CI"), reason="libfaketime is not installed")
def test_a_machine_whose_clock_is_ahead_erases_nothing(tmp_path, postgres, redis):
    assert_holds(wrong_clock(tmp_path, postgres, redis, days=1, jobs=4))


@pytest.mark.parametrize("name", ["default", "production"])
def test_a_clinics_hanging_systems_hold_up_no_other_clinic(request, name):
    """They never answer, so a delivery that queued behind them would wait for their timeout."""
    assert_holds(neighbours.hanging_systems(request.getfixturevalue(name), jobs=3, f_s=10))


def test_damaged_uploads_get_clear_answers(default):
    assert_holds(damage.damaged_uploads(default, count=40))


def test_generated_requests_get_documented_answers(default, tmp_path):
    assert_holds(generated.generated_requests(default, tmp_path, examples=3))


@pytest.mark.parametrize("another", ["clinic", "site"])
def test_a_stranger_finds_nothing_on_any_route(default, another):
    assert_holds(strangers_key(default.api, another))


def test_the_first_start_prints_a_command_that_works(default):
    printed = default.api.log.read_text()
    key, image = re.search(r"curl -H 'Authorization: Bearer (\w+)' .* -F '?image=@(.+\.jpg)", printed).groups()
    with httpx.Client(base_url=default.api.url, headers={"Authorization": f"Bearer {key}"}, timeout=60) as client:
        assert post(client, Path(image).read_bytes()).status_code == 202
    assert printed.count("shown only this once") == 1


def test_the_key_that_the_first_link_leaves_in_a_browsers_history_expires(default):
    keys = re.search(r"Bearer (\w+)'.*/#key=(\w+)", default.api.log.read_text(), re.DOTALL).groups()
    kept, linked = (httpx.get(f"{default.api.url}/v1/key", headers={"Authorization": f"Bearer {key}"}) for key in keys)
    assert kept.json()["expires_at"] is None and linked.json()["expires_at"]


def test_processes_end_with_their_parent_and_the_work_goes_on(tmp_path):
    with default_on(tmp_path, workers=1, time_limit_s=12) as deployment:
        service, client = deployment.api, deployment.api.client("clinic")
        cut_short = post(client, photograph(), reference="sleep 2").json()["id"]
        wait_until_running(client, cut_short)
        family = service.family()
        service.process.kill()
        wait_until(lambda: not any(map(is_running, family)))
        service.start()
        assert await_end(client, cut_short)["status"] == "succeeded"

        endless = post(client, photograph(), reference="sleep 999").json()["id"]
        assert await_end(client, endless)["error"]["code"] == "time_limit"

        in_hand, waiting = (post(client, photograph(), reference="sleep 3").json()["id"] for _ in range(2))
        wait_until_running(client, in_hand)
        family = service.family()
        service.stop()
        assert service.process.returncode == 0
        assert not any(map(is_running, family))
    with Store(service.settings).read() as connection:
        assert [get_record(connection, each).status for each in (in_hand, waiting)] == ["succeeded", "queued"]


def test_a_backup_restores_to_a_working_service(service, client, tmp_path):
    """The commands of docs/operations.md, taken while the service runs."""
    job = await_end(client, post(client, photograph(), analyses="vessels").json()["id"])
    assert service.run("backup", str(tmp_path / "data")).returncode == 0
    with Service(tmp_path, workers=0) as restored, httpx.Client(base_url=restored.url, headers=client.headers) as again:
        assert again.get(f"/v1/jobs/{job['id']}").json() == job
        for name in ("original", "vessels.png"):
            assert again.get(job["artifacts"][name]).content == client.get(job["artifacts"][name]).content


def test_a_postgresql_dump_restores_to_a_working_service(production, postgres, tmp_path):
    client = production.api.client("restored")
    job = await_end(client, post(client, photograph()).json()["id"])
    source, target = production.api.settings.database_url.get_secret_value(), postgres.create_database("restored")
    dump = subprocess.run([postgres_program("pg_dump"), "--format=custom", source], check=True, capture_output=True)
    subprocess.run([postgres_program("pg_restore"), "--dbname", target], input=dump.stdout, check=True)
    with (
        Service(tmp_path, workers=0, database_url=target, storage_url=production.api.settings.storage_url) as restored,
        httpx.Client(base_url=restored.url, headers=client.headers, timeout=60) as again,
    ):
        assert again.get(f"/v1/jobs/{job['id']}").json() == job
        assert again.get(job["artifacts"]["original"]).content == photograph()
