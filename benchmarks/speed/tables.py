"""Rows as the manual's tables."""

import os
import platform
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path

from benchmarks.accuracy.figures import table
from benchmarks.speed.latency import ALL_RESULTS, VERDICT
from benchmarks.speed.measures import Row, one_f_s, rounded

# Their times in F, from earlier runs.
_PEERS = (
    ("QuickQual's network alone", 0.27, VERDICT),
    ("lwnet, vessels alone, 2 MP", 1.0, ALL_RESULTS),
    ("AutoMorph", 86, ALL_RESULTS),
)


def page(rows: Sequence[Row]) -> str:
    """What stands under "Figures" in docs/performance.md."""
    others = [row for row in rows if row.must is None]
    parts = (
        _machine(),
        _beside_musts([row for row in rows if row.must is not None]),
        _side_by_side([row for row in others if row.column], lambda row: row.column),
        _side_by_side([row for row in others if not row.column], lambda row: row.deployment),
        _beside_peers(rows),
    )
    return "\n\n".join(filter(None, parts))


def _machine() -> str:
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    cpu = {name.strip(): value.strip() for name, _, value in lines}
    model = ", ".join(f"{name} {cpu[name]}" for name in ("cpu family", "model") if name in cpu)
    vectors = ", ".join(flag for flag in ("avx2", "avx512f") if flag in cpu.get("flags", "").split())
    return (
        f"Release {metadata.version('fundusight')} was measured on {len(os.sched_getaffinity(0))} cores of "
        f"{cpu.get('model name', platform.machine())} ({model}; {vectors}), where F was {one_f_s():.2f} s."
    )


def _beside_musts(rows: Sequence[Row]) -> str:
    deployments, lines = list(dict.fromkeys(row.deployment for row in rows)), []
    for what in dict.fromkeys(row.what for row in rows):
        alike = {row.deployment: row for row in rows if row.what == what}
        musts = "; ".join(dict.fromkeys(f"{row.limit:,.4g}" for row in alike.values()))
        cells = (alike[each].judged() if each in alike else "" for each in deployments)
        lines.append((what, f"{musts} {next(iter(alike.values())).unit}", *cells))
    return table(("what", "must", *deployments), lines) if rows else ""


def _side_by_side(rows: Sequence[Row], column_of: Callable[[Row], str]) -> str:
    if not rows:
        return ""
    cells = {(row.what, column_of(row)): row.shown() for row in rows}
    whats, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    return table(("what", *columns), ([what, *(cells.get((what, each), "") for each in columns)] for what in whats))


def _beside_peers(rows: Sequence[Row]) -> str:
    """Against the first deployment that was measured."""
    ours = {row.what: row.value for row in reversed(rows) if not row.column}
    lines = [
        (peer, f"{theirs:g} F", what, f"{rounded(theirs / ours[what])} times")
        for peer, theirs, what in _PEERS
        if what in ours
    ]
    return table(("peer", "its time in an earlier run", "compared with", "ours is quicker by"), lines) if lines else ""
