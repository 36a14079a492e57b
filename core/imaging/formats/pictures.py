"""Every format but DICOM. Pillow reads the headers; pixels come from the decoder that keeps their depth."""

import io
import logging
import re
import warnings
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from core.imaging import refusals
from core.imaging.formats import jpeg
from core.imaging.formats.pages import photograph_pages, tiff_tags
from core.imaging.formats.samples import pillow_samples, to_rgb8, upright, upright_size
from core.imaging.formats.signatures import CAMERA_RAW
from core.imaging.light import in_its_light
from core.imaging.photograph import Header, Photograph
from core.values import Array

# These libraries report on damaged headers, sometimes with their contents.
warnings.filterwarnings("ignore", module="PIL")
logging.getLogger("PIL").setLevel(logging.CRITICAL + 1)
logging.getLogger("tifffile").setLevel(logging.CRITICAL + 1)
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)

_PILLOW_FORMATS = {
    "image/jpeg": "JPEG",
    "image/png": "PNG",
    "image/tiff": "TIFF",
    "image/bmp": "BMP",
    "image/x-portable-pixmap": "PPM",
    "image/webp": "WEBP",
    "image/jp2": "JPEG2000",
}
_TIFF = ExifTags.Base
_WHITE_IS_ZERO, _BY_PLANE = 0, 2


class PictureFile:
    """An opened file, checked against the limits as far as its headers allow."""

    def __init__(self, data: bytes, media_type: str, max_pixels: int | None) -> None:
        self._data, self._media_type, self._max_pixels = data, media_type, max_pixels
        self._format = _PILLOW_FORMATS[media_type]
        self._check_container()
        try:
            self._image = Image.open(io.BytesIO(data), formats=[self._format])
        except Image.DecompressionBombError:
            raise refusals.too_large("its header claims far more pixels than the limit") from None
        except UnidentifiedImageError:
            if self._format != "TIFF":
                raise
            raise refusals.unsupported(
                f"a TIFF of floating-point colour or with a broken header, or {CAMERA_RAW}"
            ) from None
        self._pages = photograph_pages(
            self._image, file_size=len(data), max_pixels=max_pixels, current_pixels=self._pixels
        )

    def header(self) -> Header:
        self._check_pixel_data()
        size = self._turn_to(0)
        return Header(self._media_type, *size, frame_count=len(self._pages), frames_differ=self._frames_differ())

    def photograph(self, frame_index: int, min_side_px: int | None) -> Photograph:
        width, height = self._turn_to(frame_index)
        pixels, light = in_its_light(upright(self._pixels(min_side_px), self._orientation()))
        return Photograph(pixels, width, height, light)

    @property
    def frame_count(self) -> int:
        return len(self._pages)

    def _turn_to(self, frame_index: int) -> tuple[int, int]:
        """Select a frame, and give its size as displayed."""
        self._image.seek(self._pages[frame_index])
        return upright_size(*self._image.size, self._orientation())

    def _frames_differ(self) -> bool:
        if self.frame_count == 1:
            return False
        width, height = self._turn_to(0)
        if any(self._turn_to(index) != (width, height) for index in range(1, self.frame_count)):
            return True
        if self._max_pixels and self.frame_count * width * height > self._max_pixels:
            raise refusals.too_large(f"its {self.frame_count} frames together are over the limit on pixels")
        first = self.photograph(0, None).pixels
        return not all(np.array_equal(first, self.photograph(i, None).pixels) for i in range(1, self.frame_count))

    def _orientation(self) -> int:
        # TIFF decoders turn the picture themselves. Pillow would decode a whole PNG in search of EXIF.
        if self._format == "TIFF" or (self._format == "PNG" and b"eXIf" not in self._data):
            return 1
        try:
            return int(self._image.getexif().get(_TIFF.Orientation, 1))
        except (SyntaxError, ValueError, TypeError):
            return 1

    def _check_container(self) -> None:
        """Tell a file that is cut short from one that is damaged, before Pillow gives up on either."""
        data = self._data
        if self._format == "JPEG":
            stream = jpeg.parse(data)
            if stream.precision != 8:
                raise refusals.unsupported(f"a JPEG of {stream.precision} bits a sample")
            refusals.check_size(stream.width, stream.height, self._max_pixels)
            jpeg.check_whole(stream)
        elif self._format == "PNG":
            if data[12:16] == b"IHDR" and len(data) >= 24:
                refusals.check_size(int.from_bytes(data[16:20]), int.from_bytes(data[20:24]), self._max_pixels)
            _require(data.rfind(b"IEND") >= 0)
        elif self._format == "WEBP":
            _require(len(data) >= 8 + int.from_bytes(data[4:8], "little"))
        elif self._format == "TIFF":
            first_directory = data[8:16] if b"+" in data[2:4] else data[4:8]
            _require(len(data) > int.from_bytes(first_directory, "little" if data[:2] == b"II" else "big") + 14)

    def _check_pixel_data(self) -> None:
        """Refuse a file that is shorter than its header promises."""
        image, data = self._image, self._data
        if self._format == "JPEG2000":
            _require(data.rfind(b"\xff\xd9") >= 0)
        elif self._format == "BMP" and image.tile[0].codec_name == "raw":
            tile: Any = image.tile[0]
            _require(len(data) >= tile.offset + tile.args[1] * image.height - 3)
        elif self._format == "PPM":
            sample_bytes = 2 if self._stated_white() > 255 else 1
            _require(len(data) >= image.tile[0].offset + np.prod(image.size) * len(image.getbands()) * sample_bytes)
        elif self._format == "TIFF":
            for page in self._pages:
                image.seek(page)
                tags = tiff_tags(image)
                starts = tags.get(_TIFF.StripOffsets) or tags.get(_TIFF.TileOffsets, ())
                lengths = tags.get(_TIFF.StripByteCounts) or tags.get(_TIFF.TileByteCounts, ())
                _require(all(start + length <= len(data) for start, length in zip(starts, lengths, strict=False)))

    def _stated_white(self) -> int:
        """The largest value that the file's samples can hold."""
        if self._format == "PNG":
            return 65535 if self._data[24] == 16 else 255
        if self._format == "TIFF":
            return max(255, int(2 ** max(tiff_tags(self._image).get(_TIFF.BitsPerSample, (1,))) - 1))
        if self._format == "PPM":
            return int(re.sub(rb"#.*", b"", self._data[: self._image.tile[0].offset]).split()[3])
        if self._format == "JPEG2000":
            # The first component's depth, less one, stands 42 bytes into the codestream.
            return int(2 ** (1 + (self._data[self._data.index(b"\xff\x4f\xff\x51") + 42] & 0x7F)) - 1)
        return 255

    def _pixels(self, min_side_px: int | None) -> Array:
        if self._format == "JPEG":
            start = getattr(self._image, "offset", 0)
            return jpeg.decode(jpeg.parse(self._data[start:]), min_side_px)
        white = self._stated_white()
        if white <= 255 or self._image.mode == "CMYK":
            return to_rgb8(pillow_samples(self._image))
        # Pillow keeps only the top byte of deep colour, which leaves four bits of a 12-bit picture.
        tags: Any = tiff_tags(self._image)
        if tags.get(_TIFF.PlanarConfiguration) == _BY_PLANE and tags.get(_TIFF.SamplesPerPixel, 1) > 1:
            return upright(to_rgb8(self._planar_tiff_samples()), tags.get(_TIFF.Orientation, 1))
        # Only PPM and JPEG 2000 are delivered at their stated depth; a full word says nothing of the sensor.
        is_exact = white < 65535 and self._format != "TIFF"
        pixels = to_rgb8(self._deep_samples(), white if is_exact else None)
        return 255 - pixels if tags.get(_TIFF.PhotometricInterpretation) == _WHITE_IS_ZERO else pixels

    def _deep_samples(self) -> Array:
        encoded, page = np.frombuffer(self._data, np.uint8), self._image.tell()
        _, (samples,) = cv2.imdecodemulti(encoded, cv2.IMREAD_UNCHANGED, range=(page, page + 1))
        if samples.ndim == 2:
            return samples
        return cv2.cvtColor(samples, cv2.COLOR_BGR2RGB if samples.shape[2] == 3 else cv2.COLOR_BGRA2RGBA, dst=samples)

    def _planar_tiff_samples(self) -> Array:
        """OpenCV scrambles deep colour that is stored plane by plane."""
        import tifffile

        if tiff_tags(self._image).get(_TIFF.Compression, 1) not in tifffile.TIFF.DECOMPRESSORS:
            raise refusals.unsupported("a 16-bit TIFF stored plane by plane with a compression other than Deflate")
        planes = tifffile.imread(io.BytesIO(self._data), key=self._image.tell(), maxworkers=1)
        return np.ascontiguousarray(np.moveaxis(planes, 0, -1))


def _require(is_whole: bool | np.bool_) -> None:
    if not is_whole:
        raise refusals.truncated()
