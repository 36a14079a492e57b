"""Every format but DICOM. Pillow reads the headers; pixels come from the decoder that keeps their depth."""

import io
import logging
import re
import warnings
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image

from core.imaging import refusals
from core.imaging.formats import deep_tiff, heic, jpeg, jpeg_2000
from core.imaging.formats.pages import photograph_pages, tiff_tags
from core.imaging.formats.samples import opencv_samples, pillow_samples, to_rgb8, upright, upright_size
from core.imaging.formats.signatures import TIFF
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
    TIFF: "TIFF",
    "image/bmp": "BMP",
    "image/x-portable-pixmap": "PPM",
    "image/webp": "WEBP",
    "image/heic": "HEIF",
    "image/avif": "AVIF",
    "image/jp2": "JPEG2000",
}
_TIFF = ExifTags.Base
_WHITE_IS_ZERO = 0
_MAX_BOXES = 64


class PictureFile:
    """An opened file, checked against the limits as far as its headers allow."""

    def __init__(self, data: bytes, media_type: str, max_pixels: int | None) -> None:
        self._data, self._media_type, self._max_pixels = data, media_type, max_pixels
        self._format = _PILLOW_FORMATS[media_type]
        if self._format == "HEIF":
            heic.require_decoder()
        self._check_container()
        try:
            self._image = Image.open(io.BytesIO(data), formats=[self._format])
        except Image.DecompressionBombError:
            raise refusals.too_large("its header claims far more pixels than the limit") from None
        self._pages = photograph_pages(
            self._image, file_size=len(data), max_pixels=max_pixels, current_pixels=self._pixels
        )

    def header(self) -> Header:
        self._check_pixel_data()
        size = self._turn_to(0)
        return Header(self._media_type, *size, frame_count=len(self._pages), frames_differ=self._frames_differ())

    def photograph(self, frame_index: int, min_side_px: int | None) -> Photograph:
        width, height = self._turn_to(frame_index)
        own = upright(self._pixels(min_side_px), self._orientation())
        pixels, light = in_its_light(own)
        return Photograph(pixels, width, height, light, own_colours=own)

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
                what = f"a JPEG of {stream.precision} bits a sample"
                raise refusals.unsupported_variant(what, "as 8-bit JPEG or PNG")
            refusals.check_size(stream.width, stream.height, self._max_pixels)
            jpeg.check_whole(stream)
        elif self._format == "PNG":
            if data[12:16] == b"IHDR" and len(data) >= 24:
                refusals.check_size(int.from_bytes(data[16:20]), int.from_bytes(data[20:24]), self._max_pixels)
            _require(data.rfind(b"IEND") >= 0)
        elif self._format == "WEBP":
            _require(len(data) >= 8 + int.from_bytes(data[4:8], "little"))
        elif self._format in ("HEIF", "AVIF"):
            _require(_boxes_are_whole(data))
        elif self._format == "TIFF":
            first_directory = data[8:16] if b"+" in data[2:4] else data[4:8]
            _require(len(data) > int.from_bytes(first_directory, "little" if data[:2] == b"II" else "big") + 14)

    def _check_pixel_data(self) -> None:
        """Refuse a file that is shorter than its header promises, or whose compression cannot be read."""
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
                if self._is_deep():
                    deep_tiff.check_compression(tags.get(_TIFF.Compression, 1))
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
            return int(2 ** jpeg_2000.parse(self._data).precision - 1)
        return 255

    def _pixels(self, min_side_px: int | None) -> Array:
        if self._format == "JPEG":
            start = getattr(self._image, "offset", 0)
            return jpeg.decode(jpeg.parse(self._data[start:]), min_side_px)
        if not self._is_deep():
            return to_rgb8(pillow_samples(self._image))
        if self._format == "TIFF":
            pixels = to_rgb8(deep_tiff.read_samples(self._data, self._image.tell()))
            is_negative = tiff_tags(self._image).get(_TIFF.PhotometricInterpretation) == _WHITE_IS_ZERO
            return 255 - pixels if is_negative else pixels
        white = self._stated_white()
        # A full word says nothing of the sensor.
        return to_rgb8(opencv_samples(self._data, self._image.tell()), white if white < 65535 else None)

    def _is_deep(self) -> bool:
        """Whether Pillow would keep only the top byte, which leaves four bits of a 12-bit picture."""
        return self._stated_white() > 255 and self._image.mode != "CMYK"


def _boxes_are_whole(data: bytes) -> bool:
    """Whether a HEIC or AVIF file reaches the end of its picture data. Its decoder would find out only later."""
    position = 0
    for _ in range(_MAX_BOXES):
        size, name = int.from_bytes(data[position : position + 4]), data[position + 4 : position + 8]
        # 1 stands for a 64-bit size after the name, and 0 for the rest of the file.
        position += int.from_bytes(data[position + 8 : position + 16]) if size == 1 else size or len(data) - position
        if name == b"mdat" or position >= len(data):
            break
    return position <= len(data)


def _require(is_whole: bool | np.bool_) -> None:
    if not is_whole:
        raise refusals.truncated()
