"""A spreadsheet of labels, as the visits of an archive."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from charset_normalizer import from_bytes

from clinical.grades import GRADING
from core.pipeline.triage import OUTCOMES, Outcome
from store.errors import RefusedError

_COLUMNS = ("image", "outcome", "dr_grade", "patient", "camera")
# A column that went unread for its heading would silently make lone photographs of the visits.
_OTHER_HEADINGS = {
    "image": r"image_?(id|name|file)",
    "dr_grade": r"drgrade",
    "patient": r"patient_?(id|identifier|no\.?|number)",
    "camera": r"camera_?(id|name|model)",
}
_SEPARATORS = ",;\t|"
# Taken as names, these would make one visit of everybody who has none.
_BLANKS = ("-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "unknown")


@dataclass(frozen=True)
class LabelledVisit:
    """Its outcome is the worst of its rows'. `images` are relative to the archive's folder."""

    patient: str | None
    camera: str | None
    images: tuple[str, ...]
    outcome: Outcome


@dataclass(frozen=True)
class _Label:
    line: int
    image: str
    outcome: Outcome
    patient: str
    camera: str


class _BadRowError(Exception):
    pass


def read_labels(path: Path, images: Iterable[str]) -> tuple[list[LabelledVisit], list[str]]:
    """The visits, and what is wrong with the other rows. A patient with a bad row is left out altogether."""
    archive, spellings = _index(images), defaultdict[str, dict[str, str]](dict)
    labels: dict[str, _Label] = {}
    problems, spoilt = [], set()
    for line, row, surplus in _rows(path):
        patient, camera = (_name(row[column], spellings[column]) for column in ("patient", "camera"))
        try:
            if surplus:
                raise _BadRowError("it has more cells than the header")
            if re.fullmatch(r"\d([.,]\d+)?E\+\d+", patient, re.IGNORECASE):
                raise _BadRowError("the spreadsheet has rounded the patient's number, so format that column as text")
            label = _Label(line, _file(row["image"], archive), _outcome(row), patient, camera)
            first = labels.setdefault(label.image, label)
            if (first.outcome, first.patient, first.camera) != (label.outcome, patient, camera):
                spoilt.add(first.patient or first.image)
                raise _BadRowError(f"{row['image']!r} has another label on line {first.line}")
        except _BadRowError as error:
            spoilt.add(patient)
            problems.append(f"Line {line}: {error}. {f'Patient {patient!r}' if patient else 'It'} is left out.")
    grouped = defaultdict(list)
    for label in labels.values():
        if (label.patient or label.image) not in spoilt:
            grouped[label.patient, None if label.patient else label.image].append(label)
    return [_visit(own) for own in grouped.values()], problems


def _visit(labels: list[_Label]) -> LabelledVisit:
    return LabelledVisit(
        patient=labels[0].patient or None,
        camera=" + ".join(sorted({label.camera for label in labels} - {""})) or None,
        images=tuple(label.image for label in labels),
        outcome=min((label.outcome for label in labels), key=OUTCOMES.index),
    )


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str], bool]]:
    """Each row under the header: its line, its cells by column, and whether it has cells beyond the header's."""
    text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise RefusedError("invalid_request", f"{path} is not text in a known encoding. Save it as CSV UTF-8.")
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(str(text), newline=""), delimiter=separator, skipinitialspace=True)
        try:
            if header := next((names for cells in reader if _is_header(names := _names(cells))), None):
                rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
                break
        except csv.Error:
            continue
    else:
        raise RefusedError(
            "invalid_request",
            f"{path} has no header row with `image`, and `outcome` or `dr_grade`. Save the labels as CSV with these.",
        )
    if twice := [name for name in _COLUMNS if header.count(name) > 1]:
        raise RefusedError("invalid_request", f"{path} has two columns named `{twice[0]}`. Keep one.")
    for line, cells in rows:
        if any(cells) and not _is_header(_names(cells)):
            yield line, dict.fromkeys(_COLUMNS, "") | dict(zip(header, cells, strict=False)), any(cells[len(header) :])


def _names(cells: list[str]) -> list[str]:
    names = [re.sub(r"[\s_-]+", "_", _folded(cell.strip())) for cell in cells]
    for column, heading in _OTHER_HEADINGS.items():
        if column not in names:
            names = [column if re.fullmatch(heading, name) else name for name in names]
    return names


def _is_header(names: list[str]) -> bool:
    return "image" in names and ("outcome" in names or "dr_grade" in names)


def _name(written: str, spellings: dict[str, str]) -> str:
    """A patient's or a camera's name, in its first spelling. Empty if the cell stands for none."""
    name = " ".join(written.split())
    return "" if _folded(name) in _BLANKS else spellings.setdefault(_folded(name), name)


def _outcome(row: dict[str, str]) -> Outcome:
    """The worse of the two, where both are given."""
    given = [each for each in OUTCOMES if each == _folded(row["outcome"])]
    if row["outcome"] and not given:
        raise _BadRowError(f"the outcome {row['outcome']!r} is none of {', '.join(OUTCOMES)}")
    if grade := re.fullmatch(r"\+?0*([0-4])([.,]0*)?(e\+?0+)?", _folded(row["dr_grade"])):
        given.append(GRADING.retinopathy[int(grade[1])])
    elif row["dr_grade"]:
        raise _BadRowError(f"the dr_grade {row['dr_grade']!r} is not a whole number from 0 to 4")
    if not given:
        raise _BadRowError(f"{row['image']!r} has no outcome or dr_grade")
    return min(given, key=OUTCOMES.index)


def _index(images: Iterable[str]) -> dict[str, list[str]]:
    """The files by each way of naming them: with or without their folders, and with or without their suffix."""
    index = defaultdict(list)
    for image in images:
        path = PurePosixPath(_folded(image))
        for name in {str(path), str(path.with_suffix("")), path.name, path.stem}:
            index[name].append(image)
    return index


def _file(written: str, archive: dict[str, list[str]]) -> str:
    path = PurePosixPath(written.replace("\\", "/"))
    # A label may begin with the folders above the archive's own.
    names = (_folded("/".join(path.parts[start:])) for start in range(len(path.parts)))
    found = next((archive[name] for name in names if name in archive and _fits(archive[name], path)), [])
    found = [str(path)] if str(path) in found else found
    if len(found) > 1:
        raise _BadRowError(f"{written!r} could be {found[0]!r} or {found[1]!r}")
    if not found:
        raise _BadRowError(f"there is no file {written!r}" if written else "it names no image")
    return found[0]


def _fits(files: list[str], written: PurePosixPath) -> bool:
    """Whether the label's folders, as far as it gives them, are a file's. Else `a/1.jpg` would pass for `b/1.jpg`."""
    folders = (zip(PurePosixPath(file).parts[-2::-1], written.parts[-2::-1], strict=False) for file in files)
    return any(all(_folded(one) == _folded(other) for one, other in pairs) for pairs in folders)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
