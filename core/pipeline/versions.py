"""A section's version, which is equal in two results only if they were made in the same way."""

import ast
import hashlib
import inspect
import threading
from functools import cache
from pathlib import Path

from core.analyses.declaration import SectionT
from core.values import Section

_ANALYSES = Path(__file__).parents[1] / "analyses"
# Python 3.11 can raise SystemError when two threads parse at once, and analyses run side by side.
_PARSING = threading.Lock()


def stamped(section: SectionT, *needed: Section) -> SectionT:
    """Widen a version that names only weights to the analysis's thresholds and the sections that it was made from."""
    folder = Path(inspect.getfile(type(section))).parent
    parts = (section.model_version, _thresholds(folder), *(f"{each.method} {each.model_version}" for each in needed))
    return section.model_copy(update={"model_version": hashlib.sha256(repr(parts).encode()).hexdigest()[:12]})


@cache
def _thresholds(folder: Path) -> str:
    """The numbers that a folder's modules name at their top level, and those of the analyses' code that they import.

    They are read from the source so that none can be left out. Names and comments do not count.
    """
    modules, waiting = set[Path](), [module for module in folder.glob("*.py") if module.stem != "analysis"]
    while waiting:
        if (module := waiting.pop()) not in modules:
            modules.add(module)
            waiting += _read(module)[1]
    return " ".join(sorted(constant for module in modules for constant in _read(module)[0]))


@cache
def _read(module: Path) -> tuple[list[str], list[Path]]:
    """Its constants that hold numbers, and the modules of `core.analyses` that it imports."""
    constants, imported = [], []
    with _PARSING:
        source_tree = ast.parse(module.read_bytes())
    for statement in source_tree.body:
        match statement:
            case ast.Assign(value=value) | ast.AnnAssign(value=value) if value and _has_number(value):
                constants.append(ast.unparse(value))
            case ast.ImportFrom(module=str(source), names=names) if source.startswith("core.analyses"):
                place = _ANALYSES.joinpath(*source.split(".")[2:])
                imported += [each.with_suffix(".py") for each in (place, *(place / name.name for name in names))]
    return constants, [each for each in imported if each.is_file()]


def _has_number(value: ast.expr) -> bool:
    return any(isinstance(node, ast.Constant) and type(node.value) in (int, float) for node in ast.walk(value))
