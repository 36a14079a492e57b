"""Which files to analyse, and where each one's results go."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from core.imaging.decoding import identify
from core.imaging.photograph import PHOTOGRAPH_CLASSES

RESULTS_SUFFIX = ".results"
_PHOTOGRAPH_SUFFIX = re.compile(
    r"\.(jpe?g|jpe|jfif|png|tiff?|bmp|p[pgn]m|webp|jp2|j2k|dcm|dicom|hei[cf]|avif|jxl|jls|dng|cr[23]|nef|arw)", re.I
)
_HEAD_BYTES = 4096


@dataclass(frozen=True)
class Found:
    path: Path
    results: Path
    named: bool

    def should_be_a_photograph(self) -> bool:
        """Named files must be, whereas a folder may hold other things too. Zeros are what a failed copy leaves."""
        if self.named:
            return True
        if instance := identify(self.path):
            return instance.sop_class_uid in PHOTOGRAPH_CLASSES
        with self.path.open("rb") as file:
            return bool(_PHOTOGRAPH_SUFFIX.fullmatch(self.path.suffix)) or not any(file.read(_HEAD_BYTES))


def find_files(paths: list[Path], out: Path) -> list[Found]:
    """Each file once. Results mirror the folders, and files that would share a place are numbered."""
    found: dict[str, Found] = {}
    taken: set[str] = set()
    for path, relative, named in _walk(paths):
        if (real := os.path.realpath(path)) in found:
            continue
        name, copy = str(relative), 1
        # Some file systems ignore case.
        while name.casefold() in taken:
            copy += 1
            name = f"{relative}-{copy}"
        taken.add(name.casefold())
        found[real] = Found(path, out / (name + RESULTS_SUFFIX), named)
    return list(found.values())


def names_in(folder: Path) -> list[str]:
    """Every file's path from the folder, even if it is a link to another."""
    return [file.relative_to(folder).as_posix() for file in _search(folder, set())]


def _walk(paths: list[Path]) -> Iterator[tuple[Path, Path, bool]]:
    searched: set[Path] = set()
    for path in paths:
        if path.is_dir():
            yield from ((file, file.relative_to(path), False) for file in _search(path, searched))
        else:
            yield path, Path(path.name), True


def _search(folder: Path, searched: set[Path]) -> Iterator[Path]:
    """Follows links, each folder once. A broken link or a closed folder is listed too, so that it fails by name."""
    if folder.resolve() in searched:
        return
    searched.add(folder.resolve())
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        yield folder
        return
    for path in entries:
        if path.name.startswith(".") or path.name.endswith(RESULTS_SUFFIX):
            continue
        # Unlike Path's, these do not raise where permission is lacking.
        if os.path.isdir(path):  # noqa: PTH112
            yield from _search(path, searched)
        elif os.path.isfile(path) or not os.path.exists(path):  # noqa: PTH110, PTH113
            yield path
