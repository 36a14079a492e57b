"""An accuracy benchmark stops, or says so, when it measured less than it claims."""

import numpy as np
import pytest
from PIL import Image

from benchmarks.accuracy import checks, figures, running
from core.errors import AnalysisError
from core.pipeline.options import Options
from testkit.made_retinas import retina
from training.common import datasets

STOPS = {"expected_exception": RuntimeError, "match": "did not measure what it says"}


@pytest.mark.parametrize(
    "figure",
    [
        lambda: figures.share([]),
        lambda: figures.share([True, None]),
        lambda: figures.mean([]),
        lambda: figures.mean([0.5, None]),
        lambda: figures.mean([0.5, np.nan]),
        lambda: figures.interval(figures.auc, [True, True], [0.2, 0.9]),
        lambda: figures.table(("what",), []),
        lambda: running.screened([]),
    ],
)
def test_no_figure_is_made_of_nothing_or_of_nulls(figure):
    with pytest.raises(**STOPS):
        figure()


def test_an_empty_split_stops_a_report(tmp_path, monkeypatch):
    (tmp_path / "clinic").mkdir()
    (tmp_path / "clinic/labels.csv").write_text("image,split\n1.jpg,train\n")
    monkeypatch.setattr(datasets, "DATA", tmp_path)
    assert len(checks.samples("clinic", "train")) == 1
    with pytest.raises(**STOPS):
        checks.samples("clinic", "test")


def test_damage_that_changes_nothing_stops_a_report():
    picture = np.arange(12).reshape(2, 2, 3)
    assert checks.changed(picture, picture[::-1]).tolist() == picture[::-1].tolist()
    with pytest.raises(**STOPS):
        checks.changed(picture, picture.copy())


def test_skipped_analyses_are_stated_and_a_report_of_mostly_those_is_stopped():
    eye, blank = np.asarray(Image.fromarray(retina()).resize((512, 512))), np.full((256, 256, 3), 128, np.uint8)

    def report(*pictures):
        for rgb in pictures:
            running.analyse_pixels(rgb, Options(analyses=("cup",)))
        return "Figures."

    note = "Analyses were skipped in 1 of 3 pictures: 1 `not_fundus`."
    assert checks.checked(lambda: report(eye, eye, blank)) == f"Figures.\n\n{note}"
    with pytest.raises(**STOPS):
        checks.checked(lambda: report(blank))


def test_a_failed_analysis_stops_a_report(monkeypatch):
    analyse = running.running.analyse
    error = AnalysisError("analysis_failed", "It broke.")
    monkeypatch.setattr(running.running, "analyse", lambda *given: analyse(*given).failing("cup", error))
    with pytest.raises(**STOPS):
        running.analyse_pixels(np.zeros((256, 256, 3), np.uint8), Options(analyses=("quality",)))
