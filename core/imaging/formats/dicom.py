"""The frames of a DICOM object, in every encoding that cameras and archives use."""

from itertools import islice

import numpy as np
from pydicom import Dataset, FileMetaDataset
from pydicom.encaps import encapsulate, generate_frames, parse_fragments
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut
from pydicom.uid import (
    UID,
    ExplicitVRBigEndian,
    ExplicitVRLittleEndian,
    JPEG2000TransferSyntaxes,
    JPEGLSTransferSyntaxes,
    JPEGTransferSyntaxes,
    RLELossless,
    UncompressedTransferSyntaxes,
)

from core.imaging import refusals
from core.imaging.dicom import header
from core.imaging.dicom.reading import UNDEFINED_LENGTH, ends_between_elements, read_object
from core.imaging.formats import jpeg, jpeg_2000, mislabelled, rle
from core.imaging.formats.samples import to_rgb8
from core.imaging.formats.signatures import DICOM
from core.imaging.light import in_its_light
from core.imaging.photograph import PHOTOGRAPH_CLASSES, Header, Photograph, identity_from
from core.values import Array

_JPEG_SYNTAXES = (*JPEGTransferSyntaxes, "1.2.840.10008.1.2.4.53", "1.2.840.10008.1.2.4.55")
_COMPRESSED_SYNTAXES = (*_JPEG_SYNTAXES, *JPEGLSTransferSyntaxes, *JPEG2000TransferSyntaxes, RLELossless)
_ITEM_TAG = b"\xfe\xff\x00\xe0"
_OFFSET_BYTES = 4
_MAX_COMPONENTS = 4


class DicomFile:
    """An opened file, checked against the limits as far as its headers allow."""

    def __init__(self, data: bytes, max_pixels: int | None) -> None:
        self.dataset = dataset = read_object(data)
        self._syntax = UID(dataset.file_meta.TransferSyntaxUID)
        if self._syntax not in (*UncompressedTransferSyntaxes, *_COMPRESSED_SYNTAXES):
            raise refusals.unsupported("DICOM in a transfer syntax that cannot be read, such as video")
        if "PixelData" not in dataset:
            if not ends_between_elements(dataset):
                raise refusals.truncated()
            if dataset.get("SOPClassUID") in (*PHOTOGRAPH_CLASSES, None):
                raise refusals.no_picture()
            raise refusals.unsupported("a DICOM object without a picture, such as a report")
        self._width, self._height = int(dataset.Columns), int(dataset.Rows)
        refusals.check_size(self._width, self._height, max_pixels)
        if dataset.BitsAllocated not in (8, 16) or dataset.SamplesPerPixel not in (1, 3):
            raise refusals.unsupported("a DICOM object that is not a photograph, such as a segmentation")
        stated_count = int(dataset.get("NumberOfFrames") or 1)
        refusals.check_frame_count(stated_count)
        stated_length = getattr(dataset.get_item("PixelData"), "length", 0)
        # Tools that convert files leave behind fragments of a stated length, and plain pixels labelled as compressed.
        has_fragments = self._syntax in _COMPRESSED_SYNTAXES and (dataset.PixelData or b"").startswith(_ITEM_TAG)
        self._is_compressed = has_fragments or stated_length == UNDEFINED_LENGTH
        if has_fragments and len(dataset.PixelData) < stated_length < UNDEFINED_LENGTH:
            raise refusals.truncated()
        if self._is_compressed:
            self._frames = self._compressed_frames(stated_count)
        else:
            self._frames = self._plain_frames(max(stated_count, 1), stated_length)
        refusals.check_frame_count(self.frame_count)
        if self.frame_count < max(stated_count, 1):
            raise refusals.truncated()

    @property
    def frame_count(self) -> int:
        return len(self._frames)

    def header(self) -> Header:
        if self._is_compressed:
            for frame in self._frames:
                if self._syntax == RLELossless:
                    self._rle_segments(frame)
                elif stream := self._checked_stream(frame):
                    jpeg.check_whole(stream)
        differ = any(frame != self._frames[0] for frame in self._frames[1:])
        return Header(DICOM, self._width, self._height, self.frame_count, differ, identity_from(self.dataset))

    def photograph(self, frame_index: int, min_side_px: int | None) -> Photograph:
        own = self._pixels(self._frames[frame_index], min_side_px)
        if self.dataset.PhotometricInterpretation == "MONOCHROME1":
            own = 255 - own
        pixels, light = in_its_light(own, header.stated_light(self.dataset))
        stated, has_uids = header.stated(self.dataset), identity_from(self.dataset).is_complete
        return Photograph(pixels, self._width, self._height, light, stated, has_uids, own)

    def _plain_frames(self, stated_count: int, stated_length: int) -> list[bytes]:
        """The data's length decides, since NumberOfFrames may be missing or too low."""
        dataset, data = self.dataset, self.dataset.PixelData or b""
        plane_bytes = self._width * self._height * dataset.BitsAllocated // 8
        planes = len(data) // plane_bytes
        if planes < stated_length // plane_bytes:
            raise refusals.truncated()
        if planes in (stated_count, 3 * stated_count):
            self._correct_label(planes // stated_count, data[: 3 * plane_bytes])
        size = plane_bytes * (2 if dataset.PhotometricInterpretation == "YBR_FULL_422" else dataset.SamplesPerPixel)
        count = min(len(data) // size, refusals.MAX_FRAMES + 1)
        if count < stated_count and 0 < stated_length <= len(data):
            raise refusals.damaged("its DICOM header describes more pixel data than was written")
        return [data[index * size : (index + 1) * size] for index in range(count)]

    def _correct_label(self, planes: int, first_frame: bytes) -> None:
        """For plain data with one or three `planes` to each stated frame. Converters often keep the old label."""
        dataset, interpretation = self.dataset, self.dataset.PhotometricInterpretation
        says_colour = interpretation == "RGB" or interpretation.startswith("YBR")
        if planes == 1:
            if says_colour or dataset.SamplesPerPixel == 3:
                raise refusals.damaged("its DICOM header says colour, but it holds one sample to a pixel")
            return
        order = ">" if self._syntax == ExplicitVRBigEndian else "<"
        samples = np.frombuffer(first_frame, f"{order}u{dataset.BitsAllocated // 8}")
        says_grey = not says_colour and dataset.SamplesPerPixel == 1
        labelled = says_grey or bool(dataset.get("PlanarConfiguration"))
        by_plane = mislabelled.is_by_plane(samples, self._width, labelled=labelled)
        # Three planes under a grey label are three grey frames.
        if not (says_grey and by_plane):
            dataset.SamplesPerPixel, dataset.PlanarConfiguration = 3, int(by_plane)
            dataset.PhotometricInterpretation = "YBR_FULL" if interpretation.startswith("YBR_FULL") else "RGB"

    def _compressed_frames(self, stated_count: int) -> list[bytes]:
        data = self.dataset.PixelData
        table_bytes = int.from_bytes(data[4:8], "little")
        refusals.check_frame_count(table_bytes // _OFFSET_BYTES)
        fragments, _ = parse_fragments(data[8 + table_bytes :])
        # With no table of offsets, pydicom splits at end markers only if it is told to expect several frames.
        expected = fragments if self._syntax == RLELossless else min(fragments, max(stated_count, 2))
        frames = generate_frames(data, number_of_frames=expected)
        return list(islice(frames, refusals.MAX_FRAMES + 1))

    def _rle_segments(self, frame: bytes) -> list[memoryview]:
        """In the order of a pixel's bytes, each sample's low byte first."""
        sample_bytes = self.dataset.BitsAllocated // 8
        segments = rle.segments_of(frame, (self._width, self._height), self.dataset.SamplesPerPixel * sample_bytes)
        samples = (segments[first : first + sample_bytes] for first in range(0, len(segments), sample_bytes))
        return [segment for sample in samples for segment in reversed(sample)]

    def _checked_stream(self, frame: bytes) -> jpeg.Jpeg | None:
        """Hold a compressed frame to the header's size, which is what the limits were applied to."""
        stream = jpeg.parse(frame) if frame.startswith(jpeg.START) else jpeg_2000.parse(frame)
        if (stream.width, stream.height) != (self._width, self._height):
            raise refusals.damaged("its picture is not the size that its DICOM header states")
        if stream.components > _MAX_COMPONENTS:
            raise refusals.damaged("its picture has more channels than a photograph")
        if isinstance(stream, jpeg_2000.Codestream):
            return None
        if stream.is_lossy and stream.precision != 8:
            what = f"DICOM holding a lossy JPEG of {stream.precision} bits a sample"
            raise refusals.unsupported_variant(what, "uncompressed, or as JPEG Lossless, JPEG-LS or JPEG 2000")
        return stream

    def _pixels(self, frame: bytes, min_side_px: int | None) -> Array:
        dataset = self.dataset
        interpretation = dataset.PhotometricInterpretation
        if not self._is_compressed:
            syntax = self._syntax if self._syntax in UncompressedTransferSyntaxes else ExplicitVRLittleEndian
            samples = self._decode_with_pydicom(frame, syntax, by_plane=bool(dataset.get("PlanarConfiguration")))
        elif self._syntax == RLELossless:
            if interpretation == "YBR_FULL_422":
                # RLE has no subsampling: the label is left over from a JPEG.
                dataset.PhotometricInterpretation = "YBR_FULL"
            plain = rle.expand(self._rle_segments(frame), (self._width, self._height))
            samples = self._decode_with_pydicom(plain, ExplicitVRLittleEndian)
        elif (stream := self._checked_stream(frame)) and stream.is_lossy:
            return jpeg.decode(stream, min_side_px, labelled_rgb=interpretation == "RGB")
        elif stream and stream.precision == 8 and self._syntax in _JPEG_SYNTAXES:
            # GDCM, which pydicom would use, can abort the process on a damaged stream.
            samples = jpeg.decode(stream, None)
            samples = samples if stream.components == 3 else samples[..., 0]
        else:
            samples = self._decode_with_pydicom(encapsulate([frame]), self._syntax)
        if interpretation == "PALETTE COLOR":
            return to_rgb8(apply_color_lut(samples, dataset))
        bits = int(dataset.get("BitsStored") or dataset.BitsAllocated)
        if samples.dtype.kind == "i" and samples.min() < 0:
            samples = samples.astype(np.int32) + 2 ** (bits - 1)
        samples = np.ascontiguousarray(samples, samples.dtype.newbyteorder("="))
        pixels = to_rgb8(samples, white=2**bits - 1 if bits < 16 else None)
        if samples.ndim == 2:
            return pixels
        return mislabelled.as_rgb(pixels, likely_ycbcr=interpretation.startswith("YBR_FULL"))

    def _decode_with_pydicom(self, pixel_data: bytes, syntax: UID, *, by_plane: bool = False) -> Array:
        """Only data that was never compressed can be `by_plane`: a codec's output is scrambled if it is believed."""
        single = Dataset(self.dataset.group_dataset(0x0028))
        single.NumberOfFrames, single.PlanarConfiguration = 1, int(by_plane)
        single.add_new("PixelData", self.dataset["PixelData"].VR, pixel_data)
        single.file_meta = FileMetaDataset()
        single.file_meta.TransferSyntaxUID = syntax
        plugins = {"pylibjpeg": JPEG2000TransferSyntaxes, "pyjpegls": JPEGLSTransferSyntaxes}
        plugin = next((plugin for plugin, known in plugins.items() if syntax in known), "")
        samples, _ = get_decoder(syntax).as_array(single, decoding_plugin=plugin, raw=True)
        return samples
