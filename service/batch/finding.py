"""Which files to analyse, and where each one's results go."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

RESULTS_SUFFIX = ".results"


@dataclass(frozen=True)
class Found:
    path: Path
    results: Path
    named: bool
    """Named files must be photographs, whereas a folder may hold other things too."""


def find_files(paths: list[Path], out: Path) -> list[Found]:
    """Each file once. Results mirror the folders, and files that would share a place are numbered."""
    found: dict[Path, Found] = {}
    taken: set[str] = set()
    for path, relative, named in _walk(paths):
        if path.resolve() in found:
            continue
        name, copy = str(relative), 1
        # Some file systems ignore case.
        while name.casefold() in taken:
            copy += 1
            name = f"{relative}-{copy}"
        taken.add(name.casefold())
        found[path.resolve()] = Found(path, out / (name + RESULTS_SUFFIX), named)
    return list(found.values())


def _walk(paths: list[Path]) -> Iterator[tuple[Path, Path, bool]]:
    for path in paths:
        if not path.is_dir():
            yield path, Path(path.name), True
            continue
        for file in sorted(path.rglob("*")):
            relative = file.relative_to(path)
            ours_or_hidden = any(part.startswith(".") or part.endswith(RESULTS_SUFFIX) for part in relative.parts)
            if file.is_file() and not ours_or_hidden:
                yield file, relative, False
