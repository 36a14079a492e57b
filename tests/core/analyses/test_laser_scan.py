import cv2
import numpy as np
import pytest

from core.analyses.anatomy.laser_scan import is_laser_scan
from core.analyses.anatomy.network import find_anatomy
from core.imaging.frame import VERDICT_SIDE_PX, prepare_frame
from core.imaging.photograph import Photograph
from testkit.made_files import retina

FLASH = retina(600, 600)
FROM_THE_MIDDLE = np.hypot(*(np.indices((600, 600)) - 300)) / 300


def framed(rgb):
    return prepare_frame(Photograph.from_pixels(rgb), VERDICT_SIDE_PX)


@pytest.fixture(scope="module")
def disc():
    return find_anatomy(framed(FLASH))[0].disc


def exposed(red=1, green=1, blue=0):
    """Each channel has a gain, or a map of gains. It has then been through a JPEG."""
    gains = np.dstack([np.broadcast_to(gain, (600, 600)) for gain in (red, green, blue)])
    bgr = (FLASH * gains).clip(0, 255).astype(np.uint8)[..., ::-1]
    return cv2.imdecode(cv2.imencode(".jpg", bgr)[1], cv2.IMREAD_COLOR_RGB)


def test_a_green_periphery_or_an_even_balance_without_blue_is_a_laser_scan(disc):
    assert is_laser_scan(framed(exposed(red=np.interp(FROM_THE_MIDDLE, (0.5, 1), (1, 0.2)))), None)
    assert is_laser_scan(framed(exposed(red=0.45)), disc)


def test_a_red_crop_is_told_by_a_disc_that_is_dark_in_red(disc):
    rows, columns = np.indices((600, 600))
    on_disc = np.hypot(rows - disc.y, columns - disc.x) < 0.6 * disc.diameter_px
    assert is_laser_scan(framed(exposed(red=np.where(on_disc, 0.7, 1), green=0.7)), disc)


@pytest.mark.parametrize(
    "gains",
    [{"blue": 1}, {"green": 0.7}, {"red": 0.45, "blue": 1}, {"red": 0.08, "green": 0.2}, {"red": 0, "green": 0}],
    ids=["as taken", "saturated", "greenish", "dark", "black"],
)
def test_a_flash_photograph_is_none(disc, gains):
    assert not is_laser_scan(framed(exposed(**gains)), disc)
