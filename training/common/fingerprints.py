"""Digests of what goes into a model. They go by content, since file times mean nothing in a clone."""

import ast
import hashlib
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import grimp

from core.networks import WEIGHTS
from training.catalogue import Recipe, files_of
from training.common.datasets import DATA, EVERYDAY_PICTURES

_ROOT = Path(__file__).parents[2]


def of_recipe(recipe: Recipe) -> str:
    return of_inputs(recipe.module, files_of(*recipe.needs))


def of_inputs(module: str, weights_files: Iterable[str] = ()) -> str:
    """Of a module with all that it imports from `training` and `core`, the data, and the models that it runs."""
    return of_parts([_of_code(module), _of_data(), of_files(WEIGHTS, weights_files)])


def of_files(folder: Path, names: Iterable[str | Path]) -> str:
    return of_parts(part for name in sorted(names) for part in (str(name), (folder / name).read_bytes()))


def of_parts(parts: Iterable[str | bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.encode() if isinstance(part, str) else part)
    return digest.hexdigest()[:16]


@cache
def _of_data() -> str:
    return of_parts(of_files(folder, _files_under(folder)) for folder in (DATA, EVERYDAY_PICTURES))


def _files_under(folder: Path) -> list[Path]:
    """A data set is often a link, which `Path.rglob` would not follow."""
    paths = (Path(place, name) for place, _, names in os.walk(folder, followlinks=True) for name in names)
    return [path.relative_to(folder) for path in paths if path.is_file()]


@cache
def _of_code(module: str) -> str:
    paths = [_source(name) for name in sorted({module, *_imports().find_upstream_modules(module)})]
    tables = {table.relative_to(_ROOT) for path in paths for table in path.parent.glob("*.csv")}
    return of_parts([*(without_prose(path.read_text()) for path in paths), of_files(_ROOT, tables)])


@cache
def _imports() -> grimp.ImportGraph:
    return grimp.build_graph("training", "core", cache_dir=None)


def _source(module: str) -> Path:
    path = _ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def without_prose(source: str) -> str:
    """So that a new comment, docstring or layout puts no model out of date."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [
                each for each in node.body if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
            ]
    return ast.unparse(tree)
