"""A DICOM file's bytes to its data set, in bounded time and memory."""

import io
import zlib

from pydicom import Dataset, FileMetaDataset
from pydicom.dataelem import RawDataElement
from pydicom.filereader import read_dataset
from pydicom.uid import DeflatedExplicitVRLittleEndian, ExplicitVRBigEndian, ImplicitVRLittleEndian

from core.imaging import refusals

UNDEFINED_LENGTH = 0xFFFFFFFF
_MAX_INFLATED_BYTES = 128 << 20
_INFLATING_STEP_BYTES = 1 << 20
# An element takes two or three reads. A camera writes a few hundred; a file of millions would take minutes.
_MAX_READS = 60_000
_MAX_SEQUENCE_BYTES = 64 << 10


class _CountedReads(io.BytesIO):
    reads = 0

    def read(self, size: int | None = -1) -> bytes:
        self.reads += 1
        if self.reads > _MAX_READS:
            raise refusals.damaged("its DICOM header has far too many elements")
        return super().read(size)


def read_object(data: bytes, *, last_group: int = 0xFFFF) -> Dataset:
    """Parse a file, with or without preamble and file meta. Values are converted later, and may fail then."""
    stream = _CountedReads(data)
    stream.seek(132 if data[128:132] == b"DICM" else 0)
    meta = FileMetaDataset(read_dataset(stream, False, True, stop_when=lambda tag, *_: tag.group != 2))
    # pydicom notices explicit VRs by itself, and uncompressed pixels are the same under both.
    syntax = meta.TransferSyntaxUID = meta.get("TransferSyntaxUID") or ImplicitVRLittleEndian
    if syntax == DeflatedExplicitVRLittleEndian:
        stream = _CountedReads(_inflate(data[stream.tell() :]))
    dataset = read_dataset(
        stream,
        syntax == ImplicitVRLittleEndian,
        syntax != ExplicitVRBigEndian,
        stop_when=lambda tag, *_: tag.group > last_group,
    )
    dataset.file_meta = meta
    return dataset


def ends_between_elements(dataset: Dataset) -> bool:
    """Whether a data set has elements, and the whole value of its last. pydicom reads one that is cut short."""
    last = dataset.get_item(max(dataset.keys())) if dataset else None
    if isinstance(last, RawDataElement):
        return last.length in (len(last.value or b""), UNDEFINED_LENGTH)
    return last is not None


def items(dataset: Dataset, keyword: str) -> list[Dataset]:
    """The items of a sequence of codes, or none if it is absent or too long to be one."""
    element = dataset.get_item(keyword)
    if element is None or (isinstance(element, RawDataElement) and element.length > _MAX_SEQUENCE_BYTES):
        return []
    return [item for item in dataset.get(keyword) or () if isinstance(item, Dataset)]


def _inflate(deflated: bytes) -> bytes:
    """Measure first, keeping nothing, so that a bomb costs no memory."""
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    for start in range(0, len(deflated), _INFLATING_STEP_BYTES):
        pending = deflated[start : start + _INFLATING_STEP_BYTES]
        while not inflater.eof and (piece := inflater.decompress(pending, _INFLATING_STEP_BYTES)):
            size, pending = size + len(piece), inflater.unconsumed_tail
            if size > _MAX_INFLATED_BYTES:
                raise refusals.too_large(f"the deflated DICOM file expands to over {_MAX_INFLATED_BYTES >> 20} MiB")
    if not inflater.eof:
        raise refusals.truncated()
    return zlib.decompress(deflated, -zlib.MAX_WBITS, size)
