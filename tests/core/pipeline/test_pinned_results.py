"""Results that must not change unnoticed. After a deliberate change, run this with FUNDUSIGHT_ACCEPT_RESULTS=1."""

import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage.data import astronaut, retina

from benchmarks.accuracy.running import analyse
from core.exports.catalogue import artifacts_of
from core.pipeline.options import Options
from testkit.exudative import exudative_retina
from testkit.made_retinas import SOFT_DRUSEN, decoded, photographed, with_drusen

PINNED = Path(__file__).with_name("pinned")
PAPERS = {"quality_method": "symmetry", "vessel_method": "iuwt", "exudate_method": "flann", "spectral_method": "fcm"}
CASES = {
    "healthy": (retina, {}),
    "exudates": (lambda: exudative_retina()[0], {}),
    "drusen": (lambda: with_drusen(retina(), SOFT_DRUSEN)[0], {}),
    "turned_and_small": (lambda: photographed(exudative_retina()[0][:, ::-1], turn_deg=8, side=700)[0], {}),
    "blurred": (lambda: cv2.GaussianBlur(retina(), (0, 0), 14), {}),
    "papers": (lambda: exudative_retina()[0], PAPERS),
    "not_fundus": (astronaut, {}),
}
PICTURES = ("fov.png", "disc.png", "vessels.png", "exudates.png", "drusen.png", "overlay.jpg", "band-550.png")


def is_number(value):
    return type(value) in (int, float)


def figures_of(photograph):
    """Each value of the result by its path, and each picture's mean level. Versions and single lesions are left out."""

    def walk(path, value):
        if isinstance(value, dict | list):
            for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
                if key not in ("model_version", "lesions"):
                    yield from walk(f"{path}.{key}", inner)
        else:
            yield path, value

    offered = artifacts_of(photograph.result)
    pictures = {name: decoded(b"".join(offered[name](photograph, None).chunks)) for name in PICTURES if name in offered}
    means = {name: round(float(np.mean(picture)), 4) for name, picture in pictures.items()}
    return dict(walk("result", photograph.result.model_dump(mode="json"))) | means


@pytest.mark.parametrize("case", CASES)
def test_results_are_as_pinned(case, tmp_path):
    make, options = CASES[case]
    cv2.imwrite(str(tmp_path / "made.png"), make()[..., ::-1])
    figures, file = figures_of(analyse(tmp_path / "made.png", Options(**options))), PINNED / f"{case}.json"
    if os.environ.get("FUNDUSIGHT_ACCEPT_RESULTS"):
        file.write_text(json.dumps(figures, indent=1) + "\n")
    pinned = json.loads(file.read_text())
    # Processors round 8-bit networks differently. A new analysis may add figures.
    near = {path: pytest.approx(value, rel=0.02, abs=0.005) for path, value in pinned.items() if is_number(value)}
    assert {path: figures.get(path, "missing") for path in pinned} == pinned | near
