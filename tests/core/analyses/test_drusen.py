from dataclasses import replace

import cv2
import numpy as np
import pytest
from skimage.data import retina
from skimage.draw import disk

from benchmarks.accuracy.running import analyse
from core.analyses.lesions import geometry
from core.analyses.lesions.drusen.detection import find_drusen, summarise_macula
from core.analyses.lesions.drusen.enhancement import GREEN, Colours
from core.analyses.lesions.drusen.outlines import outline
from core.analyses.lesions.drusen.pictures import draw_enhanced, draw_principal_component
from core.analyses.lesions.marks import Marks
from core.imaging.stored import INSIDE, load_layer
from core.pipeline.options import Options
from testkit.made_retinas import SOFT_DRUSEN, decoded, jpeg, scene_of, with_drusen, with_drusen_found

NOTHING = np.zeros((1024, 1024), bool)


def analysed(folder, rgb, analysis):
    (folder / "eye.jpg").write_bytes(jpeg(rgb))
    return analyse(folder / "eye.jpg", Options(analyses=(analysis,)))


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    return analysed(tmp_path_factory.mktemp("healthy"), retina(), "drusen")


@pytest.fixture(scope="module")
def diseased(tmp_path_factory):
    rgb, _ = with_drusen(retina(), SOFT_DRUSEN)
    return with_drusen_found(analysed(tmp_path_factory.mktemp("diseased"), rgb, "quality"))


@pytest.fixture(scope="module")
def scene(diseased):
    return scene_of(diseased)


def random_colours(seed):
    """Correlated noise, and spots of some other colour."""
    rng = np.random.default_rng(seed)
    spots = np.zeros((200, 200), bool)
    spots[:40, :50] = True
    image = rng.normal(size=(200, 200, 3)) @ rng.normal(size=(3, 3)) + 100
    image[spots] += rng.normal(0, 4, 3)
    return image, Colours.of(image, spots, np.ones_like(spots))


@pytest.mark.parametrize(
    ("drusen", "other", "variance", "ratio"),
    [
        (237.84, 173.52, 581.13, 2.67),
        (184.81, 116.07, 247.82, 4.37),
        (109, 74.68, 92.96, 3.56),
        (248.1, 39.84, 4.46, 98.56),
        (179.84, 351.63, 184.09, -12.66),
        (102, 88.12, 462.43, 0.65),
    ],
)
def test_the_ratio_reproduces_table_2_of_the_paper(drusen, other, variance, ratio):
    # The table's deviations are variances, and it drops the sign of the component in which drusen are dark.
    image = np.full((100, 100, 3), other, float) + np.sqrt(variance) * (-1) ** np.arange(100)[:, None]
    spots = np.zeros((100, 100), bool)
    spots[:20] = True
    image[spots] = drusen
    measured = Colours.of(image, spots, np.ones_like(spots)).contrast_to_noise(GREEN)
    assert measured == pytest.approx(ratio, rel=1e-3, abs=0.005)


@pytest.mark.parametrize("seed", range(10))
def test_the_component_is_the_best_principal_axis_and_shows_spots_bright(seed):
    image, colours = random_colours(seed)
    axes = np.linalg.eigh(np.cov(image.reshape(-1, 3).T))[1].T
    best = max(axes, key=lambda axis: abs(colours.contrast_to_noise(axis)))
    assert abs(best @ colours.principal_component()) > 0.98
    assert colours.contrast_to_noise(colours.principal_component()) > 0


@pytest.mark.parametrize("seed", range(10))
def test_the_discriminant_is_at_least_as_good_as_the_component_and_each_channel(seed):
    _, colours = random_colours(seed)
    rivals = [colours.principal_component(), *np.eye(3), *-np.eye(3)]
    assert colours.contrast_to_noise(colours.discriminant()) >= 0.99 * max(map(colours.contrast_to_noise, rivals))


@pytest.mark.parametrize("radius", [3, 6, 12])
@pytest.mark.parametrize("height", [2, 8])
def test_an_outline_does_not_depend_on_brightness(radius, height):
    distance = np.hypot(*(np.indices((101, 101), np.float32) - 50))
    outlined = outline(1 + height * 0.5 ** ((distance / radius) ** 4), distance < radius + 3)
    assert np.sqrt(outlined.sum() / np.pi) == pytest.approx(radius, abs=0.7)


def test_a_healthy_retina_is_clean(healthy):
    drusen = healthy.result.drusen
    assert (drusen.present, drusen.count, drusen.contrast_to_noise, drusen.macula.count) == (False, 0, None, 0)
    assert not healthy.mask("drusen").any()


def test_a_poor_photograph_is_never_clean(healthy):
    scene = scene_of(healthy)
    drusen, _ = find_drusen(replace(scene, quality=scene.quality.model_copy(update={"grade": 2})), exudates=NOTHING)
    assert (drusen.present, drusen.macula) == (None, None)


def test_painted_drusen_are_found_and_outlined(diseased):
    drusen, found, painted = (
        diseased.result.drusen,
        diseased.mask("drusen"),
        with_drusen(retina(), SOFT_DRUSEN)[1],
    )
    assert drusen.present
    assert 2 * (found & painted).sum() / (found.sum() + painted.sum()) > 0.7
    assert drusen.macula.count == pytest.approx(len(SOFT_DRUSEN), rel=0.3)
    assert drusen.contrast_to_noise.after > max(1.5, drusen.contrast_to_noise.before)


def test_an_exudate_is_not_also_a_druse(scene):
    everything, files = find_drusen(scene, exudates=NOTHING)
    upper = load_layer(files, "drusen") >= INSIDE
    upper[500:] = False
    cores = cv2.erode(upper.view(np.uint8), np.ones((3, 3))).view(bool)
    rest, files = find_drusen(scene, exudates=cores)
    assert 0 < rest.count < everything.count
    assert not (cv2.dilate(cores.view(np.uint8), np.ones((5, 5))).view(bool) & (load_layer(files, "drusen") > 0)).any()


def test_drusen_that_were_all_taken_for_exudates_leave_the_answer_open(scene):
    _, files = find_drusen(scene, exudates=NOTHING)
    drusen, _ = find_drusen(scene, exudates=load_layer(files, "drusen") >= INSIDE)
    assert (drusen.present, drusen.count, drusen.macula) == (None, 0, None)


def test_size_classes_count_only_the_macula(scene):
    scene = replace(scene, pixel_spacing_um=10 / scene.frame.upload_px_per_px)
    row, column = np.round(scene.frame.from_upload(scene.anatomy.fovea))
    mask = NOTHING.copy()
    for across, diameter_um in ((0, 50), (30, 80), (60, 110), (90, 140), (420, 140)):
        mask[disk((row, column + across), diameter_um / 20)] = True
    marks = Marks.of(mask, scene.frame.fov)
    macula = summarise_macula(marks, geometry.list_lesions(marks, scene), scene, rules_out=True)
    assert (macula.count, macula.small, macula.intermediate, macula.large) == (4, 1, 2, 1)
    assert macula.area_mm2 == pytest.approx(np.pi / 4 * (50**2 + 80**2 + 110**2 + 140**2) / 1e6, rel=0.1)


def test_without_landmarks_there_is_no_macula(scene):
    anatomy = scene.anatomy.model_copy(update={"disc": None, "fovea": None})
    drusen, _ = find_drusen(replace(scene, anatomy=anatomy), exudates=NOTHING)
    assert drusen.count > 0
    assert drusen.macula is None


def test_the_enhanced_picture_shows_drusen_better_than_green(diseased):
    rgb, painted = with_drusen(retina(), SOFT_DRUSEN)
    picture = decoded(b"".join(draw_enhanced(diseased, None).chunks))
    other = cv2.circle(np.zeros_like(picture), (750, 700), 380, 1, -1).view(bool) & ~painted
    before, after = ((each[painted].mean() - each[other].mean()) / each[other].std() for each in (rgb[..., 1], picture))
    assert after > max(2, 2 * before)
    assert picture[0, 0] == 0


@pytest.mark.parametrize("draw", [draw_enhanced, draw_principal_component])
def test_a_clean_retina_has_pictures_too(healthy, draw):
    picture = decoded(b"".join(draw(healthy, 300).chunks))
    assert picture.shape == (300, 300)
    assert 10 < picture[100:200, 100:200].std() < 40


def in_a_poor_photograph(scene):
    drusen, _ = find_drusen(replace(scene, quality=scene.quality.model_copy(update={"grade": 2})), exudates=NOTHING)
    return drusen


def test_a_poor_photograph_does_not_rule_drusen_out(scene):
    assert in_a_poor_photograph(scene).present is not False


def test_drusen_that_are_plain_in_a_poor_photograph_are_reported(tmp_path):
    further_out = [(2 * x - 700, 2 * y - 700, radius) for x, y, radius in SOFT_DRUSEN]
    rgb, _ = with_drusen(retina(), SOFT_DRUSEN + further_out)
    drusen = in_a_poor_photograph(scene_of(analysed(tmp_path, rgb, "quality")))
    assert (drusen.present, drusen.count > 0) == (True, True)
