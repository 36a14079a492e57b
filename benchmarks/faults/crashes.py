"""Processes killed with SIGKILL while jobs arrive and run."""

import hashlib
import random
import secrets
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import cycle, islice

import httpx
import psutil

from benchmarks.faults.traffic import Finding, Json, all_jobs, await_end, metric, photograph, post_until_acknowledged
from testkit.deployments import Deployment, role_process
from testkit.programs import Program, Service, is_running, wait_until

_FULL_EVERY = 10
_ALL_ANALYSES = "quality,vessels,exudates,drusen,spectral"


def kills_under_load(deployment: Deployment, *, jobs: int, kills: int, seed: int = 0) -> Finding:
    """Each kill lands in a burst of uploads. Results must equal those of the same jobs run in peace."""
    chance = random.Random(seed)
    client = deployment.api.client(f"kills-{secrets.token_hex(4)}")
    calm = deployment.api.client("calm")
    asked = [_ALL_ANALYSES if number % _FULL_EVERY == 0 else "quality" for number in range(jobs)]
    expected = {
        analyses: _essence(calm, await_end(calm, _post(calm, secrets.token_hex(8), analyses)))
        for analyses in set(asked)
    }
    victims = victims_in(deployment, chance)
    order = list(islice(cycle(victims), kills))
    chance.shuffle(order)
    ids: dict[int, str] = {}
    with ThreadPoolExecutor(2) as uploads:
        for burst, victim in enumerate(order):
            numbers = range(burst * jobs // kills, (burst + 1) * jobs // kills)
            posted = {number: uploads.submit(_post, client, str(number), asked[number]) for number in numbers}
            posted[chance.choice(numbers)].result()
            time.sleep(chance.uniform(0, 0.1))
            victims[victim]()
            ids |= {number: future.result() for number, future in posted.items()}
            # Otherwise the next kill would mostly hit workers that are still starting, with no job in hand.
            await_end(client, ids[numbers[-1]])
    whole = sum(_essence(client, await_end(client, ids[number])) == expected[asked[number]] for number in ids)
    listed = all_jobs(client)
    stored, errors = (
        len(listed),
        "".join(f"; one failed with `{job['error']['code']}`" for job in listed if job["error"]),
    )
    endings = metric(client, 'fundusight_ended_total{kind="job",status="succeeded"}')
    killed = ", ".join(f"{name} {count}" for name, count in sorted(Counter(order).items()))
    return Finding(
        f"{jobs} jobs, {kills} kills, {deployment.name} ({killed})",
        f"{stored} stored, {endings:.0f} endings, {whole} with results and masks equal to an undisturbed run's{errors}",
        jobs == stored == endings == whole,
    )


def poison_job(deployment: Deployment, *, others: int) -> Finding:
    client = deployment.api.client("poison")
    poison = post_until_acknowledged(client, photograph(), secrets.token_hex(8), reference="crash")
    ids = [post_until_acknowledged(client, photograph(), secrets.token_hex(8)) for _ in range(others)]
    code = (await_end(client, poison)["error"] or {}).get("code")
    finished = sum(await_end(client, each)["status"] == "succeeded" for each in ids)
    deaths = sum(line["message"] == "A worker died" and line["record_id"] == poison for line in deployment.logged())
    return Finding(
        f"A job that kills its worker, {deployment.name}",
        f"`{code}` after {deaths} attempts; {finished} of {others} others succeeded",
        (code, deaths, finished) == ("worker_crashed", 3, others),
    )


def _post(client: httpx.Client, key: str, analyses: str) -> str:
    return post_until_acknowledged(client, photograph(), key, analyses=analyses)


def _essence(client: httpx.Client, job: Json) -> tuple[str, Json, dict[str, bytes]]:
    """The status, the result, and the upload and masks as served."""
    names = {"original", "fov.png", "vessels.png", "exudates.png"} & set(job["artifacts"])
    files = {name: hashlib.sha256(client.get(job["artifacts"][name]).content).digest() for name in names}
    return job["status"], job["result"], files


def victims_in(deployment: Deployment, chance: random.Random) -> dict[str, Callable[[], None]]:
    victims: dict[str, Callable[[], None]] = {
        "worker": lambda: _kill_role(chance.choice(deployment.workers), "analysis", chance),
        "pool": lambda: _kill_role(chance.choice(deployment.workers), "analysis"),
        "API": lambda: _kill_role(deployment.api, "api"),
        "whole command": lambda: _restart(chance.choice(deployment.services)),
    }
    names = {"database": "PostgreSQL", "broker": "Redis"}
    return victims | {
        name: partial(_restart, deployment.servers[part]) for part, name in names.items() if deployment.servers
    }


def _kill_role(service: Service, role: str, child_by: random.Random | None = None) -> None:
    """The last kill's victim may still be on its way back, so this waits for a live one."""

    def strike() -> psutil.Process | None:
        with suppress(psutil.NoSuchProcess):
            process = role_process(service, role)
            targets = process.children() if process and child_by else [process] if process else []
            if alive := list(filter(is_running, targets)):
                victim = child_by.choice(alive) if child_by else alive[0]
                victim.kill()
                return victim
        return None

    victim = wait_until(strike)
    wait_until(lambda: not is_running(victim))


def _restart(program: Program) -> None:
    program.kill()
    program.start()
