"""What the analyses of the second stage share."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, TypeVar

from core.analyses.anatomy.result import Anatomy
from core.analyses.anatomy.scale import Scale, scale_of
from core.analyses.quality.result import Quality
from core.imaging.frame import Frame
from core.values import Array

Shared = TypeVar("Shared")
# Just under the smallest fields that the limits were validated on. Small lesions vanish in coarser pixels.
SMALLEST_FIELD_PX = 350


@dataclass(frozen=True)
class Scene:
    """A fundus photograph's working frame, with its boolean `disc` layer."""

    frame: Frame
    anatomy: Anatomy
    quality: Quality
    disc: Array
    pixel_spacing_um: float | None = None
    camera_inverts: bool = False
    free_slots: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(0), init=False, repr=False)
    """Whoever runs analyses side by side adds some. One that waits for another's work gives its slot up meanwhile."""
    _locks: dict[object, threading.Lock] = field(default_factory=dict, init=False, repr=False)
    _shared: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def rules_out(self) -> bool:
        """Whether finding nothing in this photograph means that nothing is there."""
        return self.quality.rules_out and 2 * self.frame.fov.radius_px >= SMALLEST_FIELD_PX

    @cached_property
    def scale(self) -> Scale:
        return scale_of(self.anatomy, self.frame.fov, self.pixel_spacing_um)


def once_per_scene(work: Callable[[Scene], Shared]) -> Callable[[Scene], Shared]:
    """For what several analyses use, such as a network's output. They may ask from different threads."""

    @wraps(work)
    def shared(scene: Scene) -> Shared:
        lock = scene._locks.setdefault(work, threading.Lock())
        if not lock.acquire(blocking=False):
            scene.free_slots.release()
            lock.acquire()
            scene.free_slots.acquire()
        try:
            if work not in scene._shared:
                scene._shared[work] = work(scene)
        finally:
            lock.release()
        done: Shared = scene._shared[work]
        return done

    return shared
