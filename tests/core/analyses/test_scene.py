import threading
from concurrent.futures import ThreadPoolExecutor

from core.analyses.scene import Scene, once_per_scene


def test_an_analysis_that_waits_for_shared_work_lets_another_run():
    scene, begun, other_ran, calls = Scene(None, None, None, None), threading.Event(), threading.Event(), []
    scene.free_slots.release(2)

    @once_per_scene
    def shared(_):
        calls.append(begun.set())
        return other_ran.wait(60)

    def waiting():
        with scene.free_slots:
            holds_turn.release()
            return shared(scene)

    holds_turn = threading.Semaphore(0)
    with ThreadPoolExecutor(2) as threads:
        both = [threads.submit(waiting) for _ in range(2)]
        assert holds_turn.acquire(timeout=60) and holds_turn.acquire(timeout=60) and begun.wait(60)
        with scene.free_slots:
            other_ran.set()
    assert [each.result() for each in both] == [True, True] and len(calls) == 1
