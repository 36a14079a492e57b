import gc
import time
from concurrent.futures import ThreadPoolExecutor

from core.pipeline import versions


def test_versions_can_be_worked_out_side_by_side():
    def read_at_depth(module, depth):
        return read_at_depth(module, depth - 1) if depth else versions._read.__wrapped__(module)

    def let_another_thread_run(*_):
        time.sleep(0.001)

    modules = sorted((versions._ANALYSES / "quality").glob("*.py"))
    gc.callbacks.append(let_another_thread_run)
    try:
        with ThreadPoolExecutor(4) as threads:
            together = list(threads.map(read_at_depth, modules, range(len(modules))))
    finally:
        gc.callbacks.remove(let_another_thread_run)
    assert together == [versions._read(module) for module in modules]
