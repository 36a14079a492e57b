"""Works through files with a process for each core."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from worker.processes import exit_with_parent

Item = TypeVar("Item")
Made = TypeVar("Made")

CRASHED = "The analysis crashed on this file."


def in_processes(
    work: Callable[[Item], Made], items: Iterable[Item], processes: int, *, if_crashed: Made
) -> Iterator[tuple[Item, Made]]:
    """Each item as it ends. With a pool for each process, an item that kills one fails alone."""
    waiting = deque(items)
    running: dict[Future[Made], tuple[Item, ProcessPoolExecutor]] = {}

    def start_next(pool: ProcessPoolExecutor) -> None:
        if waiting:
            item = waiting.popleft()
            running[pool.submit(work, item)] = item, pool
        else:
            pool.shutdown()

    for _ in range(min(processes, len(waiting))):
        start_next(_new_pool())
    while running:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            item, pool = running.pop(future)
            try:
                made = future.result()
            except BrokenProcessPool:
                made, pool = if_crashed, _new_pool()
            start_next(pool)
            yield item, made


def with_progress(ended: Iterable[Made], total: int) -> Iterator[Made]:
    """Shows a bar on a terminal. A log gets a line at each tenth."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    # A thread that refreshed the bar might hold a lock at the moment of a fork.
    for done, made in enumerate(track(ended, "Analysing", total=total, console=console, auto_refresh=False), 1):
        yield made
        if not console.is_terminal and 10 * done // total > 10 * (done - 1) // total:
            console.print(f"{done} of {total}")


def _new_pool() -> ProcessPoolExecutor:
    # Forked, so that the libraries are imported only once.
    return ProcessPoolExecutor(1, multiprocessing.get_context("fork"), _start_process, (os.getpid(),))


def _start_process(parent_pid: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    exit_with_parent(parent_pid)
