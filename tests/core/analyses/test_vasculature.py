import cv2
import numpy as np
import pytest
from skimage.morphology import thin

from core.analyses.vasculature.equivalents import joined
from core.analyses.vasculature.measuring import measure
from core.analyses.vasculature.result import Tree
from core.analyses.vasculature.settling import settle
from core.analyses.vasculature.thinning import Skeleton
from core.imaging.stored import INSIDE, load_layer, part_of, store_layer, store_part, to_levels
from testkit.drawn_vessels import (
    ANGLES_DEG,
    ARTERY_WIDTHS_PX,
    COURSES,
    CRAE_PX,
    CRVE_PX,
    DISC,
    MIDDLE,
    SIDE,
    UM_PER_PX,
    arc_over_chord,
    drawn,
    measured,
    placed,
    spokes,
    star,
    straight,
)


@pytest.fixture(scope="module")
def layers():
    return star(10)


def blobs(seed, side=200):
    return cv2.GaussianBlur(np.random.default_rng(seed).standard_normal((side, side)), (0, 0), 0.5 + seed) > 0


@pytest.mark.parametrize("seed", range(3))
def test_thinning_agrees_with_scikit_images(seed):
    rows, columns = np.nonzero(thin(blobs(seed)))
    assert Skeleton(blobs(seed)).points.tolist() == (columns + 1j * rows).tolist()


@pytest.mark.parametrize("name", COURSES)
def test_width_and_tortuosity_are_those_drawn_at_any_angle(name):
    rng = np.random.default_rng(len(name))
    for angle_deg in (0, 45, *rng.uniform(0, 360, 2)):
        width = rng.uniform(5, 20)
        found = measured(drawn((placed(COURSES[name], angle_deg), width))).figures.arteries
        assert found.width_um == pytest.approx(width * UM_PER_PX, rel=0.02)
        assert found.tortuosity == pytest.approx(arc_over_chord(COURSES[name]), rel=0.015)


@pytest.mark.parametrize("angle_deg", ANGLES_DEG[::2])
def test_the_equivalents_are_those_of_the_six_widest(angle_deg):
    found = measured(*star(angle_deg), disc=DISC).figures
    assert (found.crae_um, found.crve_um) == pytest.approx((CRAE_PX * UM_PER_PX, CRVE_PX * UM_PER_PX), rel=0.01)
    assert found.avr == pytest.approx(CRAE_PX / CRVE_PX, rel=0.01)
    assert (found.ring.inner_radius_px, found.ring.outer_radius_px, found.reason) == (210, 315, None)


def test_the_widest_is_joined_with_the_narrowest_and_an_odd_one_waits():
    assert joined([12, 3, 4], 1) == 13
    assert joined([1, *[10] * 6], 0.5) == pytest.approx(0.5 * np.hypot(5, 50**0.5))


def test_a_vessel_counts_once_however_many_twigs_part_it_in_the_ring(layers):
    twigs = [(placed(straight(at + 11j, at + 10 + 60j), 10), 3) for at in (235, 280)]
    found = measured(np.maximum(layers[0], drawn(*twigs)), layers[1], disc=DISC)
    assert len(found.listings["artery"].widths_um) > len(ARTERY_WIDTHS_PX) + 2
    assert found.figures.crae_um == pytest.approx(CRAE_PX * UM_PER_PX, rel=0.015)


@pytest.mark.parametrize("side", [700, 1024, 2304])
def test_the_layers_resolution_does_not_show(layers, side):
    zoom = side / SIDE
    centre = (MIDDLE + 0.5 + 0.5j) * zoom - 0.5 - 0.5j
    disc = DISC.model_copy(update={"x": centre.real, "y": centre.imag, "diameter_px": DISC.diameter_px * zoom})
    resized = (cv2.resize(layer, (side, side), interpolation=cv2.INTER_AREA) for layer in layers)
    found = measure(*resized, disc, np.ones((side, side), bool), UM_PER_PX / zoom).figures
    expected = measured(*layers, disc=DISC).figures
    assert found.crae_um == pytest.approx(expected.crae_um, rel=0.02)
    assert found.veins.model_dump() == pytest.approx(expected.veins.model_dump(), rel=0.025)


def test_a_neighbour_adds_nothing_to_a_width():
    pair = drawn(*((placed(straight(-300, 300) + side, 20), 10) for side in (-7j, 7j)))
    assert measured(pair).listings["artery"].widths_um == pytest.approx([10 * UM_PER_PX] * 2, rel=0.02)


def test_segments_run_from_fork_to_fork():
    branches = ((straight(-400, 0), 16), (straight(0, 240 + 180j), 12), (straight(0, 160 - 120j), 8))
    found = measured(drawn(*((placed(course, 33), width) for course, width in branches))).listings["artery"]
    order = np.argsort(found.widths_um)
    assert found.widths_um[order] / UM_PER_PX == pytest.approx([8, 12, 16], rel=0.02)
    assert found.lengths_um[order] / UM_PER_PX == pytest.approx([200, 300, 400], abs=12)
    assert found.tortuosities == pytest.approx(1, abs=0.002)


def test_a_fork_without_its_trunk_is_not_one_winding_vessel():
    found = measured(drawn(*((placed(straight(0, 300), angle), 9) for angle in (10, 70)))).listings["artery"]
    assert found.tortuosities == pytest.approx([1, 1], abs=0.01)


@pytest.mark.parametrize("angle_deg", [0, 30])
def test_a_line_has_one_dimension_and_a_fine_hatching_two(angle_deg):
    def figures(*offsets):
        layer = np.zeros((SIDE, SIDE), np.uint8)
        for start, end in (placed(np.array([-1200, 1200]) + 1j * offset, angle_deg) for offset in offsets):
            cv2.line(layer, (int(start.real), int(start.imag)), (int(end.real), int(end.imag)), 255, 5)
        return measured(layer).figures.arteries, np.mean(layer > 0)

    (line, _), (hatching, covered) = figures(0), figures(*range(-1100, 1100, 16))
    assert (line.fractal_dimension, hatching.fractal_dimension) == pytest.approx((1, 2), abs=0.05)
    assert hatching.density == pytest.approx(covered, abs=1e-4)


def hiding(part):
    seen = np.ones((SIDE, SIDE), bool)
    seen[part] = False
    return seen


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"disc": None}, "no_disc"),
        ({"disc": DISC.model_copy(update={"in_view": 0.7})}, "disc_cut"),
        ({"disc": DISC, "seen": hiding(np.s_[400:1200, :800])}, "ring_unseen"),
        ({"disc": DISC.model_copy(update={"x": 110, "y": 110})}, "ring_unseen"),
    ],
)
def test_without_a_sound_ring_only_the_equivalents_are_null(layers, given, reason):
    found = measured(*layers, **given).figures
    assert (found.crae_um, found.crve_um, found.avr, found.reason.code) == (None, None, None, reason)
    assert None not in found.veins.model_dump().values()


def test_too_few_arteries_leave_the_veins_measured(layers):
    found = measured(drawn(*spokes(ARTERY_WIDTHS_PX[:3], 0)), layers[1], disc=DISC).figures
    assert (found.crae_um, found.avr, found.reason.code) == (None, None, "too_few_vessels")
    assert found.crve_um == pytest.approx(CRVE_PX * UM_PER_PX, rel=0.01)


def test_nothing_is_measured_in_a_field_that_is_mostly_unseen(layers):
    found = measured(*layers, disc=DISC, seen=hiding(np.s_[:1000]))
    assert (found.figures.arteries, found.figures.reason.code, found.listings) == (Tree(), "field_unseen", {})


@pytest.mark.parametrize("level", [0, 1])
def test_a_layer_without_lines_has_no_figures(level):
    arteries, veins = settle(np.full((300, 300), level, np.float32), np.full((2, 100, 100), 0.4, np.float32))
    found = measure(arteries, veins, None, np.ones((300, 300), bool), 40).figures
    assert (found.arteries, found.veins) == (Tree(), Tree())


@pytest.mark.parametrize("seed", range(3))
def test_every_vessel_of_a_tangle_gets_a_kind_and_sound_figures(seed):
    vessels = blobs(seed, 400)
    arteries, veins = settle(vessels, np.random.default_rng(seed).random((2, 130, 130), np.float32))
    assert np.array_equal(np.maximum(arteries, veins) >= INSIDE, vessels)
    found = measure(arteries, veins, None, np.ones_like(vessels), 30).figures
    assert found.arteries.tortuosity >= 1 and found.veins.width_um > 0


def settled(artery, vein, *misjudged):
    """The share of each vessel in each layer, when the network leans the wrong way along some courses."""
    kinds = np.array([cv2.resize(cv2.dilate(each, None), (512, 512)) > 0 for each in (artery, vein)]) * 0.8 + 0.1
    wrong = cv2.resize(drawn(*((course, 40) for course in misjudged)), (512, 512)) > 0
    kinds[:, wrong] = 0.5 + (kinds[::-1, wrong] - 0.5) / 8
    layers = settle(np.maximum(artery, vein) / np.float32(255), kinds.astype(np.float32))
    return np.array([[np.mean(layer[truth >= INSIDE] >= INSIDE) for layer in layers] for truth in (artery, vein)])


@pytest.mark.parametrize(("angle_deg", "between_deg"), [(0, 90), (17, 60), (45, 90), (110, 45)])
def test_a_doubtful_arm_follows_the_one_across_its_crossing(angle_deg, between_deg):
    angles = angle_deg, angle_deg + between_deg
    artery, vein = (drawn((placed(straight(-400, 150), angle), 12)) for angle in angles)
    shares = settled(artery, vein, *(placed(straight(45, 150), angle) for angle in angles))
    assert (np.diag(shares) > 0.99).all()
    assert (np.diag(shares[::-1]) > 0.01).all() and (np.diag(shares[::-1]) < 0.06).all(), "only the crossing is both"


def test_a_doubtful_twig_or_stretch_follows_its_tree():
    trunk, twig = placed(straight(-400, 400), 25), placed(straight(0, 40 + 90j), 25)
    vein = drawn((placed(straight(-400, 400) - 200j, 25), 14))
    shares = settled(drawn((trunk, 12), (twig, 7)), vein, twig[450:], trunk[200:400])
    assert shares.tolist() == [[1, 0], [0, 1]]


def test_a_part_of_a_layer_is_stored_as_it_was_measured():
    whole, inside = np.random.default_rng(0).random((90, 90)), blobs(2, 30)
    files = store_layer("whole", whole) | store_part("part", inside, of="whole")
    assert np.array_equal(load_layer(files, "part"), part_of(to_levels(whole), inside))
    assert np.array_equal(load_layer(files, "whole"), to_levels(whole))


def judged(arteries, veins, sureness=0.95):
    """The figures when the network gives each vessel's label this chance."""
    drawn_as = np.array(
        [cv2.resize(cv2.dilate(each, None, iterations=4), (512, 512)) > 0 for each in (arteries, veins)]
    )
    kinds = np.where(drawn_as, sureness, 1 - sureness).astype(np.float32)
    return measure(arteries, veins, DISC, np.ones(arteries.shape, bool), UM_PER_PX, kinds).figures


def test_sure_labels_leave_the_figures_as_they_are(layers):
    assert judged(*layers) == measured(*layers, disc=DISC).figures


def test_no_figure_is_given_when_the_network_is_unsure_or_calls_the_widest_vein_an_artery(layers):
    widest, *others = spokes((22, 17, 15, 12, 10, 9), 26)
    mislabelled = drawn(*spokes(ARTERY_WIDTHS_PX, 0), widest), drawn(*others)
    for found in (judged(*layers, sureness=0.6), judged(*mislabelled)):
        assert (found.avr, found.crae_um, found.crve_um, found.arteries, found.veins) == (None,) * 3 + (Tree(),) * 2
        assert found.reason.code == "doubtful_labels" and found.ring
