import shutil

import pytest

from benchmarks.accuracy.running import analyse_pixels
from core.pipeline import versions
from core.pipeline.options import Options
from testkit.made_files import retina


def test_a_version_follows_the_method_of_what_is_needed_even_if_nobody_asked_for_that():
    asked = [("drusen", "network"), ("drusen,exudates", "network"), ("drusen", "flann")]
    options = (Options(analyses=analyses, exudate_method=method) for analyses, method in asked)
    alone, together, other = (analyse_pixels(retina(500, 500), each).result.drusen.model_version for each in options)
    assert alone == together != other


@pytest.mark.parametrize(
    ("file", "added", "changes"),
    [
        ("lesions/drusen/outlines.py", "_LIMIT = 0.5", True),
        ("lesions/geometry.py", "_LIMITS: tuple[int, int] = (1, 2)", True),
        ("lesions/drusen/outlines.py", "# A comment on 3 things.", False),
        ("vessels/network.py", "_LIMIT = 0.5", True),
        ("vessels/fcm.py", "_LIMIT = 0.5", False),
    ],
)
def test_a_version_follows_the_thresholds_of_its_own_and_imported_code(tmp_path, monkeypatch, file, added, changes):
    before = versions._thresholds(versions._ANALYSES / "lesions/drusen")
    monkeypatch.setattr(versions, "_ANALYSES", shutil.copytree(versions._ANALYSES, tmp_path / "analyses"))
    with (versions._ANALYSES / file).open("a") as module:
        print(added, file=module)
    assert (versions._thresholds(versions._ANALYSES / "lesions/drusen") != before) == changes
