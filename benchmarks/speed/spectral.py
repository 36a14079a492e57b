"""CPU time of fuzzy c-means and of training a spectral model."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import skfuzzy
from skimage.data import retina

from benchmarks.speed.measures import Row, one_f_s
from core.analyses.clustering import fuzzy_c_means
from core.analyses.spectral.colorimetry import LINEAR_LEVELS, WAVELENGTHS_NM
from core.analyses.spectral.measurements import Measurement
from core.analyses.spectral.model import default_model, load_model
from core.analyses.spectral.recipe import Recipe
from core.analyses.spectral.training import train
from core.imaging.frame import prepare_frame
from core.imaging.photograph import Photograph
from core.values import Array

_MAX_ITERATIONS = 150


def against_scikit_fuzzy(pixels: int = 200_000, clusters: int = 50) -> Iterator[Row]:
    """On pixels of the CC0 photograph, both from the same random centres.

    scikit-fuzzy is stopped once it is within 0.1% of our objective, or after `_MAX_ITERATIONS`.
    """
    photograph = retina()  # type: ignore[no-untyped-call]
    colours = photograph[photograph[..., 0] > 30]
    points = np.random.default_rng(0).choice(colours, pixels, replace=False).astype(float)
    start = points[:clusters] + np.random.default_rng(0).uniform(-0.5, 0.5, (clusters, 3))
    began = time.process_time()
    centres = fuzzy_c_means(points, clusters, start=start).centres
    ours_s = time.process_time() - began
    ours = skfuzzy.cmeans_predict(points.T, centres, 2, 0, 2, seed=0)[3][-1]

    memberships = skfuzzy.cmeans_predict(points.T, start, 2, 0, 2, seed=0)[0]
    began, objectives = time.process_time(), [np.inf]
    while objectives[-1] > 1.001 * ours and len(objectives) <= _MAX_ITERATIONS:
        _, memberships, _, _, reached, *_ = skfuzzy.cmeans(points.T, clusters, 2, 0, 10, init=memberships, seed=0)
        objectives += reached.tolist()
    theirs_s = time.process_time() - began
    needed = min(len(objectives) - 1, int((np.array(objectives) > 1.001 * ours).sum()))
    speed_up = theirs_s * needed / (len(objectives) - 1) / ours_s
    yield Row(f"FCM against scikit-fuzzy: {pixels:,} pixels, {clusters} clusters", speed_up, "times", 100)
    yield Row("Our objective, as a share of scikit-fuzzy's", 100 * ours / objectives[needed], "%")


def model_training() -> Row:
    """Reading 1024 x 1024 x 30 cubes, leave-one-out for both algorithms and the baseline, and the final model."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{n}.npz" for n in range(9)]
        for path in paths:
            np.savez(path, cube=_noisy_cube(rng), wavelengths=WAVELENGTHS_NM[:30])
        began = time.process_time()
        train([Measurement(path.name, path) for path in paths], Recipe(clusters=150))
        took_s = time.process_time() - began
    return Row("Training on nine cubes, 150 clusters, with leave-one-out", took_s / one_f_s(), "F", 60)


def _noisy_cube(rng: np.random.Generator) -> Array:
    """The CC0 photograph's estimated spectra under another tint, with noise that makes every colour distinct."""
    model = load_model(default_model())
    frame = prepare_frame(Photograph.from_pixels(retina()))  # type: ignore[no-untyped-call]
    colours = LINEAR_LEVELS[frame.rgb.reshape(-1, 3)]
    tint = model.backgrounds[0] / np.median(colours[::97], axis=0) * rng.lognormal(0, 0.15, 3)
    spectra = model.pixel_wise_table.read((colours * tint).T.astype(np.float32), frame.mask.ravel())[:, :30]
    return np.asarray(spectra * (0.97 + 0.06 * rng.random(spectra.shape, np.float32))).reshape(*frame.mask.shape, 30)
