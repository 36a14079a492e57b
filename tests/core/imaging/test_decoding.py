import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from core.imaging.decoding import decode, inspect
from core.imaging.photograph import Stated
from testkit.made_dicom import code, file_bytes, jpeg_bytes, jpeg_dataset, photograph_dataset, with_streams
from testkit.made_files import ENCODINGS, by_opencv, deepened, encoded, heic, jpeg_lossless, retina, saved, tiff
from training.common.datasets import DATA

pytestmark = pytest.mark.filterwarnings("ignore:::pydicom[.].*")

MAX_PIXELS = 64_000_000
SHARED_DICOM = DATA / "dicom"


@pytest.fixture
def write(tmp_path):
    def write(data):
        path = tmp_path / "misnamed.txt"
        path.write_bytes(data)
        return path

    return write


def error(pixels, clean):
    assert (pixels.dtype, pixels.shape) == (np.uint8, clean.shape)
    return np.abs(pixels.astype(int) - clean).mean()


@pytest.mark.parametrize("name", ENCODINGS)
def test_every_encoding_gives_the_clean_picture(write, name):
    path = write(encoded(name))
    header, photograph = inspect(path, max_pixels=MAX_PIXELS), decode(path)
    assert (header.width, header.height, header.frames_differ) == (120, 96, False)
    assert header.frame_count == (2 if "twice" in name else 1)
    assert (header.dicom is not None) == (header.media_type == "application/dicom") == name.startswith("dicom")
    assert photograph.light == "colour"
    assert error(photograph.pixels, retina()) <= ENCODINGS[name][1]


@pytest.mark.parametrize("bits", [8, 12, 16])
def test_lossless_jpeg_in_dicom(write, tmp_path, bits):
    pixels = retina() if bits == 8 else deepened(retina(), bits)
    path = write(jpeg_lossless(photograph_dataset(pixels, BitsStored=bits), tmp_path))
    assert error(decode(path, min_side_px=32).pixels, retina()) == 0


@pytest.mark.skipif(not SHARED_DICOM.is_dir(), reason="needs the folder of sample DICOM files")
def test_files_written_by_other_toolkits():
    clean = np.asarray(Image.open(SHARED_DICOM / "reference.png"))
    photographs = {path.name: decode(path) for path in SHARED_DICOM.glob("*.dcm")}
    assert photographs
    assert [name for name, photograph in photographs.items() if error(photograph.pixels, clean) > 1.05] == []
    assert {photograph.stated.eye for photograph in photographs.values()} == {"left"}


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_a_dark_deep_picture_stays_dark(write, bits):
    dark = retina() // 6
    assert error(decode(write(by_opencv(deepened(dark, bits), ".png"))).pixels, dark) == 0


def test_noisy_12_bit_samples_are_not_darkened_by_a_white_caption(write):
    samples = (deepened(retina(), 12) & ~np.uint16(15)) | np.random.default_rng(0).integers(
        16, size=(96, 120, 3), dtype="u2"
    )
    samples[:4, :30] = 65535
    assert error(decode(write(by_opencv(samples, ".png"))).pixels[4:], retina()[4:]) < 0.6


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    "kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIC", "TIFF", "deep TIFF", "deep planar TIFF", "float TIFF"]
)
def test_orientation_is_applied_once(write, kind, orientation):
    image = Image.fromarray(retina())
    exif = image.getexif()
    exif[ExifTags.Base.Orientation] = orientation
    image.info["exif"] = exif.tobytes()
    displayed = np.asarray(ImageOps.exif_transpose(image))
    tag, deep = {"extratags": [(274, "H", 1, orientation)]}, deepened(retina(), 16)
    if kind == "deep TIFF":
        path = write(tiff((deep, tag)))
    elif kind == "HEIC":
        path = write(heic(retina(), exif=exif.tobytes()))
    elif kind == "float TIFF":
        path = write(tiff((np.float32(retina() / 255), tag)))
    elif kind == "deep planar TIFF":
        path = write(tiff((deep.transpose(2, 0, 1), tag | {"planarconfig": "separate"})))
    else:
        path = write(saved(retina(), kind, exif=exif, **({"quality": 98} if kind in ("JPEG", "WEBP", "AVIF") else {})))
    header, photograph = inspect(path, max_pixels=MAX_PIXELS), decode(path)
    assert (header.height, header.width) == (photograph.height, photograph.width) == displayed.shape[:2]
    assert error(photograph.pixels, displayed) < 2.5


@pytest.mark.parametrize("in_dicom", [False, True])
@pytest.mark.parametrize(("width", "height", "scale"), [(512, 384, 8), (513, 385, 8), (519, 391, 4), (515, 387, 2)])
def test_a_reduced_decode_covers_exactly_the_upload(write, width, height, scale, in_dicom):
    x, y = np.meshgrid(np.arange(width), np.arange(height))
    spot_x, spot_y = width - 60, height - 60
    spot = (250 * np.exp(-((x - spot_x) ** 2 + (y - spot_y) ** 2) / 450)).astype(np.uint8)
    pixels = np.dstack([spot] * 3)
    path = write(file_bytes(jpeg_dataset(pixels)) if in_dicom else jpeg_bytes(pixels))
    photograph = decode(path, min_side_px=height // scale)
    rows, columns = photograph.pixels.shape[:2]
    assert (columns, rows) == (-(-width // scale), -(-height // scale))
    assert (photograph.width, photograph.height) == (width, height)
    moments = cv2.moments(photograph.pixels[..., 1].clip(10) - 10)
    assert (moments["m10"] / moments["m00"] + 0.5) * width / columns - 0.5 == pytest.approx(spot_x, abs=0.06 * scale)
    assert (moments["m01"] / moments["m00"] + 0.5) * height / rows - 0.5 == pytest.approx(spot_y, abs=0.06 * scale)


def animation(file_format, **options):
    return lambda a, b: saved(a, file_format, save_all=True, append_images=[Image.fromarray(b)], **options)


@pytest.mark.parametrize(
    "both",
    [
        animation("TIFF"),
        animation("MPO", quality=95),
        animation("PNG"),
        animation("AVIF", quality=98, subsampling="4:4:4"),
        heic,
        animation("WEBP", lossless=True),
        lambda a, b: tiff((deepened(a, 12), {}), (deepened(b, 12), {})),
        lambda a, b: file_bytes(photograph_dataset(a, b)),
        lambda a, b: file_bytes(photograph_dataset(a, b, NumberOfFrames=None)),
        lambda a, b: file_bytes(jpeg_dataset(a, b)),
        lambda a, b: file_bytes(
            with_streams(jpeg_dataset(a, NumberOfFrames=None), [jpeg_bytes(a), jpeg_bytes(b)], has_bot=False)
        ),
    ],
)
def test_no_frame_is_dropped(write, both):
    frames = retina(), retina()[:, ::-1].copy()
    path = write(both(*frames))
    header = inspect(path, max_pixels=MAX_PIXELS)
    assert (header.frame_count, header.frames_differ) == (2, True)
    assert all(error(decode(path, frame_index=index).pixels, frame) < 2.5 for index, frame in enumerate(frames))


def test_a_smaller_page_showing_something_else_is_a_frame(write):
    header = inspect(write(tiff((retina(), {}), (retina(60, 48)[:, ::-1], {}))), max_pixels=MAX_PIXELS)
    assert (header.frame_count, header.frames_differ) == (2, True)


def tinted(*tint):
    return np.round(retina(240, 192)[..., 1:2] * np.array(tint)).astype(np.uint8)


@pytest.mark.parametrize("encode", [lambda pixels: saved(pixels, "PNG"), jpeg_bytes])
@pytest.mark.parametrize(
    ("tint", "light"),
    [((1, 1, 1), "grey"), ((0, 1, 0), "red-free"), ((0.3, 1, 0.5), "red-free"), ((0.8, 1, 0.8), "red-free")],
)
def test_one_channel_stored_as_three_is_not_colour(write, encode, tint, light):
    pixels = tinted(*tint)
    pixels[:8, :50] = (255, 255, 0)
    photograph = decode(write(encode(pixels)))
    assert photograph.light == light
    assert error(photograph.pixels[16:], tinted(1, 1, 1)[16:]) < 2
    assert error(photograph.as_uploaded, pixels) < 2


def test_colour_survives_darkness_haze_and_a_white_surround(write):
    on_white = np.pad(retina(), ((100, 100), (100, 100), (0, 0)), constant_values=255)
    for pixels in (retina() // 8, retina() // 20, retina() // 4 + 150, on_white):
        assert decode(write(saved(pixels, "PNG"))).light == "colour"


@pytest.mark.parametrize(
    "encode",
    [
        jpeg_bytes,
        lambda grey: saved(Image.fromarray(grey).convert("LA"), "PNG"),
        lambda grey: by_opencv(deepened(grey, 16), ".png"),
        lambda grey: by_opencv(deepened(grey, 12), ".pgm"),
        lambda grey: saved(grey.astype(np.float32) / 255, "TIFF"),
        lambda grey: tiff((grey / 255, {"photometric": "minisblack"})),
        lambda grey: tiff((255 - grey, {"photometric": "miniswhite"})),
        lambda grey: tiff((deepened(255 - grey, 16), {"photometric": "miniswhite"})),
        lambda grey: file_bytes(photograph_dataset(grey)),
        lambda grey: file_bytes(
            with_streams(photograph_dataset(grey, PhotometricInterpretation="MONOCHROME1"), [jpeg_bytes(255 - grey)])
        ),
        lambda grey: file_bytes(
            photograph_dataset(deepened(255 - grey, 12), BitsStored=12, PhotometricInterpretation="MONOCHROME1")
        ),
        lambda grey: file_bytes(photograph_dataset(deepened(grey, 16) ^ np.uint16(0x8000), PixelRepresentation=1)),
    ],
)
def test_grey_encodings(write, encode):
    grey = retina()[..., 1].copy()
    photograph = decode(write(encode(grey)))
    assert photograph.light == "grey"
    assert error(photograph.pixels, np.dstack([grey] * 3)) < 1.2


@pytest.mark.parametrize(
    ("attributes", "light"),
    [
        ({"ImageType": ["ORIGINAL", "PRIMARY", "", "COLOR"], "IlluminationWaveLength": 820}, "colour"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "", "INFRARED"]}, "infrared"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "", "AUTOFLUORESCENCE"]}, "autofluorescence"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "", "REDFREE"]}, "red-free"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "", "FA"]}, "angiography"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "", "FAG"]}, "angiography"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "", "OPTOMAPPLUS ICG"]}, "angiography"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "", "OPTOMAPPLUS AF"]}, "autofluorescence"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "", "RED_FREE"]}, "red-free"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "FAST", "RED GREEN BLUE"]}, "colour"),
        ({"LightPathFilterTypeStackCodeSequence": [code("A-010DC", "SRT")]}, "infrared"),
        ({"LightPathFilterTypeStackCodeSequence": [code("A-010E2", "SRT")]}, "red-free"),
        ({"ChannelDescriptionCodeSequence": [code("R-102BE", "SRT")]}, "infrared"),
        ({"IlluminationWaveLength": 820}, "infrared"),
        ({"LightPathFilterTypeStackCodeSequence": [code("445465004", "SCT")]}, "red-free"),
        ({"ChannelDescriptionCodeSequence": [code("414497003", "SCT")]}, "infrared"),
        ({"SamplesPerPixelUsed": 2}, "red-free"),
    ],
)
def test_the_header_names_the_light(write, attributes, light):
    photograph = decode(write(file_bytes(photograph_dataset(retina(), **attributes))))
    assert photograph.light == light
    assert (photograph.pixels[..., 0] == photograph.pixels[..., 2]).all() == (light != "colour")


@pytest.mark.parametrize(
    ("attributes", "stated"),
    [
        ({"PixelSpacing": [0.012, 0.012]}, Stated("left", None, 12)),
        ({"PixelSpacing": [1, 1]}, Stated("left")),
        ({"ImageLaterality": "", "Laterality": "R"}, Stated("right")),
        ({"ImageLaterality": "B", "RelativeImagePositionCodeSequence": [code("111901")]}, Stated(None, "disc")),
        ({"RelativeImagePositionCodeSequence": [code("410435000", "SCT")]}, Stated("left", "temporal")),
        ({"RelativeImagePositionCodeSequence": [code("R-10229", "SRT")]}, Stated("left", "disc")),
        ({"RelativeImagePositionCodeSequence": [code("R-1022A", "SRT")]}, Stated("left", "macula")),
        ({"RelativeImagePositionCodeSequence": [code("111903")]}, Stated("left")),
    ],
)
def test_what_the_header_states(write, attributes, stated):
    assert decode(write(file_bytes(photograph_dataset(retina(), **attributes)))).stated == stated


def test_only_well_formed_uids_are_passed_on(write):
    dataset = photograph_dataset(retina())
    data = file_bytes(dataset).replace(
        dataset.StudyInstanceUID.encode(), b"../".ljust(len(dataset.StudyInstanceUID), b"1")
    )
    identity = inspect(write(data), max_pixels=MAX_PIXELS).dicom
    assert (identity.sop_instance_uid, identity.study_instance_uid) == (dataset.SOPInstanceUID, None)


@pytest.mark.parametrize("dye", [code("350086004", "SCT"), code("C-B0156", "SRT")])
def test_a_dye_makes_an_angiogram_whatever_the_filter(write, dye):
    attributes = {"ContrastBolusAgentSequence": [dye], "LightPathFilterTypeStackCodeSequence": [code("445465004")]}
    assert decode(write(file_bytes(photograph_dataset(retina()[..., 1], **attributes)))).light == "angiography"
    assert decode(write(file_bytes(photograph_dataset(retina(), ContrastBolusAgentSequence=[dye])))).light == "colour"


def test_three_grey_frames_are_not_taken_for_colour(write):
    frames = retina().transpose(2, 0, 1)
    path = write(file_bytes(photograph_dataset(*frames, NumberOfFrames=None)))
    assert inspect(path, max_pixels=MAX_PIXELS).frame_count == 3
    assert error(decode(path, frame_index=2).pixels[..., 0], frames[2]) == 0
