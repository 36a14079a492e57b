"""Runs the shipped pipeline as a job does."""

import tempfile
from pathlib import Path

import cv2

from core import pipeline
from core.artifacts.source import Source
from core.lesions.drusen.result import Drusen
from core.lesions.exudates.result import Exudates
from core.options import Options
from core.result import Result
from core.values import Array


def analyse(path: Path, options: Options) -> Source:
    findings = pipeline.analyse(path, options)
    return Source(lambda: path, options, findings.result, findings.files)


def analyse_pixels(rgb: Array, options: Options) -> Source:
    """For a picture made on the spot. Its file is gone afterwards, so only results and layers can be read."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "picture.bmp"
        cv2.imwrite(str(path), rgb[..., ::-1])
        return analyse(path, options)


def verdict_of(path: Path, options: Options | None = None) -> Result:
    return pipeline.assess(path, options or Options()).result


def answer_of(section: Exudates | Drusen | None) -> bool | None:
    """A skipped analysis counts as null."""
    return section.present if section else None
