"""Processes killed with SIGKILL in the middle of bursts of requests."""

import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from itertools import cycle, islice
from typing import Protocol

import psutil

from benchmarks.faults.traffic import Finding
from testkit.deployments import Deployment, role_process
from testkit.programs import Program, Service, is_running, wait_until


class Load(Protocol):
    """Requests for the kills to land in."""

    def burst(self, number: int) -> list[Callable[[], None]]:
        """The requests around this kill, once the deployment has recovered from the last."""

    def finding(self) -> Finding: ...


def under_kills(deployment: Deployment, loads: Sequence[Load], *, kills: int, seed: int = 0) -> list[Finding]:
    """Each load is sent by two threads, and has had an answer before the next begins. The kill comes in the last."""
    chance = random.Random(seed)
    victims = _victims_in(deployment, chance)
    order = list(islice(cycle(victims), kills))
    chance.shuffle(order)
    with ExitStack() as stack:
        senders = [stack.enter_context(ThreadPoolExecutor(2)) for _ in loads]
        for number, victim in enumerate(order):
            sent = []
            for threads, requests in zip(senders, [load.burst(number) for load in loads], strict=True):
                begun = [threads.submit(request) for request in requests]
                chance.choice(begun[: (len(begun) + 1) // 2]).result()
                sent += begun
            time.sleep(chance.uniform(0, 0.02))
            victims[victim]()
            for each in sent:
                each.result()
    deployment.wait_until_ready()
    killed = ", ".join(f"{name} {count}" for name, count in sorted(Counter(order).items()))
    return [Finding(f"{kills} kills", killed, True), *(load.finding() for load in loads)]


def _victims_in(deployment: Deployment, chance: random.Random) -> dict[str, Callable[[], None]]:
    def itself(process: psutil.Process) -> list[psutil.Process]:
        return [process]

    def one_child(process: psutil.Process) -> list[psutil.Process]:
        children = process.children()
        return chance.sample(children, min(1, len(children)))

    victims: dict[str, Callable[[], None]] = {
        "worker": lambda: kill_role(chance.choice(deployment.workers), "analysis", one_child),
        "pool": lambda: kill_role(chance.choice(deployment.workers), "analysis", itself),
        "API": lambda: kill_role(deployment.api, "api", itself),
        "whole command": lambda: restart(chance.choice(deployment.services)),
    }
    names = {"database": "PostgreSQL", "broker": "Redis"}
    return victims | {
        name: partial(restart, deployment.servers[part]) for part, name in names.items() if deployment.servers
    }


def kill_role(service: Service, role: str, among: Callable[[psutil.Process], list[psutil.Process]]) -> None:
    """Kills what `among` picks, given the role's process. Waits for the last kill's victims to be replaced."""

    def strike() -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            process = role_process(service, role)
            alive = list(filter(is_running, among(process))) if process else []
            for victim in alive:
                victim.kill()
            return alive
        return []

    victims = wait_until(strike)
    wait_until(lambda: not any(map(is_running, victims)))


def restart(program: Program) -> None:
    program.kill()
    program.start()
