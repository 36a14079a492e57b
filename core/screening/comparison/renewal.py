"""Analysing a photograph again, so that two visits are measured by the same methods and models."""

from collections.abc import Mapping
from dataclasses import replace

from core.pipeline import running
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.catalogue import DECLARED
from core.pipeline.options import Options
from core.pipeline.result import Result
from core.screening.comparison.result import LESION_KINDS

Pair = tuple[AnalysedPhotograph, AnalysedPhotograph]

_COMPARED = [each for each in DECLARED if each.name in LESION_KINDS or any(one.compared for one in each.measurements)]
_PLACES = ("first", "second")
_RESULT = "result.json"


def on_equal_terms(first: AnalysedPhotograph, second: AnalysedPhotograph) -> tuple[Pair, dict[str, bytes]]:
    """The pair to compare, and the files from which `restored` gives it again.

    If their versions differ, the earlier is analysed again by the later's methods. If they still do, so is the later.
    """
    shared = tuple(each.name for each in _COMPARED if each.of(first.result) and each.of(second.result))
    methods = second.options.model_dump(include={option.name for each in DECLARED for option in each.options})
    pair = [first, second]
    files: dict[str, bytes] = {}
    for index, place in enumerate(_PLACES):
        if _versions(pair[0].result, shared) != _versions(pair[1].result, shared):
            options = Options.model_validate(pair[index].options.model_dump() | methods | {"analyses": shared})
            made = running.analyse(pair[index].upload(), options)
            pair[index] = replace(pair[index], result=made.result, files=made.files)
            kept = {**made.files, _RESULT: made.result.model_dump_json().encode()}
            files |= {f"{place}.{name}": content for name, content in kept.items()}
    return (pair[0], pair[1]), files


def restored(first: AnalysedPhotograph, second: AnalysedPhotograph, files: Mapping[str, bytes]) -> Pair:
    """The pair as it was compared."""
    pair = [first, second]
    for index, place in enumerate(_PLACES):
        if own := {name.partition(".")[2]: files[name] for name in files if name.startswith(f"{place}.")}:
            pair[index] = replace(pair[index], result=Result.model_validate_json(own[_RESULT]), files=own)
    return pair[0], pair[1]


def _versions(result: Result, names: tuple[str, ...]) -> list[tuple[str, str] | None]:
    return [(section := getattr(result, name)) and (section.method, section.model_version) for name in names]
