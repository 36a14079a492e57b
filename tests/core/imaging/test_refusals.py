import io
import random
import struct
import subprocess
import sys
import tracemalloc
import zlib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tifffile
from PIL import Image
from pydicom import uid

from core.errors import AnalysisError
from core.imaging.decoding import decode, inspect
from core.imaging.formats import heic
from testkit.made_dicom import file_bytes, jpeg_bytes, jpeg_dataset, photograph_dataset, with_streams
from testkit.made_files import ENCODINGS, deepened, encoded, in_syntax, jpeg_lossless, retina, rle_file, saved, tiff

MAX_PIXELS = 1_000_000

pytestmark = pytest.mark.filterwarnings("ignore:::PIL[.].*", "ignore:::pydicom[.].*")


@pytest.fixture
def refusal(tmp_path):
    def refusal(data, read=lambda path: inspect(path, max_pixels=MAX_PIXELS)):
        path = tmp_path / "photograph.jpg"
        path.write_bytes(data)
        with pytest.raises(AnalysisError) as raised:
            read(path)
        return raised.value

    return refusal


def twelve_bit_jpeg():
    """Its header alone says so."""
    return jpeg_bytes(retina()).replace(b"\xff\xc0\x00\x11\x08", b"\xff\xc1\x00\x11\x0c")


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"\0\0\0\x18ftypisom\0\0\0\0", "video"),
        (b"%PDF-1.7\n", "PDF"),
        (b"II*\0\x10\0\0\0CR\2\0", "RAW"),
        (tiff((retina(), {"extratags": [(50706, "B", 4, (1, 4, 0, 0))]})), "RAW"),
        (tiff((retina(), {"subfiletype": 1})), "RAW"),
        (tiff((retina().astype(np.float16), {})), "16-bit floating-point samples"),
        (tiff(*[(retina().astype(np.float32), {})] * 2), "several pages"),
        (tiff((deepened(retina(), 16), {"compression": "lzma"})), "compression"),
        (twelve_bit_jpeg(), "JPEG of 12 bits"),
        (file_bytes(with_streams(jpeg_dataset(retina()), [twelve_bit_jpeg()])), "lossy JPEG of 12 bits"),
        (saved(retina(), "GIF"), "GIF"),
        (b"PK\3\4", "ZIP"),
        (b'<?xml version="1.0"?>\n<svg/>', "SVG"),
        (b"<!DOCTYPE html>", "HTML"),
        (b"/9j/4AAQ", "Base64"),
        (b"BMI of the patient: 23", "not a picture"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_named(refusal, data, name):
    error = refusal(data)
    assert error.code == "unsupported_format"
    assert name in error.message


def test_dicom_without_a_picture(refusal):
    report = photograph_dataset(retina(), SOPClassUID=uid.ComprehensiveSRStorage)
    del report.PixelData
    assert refusal(file_bytes(report)).code == "unsupported_format"


def test_a_whole_photograph_object_without_pixels_holds_no_picture_and_a_cut_header_is_truncated(refusal):
    dataset = photograph_dataset(retina())
    del dataset.PixelData
    data = file_bytes(dataset)
    assert (refusal(data).code, "holds no picture" in refusal(data).message) == ("unsupported_format", True)
    for end in (150, data.rindex(dataset.SeriesInstanceUID.encode()) + 5):
        assert refusal(data[:end]).code == "truncated_image"


@pytest.mark.parametrize("version", [None, "1.23.0"], ids=["missing", "old"])
def test_heic_is_refused_with_advice_unless_a_safe_decoder_is_installed(refusal, monkeypatch, version):
    data = encoded("heic")
    monkeypatch.setitem(sys.modules, "pillow_heif", version and SimpleNamespace(libheif_version=lambda: version))
    heic.require_decoder.cache_clear()
    error = refusal(data)
    assert error.code == "unsupported_format" and "as JPEG" in error.message and "[heic]" in error.message


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({"SamplesPerPixel": 3, "PhotometricInterpretation": "RGB"}, "says colour, but it holds one sample"),
        ({"Rows": 200}, "describes more pixel data"),
    ],
)
def test_a_whole_file_with_too_few_samples_is_not_called_truncated(refusal, labels, cause):
    assert cause in refusal(file_bytes(photograph_dataset(retina()[..., 1], **labels))).message


def test_empty_and_tiny(refusal):
    assert refusal(b"").code == "empty_file"
    assert refusal(saved(retina(31, 200), "PNG")).code == "image_too_small"


@pytest.mark.parametrize("name", ENCODINGS)
def test_a_file_cut_short_is_refused_at_once(refusal, name):
    assert refusal(encoded(name)[: len(encoded(name)) * 4 // 10]).code == "truncated_image"


@pytest.mark.parametrize("name", ENCODINGS)
def test_the_limit_on_pixels(refusal, name):
    assert refusal(encoded(name), lambda path: inspect(path, max_pixels=120 * 96 - 1)).code == "image_too_large"


def test_lost_jpeg_data_is_not_filled_in(refusal):
    data = encoded("jpeg")
    assert refusal(data[:2000] + data[3000:], decode).code == "damaged_image"


def test_missing_and_surplus_frames(refusal):
    small = retina(32, 32)
    assert refusal(file_bytes(jpeg_dataset(small, NumberOfFrames=2))).code == "truncated_image"
    assert refusal(encoded("dicom"), lambda path: decode(path, frame_index=1)).code == "no_such_frame"
    for data in (
        file_bytes(photograph_dataset(*[small] * 17, NumberOfFrames=None)),
        file_bytes(jpeg_dataset(*[small] * 17)),
        tiff(*[(small, {})] * 17),
        tiff((small, {}), *[(small, {"subfiletype": 1})] * 100),
        saved(small, "PNG", save_all=True, append_images=[Image.fromarray(small + step) for step in range(1, 17)]),
    ):
        assert refusal(data).code == "too_many_frames"


def deflated_bomb():
    data = in_syntax(photograph_dataset(retina()), uid.DeflatedExplicitVRLittleEndian)
    deflater = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    megabyte = deflater.compress(bytes(1 << 20)) + deflater.flush(zlib.Z_FULL_FLUSH)
    return data[: 144 + struct.unpack_from("<I", data, 140)[0]] + megabyte * 2000 + deflater.flush()


def stream_larger_than_its_header():
    return file_bytes(with_streams(jpeg_dataset(retina()), [jpeg_bytes(np.zeros((2000, 2000), np.uint8))]))


def runs_of_128(count, side):
    return rle_file(photograph_dataset(np.zeros((side, side), np.uint8)), b"\x81\x07" * count)


def thousands_of_channels():
    data = encoded("dicom jpeg 2000")
    count_at = data.index(b"\xff\x4f\xff\x51") + 40
    return data[:count_at] + struct.pack(">H", 16000) + data[count_at + 2 :]


def endless_offset_table():
    dataset = jpeg_dataset(retina())
    dataset.PixelData = b"\xfe\xff\x00\xe0" + struct.pack("<I", 4_000_000) + b"\1" * 4_000_000 + dataset.PixelData[12:]
    return file_bytes(dataset)


def strip_that_inflates_past_its_size():
    file = io.BytesIO(tiff((np.zeros((3, 64, 64), np.uint16), {"planarconfig": "separate", "compression": "zlib"})))
    tags, strip = tifffile.TiffFile(file).pages.first.tags, zlib.compress(bytes(60_000_000))
    tags["StripByteCounts"].overwrite([len(strip)] * 3, dtype="I")
    tags["StripOffsets"].overwrite([len(file.getvalue())] * 3)
    return file.getvalue() + strip


def peak_bytes(action):
    """Of a second call, since the first may load libraries."""
    action()
    tracemalloc.start()
    action()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (deflated_bomb, "image_too_large"),
        (lambda: encoded("png")[:16] + struct.pack(">II", 60000, 60000) + encoded("png")[24:], "image_too_large"),
        (lambda: b"P6 30000 30000 255\n", "image_too_large"),
        (stream_larger_than_its_header, "damaged_image"),
        (lambda: runs_of_128(1_000_000, side=64), "damaged_image"),
        (lambda: runs_of_128(100, side=1000), "damaged_image"),
        (thousands_of_channels, "damaged_image"),
        (endless_offset_table, "too_many_frames"),
        (lambda: encoded("dicom no preamble") + bytes(8_000_000), "damaged_image"),
        (lambda: encoded("jpeg progressive")[:-2] + b"\xff\xda" * 500 + b"\xff\xd9", "damaged_image"),
    ],
)
def test_bombs_cost_little_memory(refusal, make, code):
    data = make()
    assert refusal(data).code == code
    assert peak_bytes(lambda: refusal(data)) < 20e6


def test_runs_are_never_expanded_far_past_the_picture(refusal):
    data = runs_of_128(1_000_000, side=1000)
    assert "expands past the size" in refusal(data, decode).message
    assert peak_bytes(lambda: refusal(data, decode)) < 20e6


def test_runs_that_end_early_are_not_filled_in(refusal):
    assert "is lost" in refusal(rle_file(photograph_dataset(retina()[..., 0]), b"\xf0\x07" * 600), decode).message


def test_a_tiff_strip_is_inflated_only_to_its_size(tmp_path):
    (path := tmp_path / "planes.tif").write_bytes(strip_that_inflates_past_its_size())
    assert peak_bytes(lambda: decode(path)) < 20e6


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice((1, 2, 8))):
        # Most of what can go wrong is in the first kilobyte or the last.
        at = chance.choice((chance.randrange(1000), chance.randrange(len(data)), -chance.randrange(1, 300))) % len(data)
        data[at : at + chance.choice((1, 1, 1, 4, 40))] = chance.randbytes(chance.choice((1, 1, 1, 4)))
    return data


@pytest.mark.parametrize("name", [*ENCODINGS, "dicom lossless 8", "dicom lossless 16"])
def test_damage_gives_a_picture_or_a_named_error(tmp_path, name):
    if name in ENCODINGS:
        whole = encoded(name)
    else:
        whole = jpeg_lossless(photograph_dataset(retina() if "8" in name else deepened(retina(), 16)), tmp_path)
    chance, path = random.Random(name), tmp_path / "upload"
    for _ in range(20):
        path.write_bytes(damaged(whole, chance))
        try:
            header = inspect(path, max_pixels=MAX_PIXELS)
            pixels = decode(path).pixels
        except AnalysisError as error:
            assert error.__cause__ is None
        else:
            assert (pixels.shape, pixels.dtype) == ((header.height, header.width, 3), np.uint8)


def test_header_values_reach_neither_logs_nor_messages(tmp_path):
    marker = b"PRIVATE"
    dataset = photograph_dataset(retina(), SpecificCharacterSet="ISO_IR 100", PixelSpacing=["0.01234", "0.01234"])
    whole = file_bytes(dataset)
    for index, value in enumerate((b"ISO_IR 100", b"0.01234", dataset.SOPInstanceUID.encode(), b"1.2.840.10008.1.2.1")):
        (tmp_path / str(index)).write_bytes(whole.replace(value, marker.ljust(len(value), b"X")))
    (tmp_path / "interpretation").write_bytes(
        file_bytes(photograph_dataset(retina(), PhotometricInterpretation="PRIVATE"))
    )
    script = """
import logging, pathlib, sys, traceback
logging.basicConfig(level=logging.DEBUG)
from core.imaging.decoding import decode, inspect
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        print(inspect(path, max_pixels=10**6), decode(path).stated)
    except Exception:
        traceback.print_exc()
"""
    run = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, cwd=Path(__file__).parents[3])
    assert b"Header(" in run.stdout
    assert b"AnalysisError" in run.stderr
    assert marker not in run.stdout + run.stderr
