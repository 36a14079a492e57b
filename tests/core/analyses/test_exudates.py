import dataclasses
import math

import cv2
import numpy as np
import pytest
from skimage.data import retina
from skimage.draw import disk

from core.analyses.anatomy.coverage import with_coverage
from core.analyses.anatomy.result import Anatomy, Disc
from core.analyses.evidence.decisions import Judgement
from core.analyses.lesions.exudates.candidates import find_candidates, normalise
from core.analyses.lesions.exudates.detection import describe, find_exudates
from core.analyses.lesions.exudates.features import Features, region_features
from core.analyses.lesions.exudates.inspection import inspect_region
from core.analyses.lesions.marks import Marks
from core.analyses.quality.result import Quality
from core.analyses.scene import Scene
from core.errors import AnalysisError
from core.imaging.frame import Frame, from_layer, prepare_frame
from core.imaging.photograph import Photograph
from core.imaging.stored import INSIDE, load_layer, spread
from core.screening.scoring import lesion_scores
from core.values import Point
from testkit.exudative import DISC, DISC_DIAMETER_PX, FOVEA, exudative_retina

MADE = {"method": "test", "model_version": "1"}
POOR = Quality(**MADE, score=2, grade=2, verdict="retake")


def scene_with(rgb):
    frame = prepare_frame(Photograph.from_pixels(rgb))
    centre = Disc(x=DISC[0], y=DISC[1], diameter_px=DISC_DIAMETER_PX)
    disc = np.zeros_like(frame.mask)
    disc[disk(frame.from_upload(centre), DISC_DIAMETER_PX / 2 / frame.upload_px_per_px)] = True
    anatomy = Anatomy(**MADE, eye="left", disc=centre, fovea=Point(x=FOVEA[0], y=FOVEA[1]))
    return Scene(frame, with_coverage(anatomy, frame.fov), Quality(**MADE, score=4, grade=4, verdict="accept"), disc)


@pytest.fixture(scope="module")
def healthy():
    return scene_with(retina())


@pytest.fixture(scope="module")
def diseased():
    return scene_with(exudative_retina()[0])


@pytest.mark.parametrize("method", ["network", "flann", "mlp", "rbf"])
def test_a_cluster_is_found_and_measured(diseased, method):
    section, files = find_exudates(diseased, method=method)
    truth = exudative_retina()[1]
    stored = load_layer(files, "exudates")
    # The paper's methods take the sheen on this young retina's arcades for exudate: they are scored between them.
    judged = np.full_like(truth, method == "network")
    judged[450:950, 500:1150] = True
    scores = lesion_scores(from_layer(stored, diseased.frame.fov) >= INSIDE, truth, judged)
    assert section.present and section.within_one_dd and section.method == method
    assert scores.sensitivity > 0.8 and scores.largest_false_positive.area_px < truth.sum() / 10
    assert section.count == lesion_scores(spread(stored, diseased.frame.fov) >= INSIDE, truth).found_lesions
    nearest_px = np.hypot(*(np.argwhere(truth) - FOVEA[::-1]).T).min()
    assert section.fovea_distance_dd == pytest.approx(nearest_px / DISC_DIAMETER_PX, abs=0.05)
    assert max(section.subfields, key=lambda each: each.area_mm2).name == "outer_temporal"
    assert section.area_mm2 == pytest.approx(sum(each.area_um2 for each in section.lesions) / 1e6, rel=0.01)


def test_a_healthy_retina_is_clean(healthy):
    section, files = find_exudates(healthy, method="network")
    assert (section.present, section.within_one_dd, section.fovea_distance_dd) == (False, False, None)
    assert section.count == 0 and not load_layer(files, "exudates").any()


def test_a_poor_photograph_is_never_clear_but_its_exudates_count(healthy, diseased):
    unsure = find_exudates(dataclasses.replace(healthy, quality=POOR), method="network")[0]
    assert (unsure.present, unsure.within_one_dd) == (None, None)
    assert {each.area_mm2 for each in unsure.subfields} == {None}
    assert find_exudates(dataclasses.replace(diseased, quality=POOR), method="network")[0].present


def test_the_disc_is_not_exudate_even_when_it_was_not_located(healthy):
    lost = dataclasses.replace(healthy, anatomy=Anatomy(**MADE), disc=np.zeros_like(healthy.disc))
    section = find_exudates(lost, method="network")[0]
    assert (section.present, section.within_one_dd, section.subfields) == (False, None, None)
    assert section.scale.source == "field_of_view"


@pytest.mark.parametrize(
    ("away_dd", "present", "flag"), [(0.95, True, True), (1.05, True, False), (0.5, None, None), (2, None, None)]
)
def test_the_flag_follows_distance_and_certainty(healthy, away_dd, present, flag):
    mask = np.zeros_like(healthy.disc)
    row, column = healthy.frame.from_upload(Point(x=FOVEA[0], y=FOVEA[1] + away_dd * DISC_DIAMETER_PX))
    mask[disk((row, column), 2)] = True
    section = describe(Marks.of(mask, healthy.frame.fov), Judgement(0.5, present, suspected=True), healthy, "network")
    assert (section.present, section.within_one_dd) == (present, flag)


@pytest.mark.parametrize(("method", "level"), [("network", 0), ("flann", 0), ("mlp", 120), ("rbf", 255)])
def test_a_blank_picture_has_no_lesions(healthy, method, level):
    frame = dataclasses.replace(healthy.frame, rgb=np.full_like(healthy.frame.rgb, level))
    assert find_exudates(dataclasses.replace(healthy, frame=frame), method=method)[0].count == 0


def test_normalising_removes_drift_and_the_tail_finds_spots_in_light_and_shade(healthy):
    rng, light = np.random.default_rng(0), np.linspace(0.5, 1.5, 1024)
    grey = 100 + rng.normal(0, 4, (1024, 1024))
    grey[500:510, 200:210] = grey[500:510, 800:810] = 140
    frame = Frame(cv2.merge([(grey * light).astype(np.uint8)] * 3), healthy.frame.mask, healthy.frame.fov)
    green = normalise(frame).green
    shaded, lit = green[300:480, 200:330], green[300:480, 700:830]
    assert abs(shaded.mean() - lit.mean()) < 0.3
    labels = find_candidates(green, frame.mask)
    assert set(np.argsort(np.bincount(labels.ravel()))[-3:-1]) == {labels[505, 205], labels[505, 805]}


def test_features_of_a_known_region():
    colours, labels = np.full((200, 200, 3), (1, 2, 3), np.float32), np.zeros((200, 200), np.int32)
    labels[disk((50, 150), 20)] = 1
    colours[labels == 1] = (10, 40, 20)
    labels[150:160, 0:40] = 2
    colours[150:160, 0:20], colours[150:160, 20:40] = (0, 0, 0), (8, 8, 8)
    spot, bar = (dict(zip(Features.model_fields, row, strict=True)) for row in region_features(colours, labels))
    assert spot.pop("compactness") == pytest.approx(1, abs=0.15)
    assert list(spot.values()) == pytest.approx([20, 40, 0, 0, 2, 3, 150.5 / 200, 50.5 / 200, 9, 38, 17, 0])
    assert (bar["std_red"], bar["homogeneity"], bar["blue_centroid_x"]) == pytest.approx((4, 1, 28 / 200))
    assert bar["compactness"] == pytest.approx(100**2 / (4 * math.pi * 400), rel=0.03)


def corners(*pairs):
    return [Point(x=x, y=y) for x, y in pairs]


@pytest.mark.parametrize("step", [1, -1])
def test_geometry_of_a_rectangle(healthy, step):
    found = inspect_region(healthy, corners((890, 690), (990, 690), (990, 740), (890, 740))[::step]).geometry
    assert (found.area_px, found.perimeter_px, found.solidity, found.fovea_distance_dd) == (5000, 300, 1, 1)
    assert (found.centroid, found.orientation_deg, found.eccentricity) == (Point(x=940, y=715), 0, 0.866)


def test_a_tiny_slanted_polygon_around_the_fovea(healthy):
    found = inspect_region(healthy, corners((699, 698.5), (701.5, 701), (701, 701.5), (698.5, 699))).geometry
    assert (found.orientation_deg, found.fovea_distance_dd, found.area_px) == (45, 0, 2.5)


@pytest.mark.parametrize(
    ("polygon", "cause"),
    [
        (((500, 500), (700, 600), (700, 400), (500, 550)), "crosses itself"),
        (((500, 500), (600, 600), (700, 700)), "less than a pixel"),
        (((500, 500),) * 3, "less than a pixel"),
        (((500, 500), (600, 500), (1e30, 700)), "leaves the photograph"),
        (((0, 0), (40, 0), (0, 40)), "outside the field of view"),
    ],
)
def test_polygons_that_enclose_no_retina_are_refused(healthy, polygon, cause):
    with pytest.raises(AnalysisError, match=cause):
        inspect_region(healthy, corners(*polygon))
