from typing import get_args

import numpy as np
import pytest
from scipy import stats

from core.analyses.spectral import metrics
from core.analyses.spectral.colorimetry import LINEAR_LEVELS, SRGB_RESPONSE, to_levels
from core.analyses.spectral.learning import Pixels, learn
from core.analyses.spectral.model import default_model, load_model
from core.analyses.spectral.rbf import responses, select_regressors
from core.analyses.spectral.recipe import Kernel, Recipe
from core.analyses.spectral.table import Table
from core.analyses.spectral.validation import estimate
from testkit.made_cubes import made_cube


def pixels(seed):
    spectra = made_cube(seed).reshape(-1, 31).astype(float)
    return Pixels(spectra @ SRGB_RESPONSE, spectra, spectra[:, 15] < 0.05)


def test_metrics_match_their_definitions():
    first, second = np.random.default_rng(0).uniform(0.1, 1, (2, 5, 31))
    assert metrics.sam(np.array([[1, 0]]), np.array([[3, 3]])) == pytest.approx(np.pi / 4)
    assert metrics.rmse(np.array([[1, 1]]), np.array([[2, 8]])) == pytest.approx(5)
    assert metrics.scm(first, second) == pytest.approx(stats.pearsonr(first, second, axis=1).statistic)
    both_ways = stats.entropy(first, second, axis=1) + stats.entropy(second, first, axis=1)
    assert metrics.sid(first, second) == pytest.approx(both_ways)
    assert np.isfinite([metric(first, 0 * first) for metric in (metrics.sam, metrics.scm, metrics.sid)]).all()


def test_kernels_at_one_radius():
    values = [responses(np.array([[2.0]]), np.array([[0.0]]), kernel, 2).item() for kernel in get_args(Kernel)]
    assert values == pytest.approx([np.exp(-1), 2**0.5, 0.5, 2**-0.5])


@pytest.mark.parametrize("seed", range(5))
def test_orthogonal_least_squares_chooses_as_brute_force_does(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(40, 3))
    regressors, targets = responses(points, points[:20], "gaussian", 1.5), np.sin(points)

    def unexplained(columns):
        return np.linalg.lstsq(regressors[:, columns], targets)[1].sum() / (targets**2).sum()

    expected = []
    while not expected or unexplained(expected) > 0.3:
        expected.append(min(set(range(20)) - set(expected), key=lambda column: unexplained([*expected, column])))
    assert len(expected) > 2
    assert select_regressors(regressors, targets, 0.3) == expected


def test_a_repeated_regressor_is_not_chosen_twice():
    rng = np.random.default_rng(0)
    assert len(select_regressors(np.tile(rng.normal(size=(9, 2)), 3), rng.normal(size=(9, 1)), 0)) == 2


@pytest.mark.parametrize(
    "choices",
    [{"kernel": kernel} for kernel in get_args(Kernel)]
    + [{"norm": "euclidean", "fuzziness": 2}, {"norm": "diagonal"}, {"clusters": "auto"}],
)
def test_the_network_beats_an_affine_map(choices):
    recipe, unseen = Recipe(**{"clusters": 60, **choices}), pixels(1)
    network, affine = (
        metrics.sam(unseen.spectra, estimate(contender, pixels(0), unseen.colours, SRGB_RESPONSE, recipe)).mean()
        for contender in ("segmentation", "affine")
    )
    assert network < 0.75 * affine


def test_cluster_wise_reconstruction_is_linear_in_colour():
    mapping, colours = learn(pixels(0), SRGB_RESPONSE, "fcm", Recipe(clusters=30)), pixels(1).colours
    usual = colours.mean(axis=0) * np.array([[1.1, 1, 1], [0.9, 1, 1.2], [2, 2, 2.2]])
    first, second, both = mapping.cluster_wise(usual, colours)
    assert first + second == pytest.approx(both)


def test_one_colour_is_enough_to_learn_from():
    spectra = np.tile(pixels(0).spectra[0], (50, 1))
    flat = Pixels(spectra @ SRGB_RESPONSE, spectra, np.zeros(50, bool))
    for contender in ("segmentation", "fcm", "affine"):
        assert estimate(contender, flat, flat.colours, SRGB_RESPONSE, Recipe()) == pytest.approx(spectra, rel=1e-3)


def test_unfamiliar_colours_get_calm_spectra_of_their_own_colour():
    mapping = load_model(default_model()).mappings["segmentation"]
    colours = mapping.typical * np.random.default_rng(0).lognormal(0, 1.2, (500, 3))
    spectra = mapping.pixel_wise(colours)
    assert 0.05 < mapping.covers(colours).mean() < 0.6
    assert spectra.min() > 0
    assert (np.abs(spectra @ SRGB_RESPONSE - colours).max(axis=1) < 0.01 * colours.max(axis=1)).all()
    assert (spectra.max(axis=1) < 12 * colours.max(axis=1)).all()


def test_the_table_is_exact_for_a_linear_map_and_close_to_the_network():
    rng, model = np.random.default_rng(0), load_model(default_model())
    mapping, matrix = model.mappings["segmentation"], rng.uniform(size=(3, 4))
    colours = np.float32(mapping.typical * rng.lognormal(0, 0.25, (2000, 3)))
    colours[:3] = mapping.typical * np.array([[0], [1], [3]])
    linear = Table.of(lambda grid: grid @ matrix, mapping.typical, np.inf)
    assert linear.read(colours.T) == pytest.approx(colours @ matrix, rel=1e-3)
    assert metrics.sam(mapping.pixel_wise(colours[1:]), model.pixel_wise_table.read(colours[1:].T)).mean() < 0.01


def test_srgb_levels_round_trip_and_white_is_neutral():
    assert to_levels(LINEAR_LEVELS).tolist() == list(range(256))
    assert LINEAR_LEVELS[128] == pytest.approx(0.21586, abs=1e-5)
    assert np.ones(31) @ SRGB_RESPONSE == pytest.approx(1)
