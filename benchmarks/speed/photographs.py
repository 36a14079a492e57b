"""Photographs of a camera's file size that the service has not seen before."""

import io
from collections.abc import Iterator
from itertools import count

import cv2
import numpy as np
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

from core.imaging.resampling import resize
from core.values import Array
from training.common.datasets import samples

_SERIAL = count()


def _pictures(how_many: int, megapixels: float) -> Iterator[Array]:
    """The 12 MP test photographs in turn, as BGR, each time a little brighter or darker."""
    sources = samples("idrid_lesions", "test")
    for _ in range(how_many):
        serial = next(_SERIAL)
        picture = np.asarray(cv2.imread(str(sources[serial % len(sources)].path)))
        zoom = (megapixels / 12) ** 0.5
        resized = resize(picture, round(picture.shape[1] * zoom), round(picture.shape[0] * zoom))
        yield cv2.convertScaleAbs(resized, alpha=0.93 + 0.1 * (serial * 0.618 % 1))


def jpegs(how_many: int, megapixels: float = 12) -> list[bytes]:
    return [saved(picture) for picture in _pictures(how_many, megapixels)]


def saved(bgr: Array) -> bytes:
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 97])[1].tobytes()


def opened(jpeg: bytes) -> Array:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))


def with_spots(count: int) -> bytes:
    """A 12 MP photograph strewn with small spots, yellow like exudates and dark like haemorrhages.

    It is always the same one: with thousands of spots, many others no longer pass for a fundus.
    """
    picture, rng = opened(samples("idrid_lesions", "test")[0].path.read_bytes()), np.random.default_rng(0)
    gain = np.full_like(picture, 100)
    for number, centre in enumerate(rng.integers(picture.shape[1::-1], size=(count, 2)).tolist()):
        cv2.circle(gain, centre, int(rng.integers(5, 12)), (70, 55, 82) if number % 2 else (110, 165, 125), cv2.FILLED)
    return saved(cv2.multiply(picture, cv2.blur(gain, (5, 5)), scale=0.01))


def sixteen_bit_tiff() -> bytes:
    (picture,) = _pictures(1, 12)
    deep = picture.astype(np.uint16) * 256 + np.random.default_rng(0).integers(256, size=picture.shape, dtype=np.uint16)
    return cv2.imencode(".tif", deep, [cv2.IMWRITE_TIFF_COMPRESSION, 1])[1].tobytes()


def as_dicom(jpeg: bytes) -> bytes:
    """An Ophthalmic Photography object around a 12 MP JPEG, in a study of its own."""
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    dataset.SOPClassUID = uid.OphthalmicPhotography8BitImageStorage
    for keyword in ("SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID"):
        setattr(dataset, keyword, uid.generate_uid())
    dataset.Modality, dataset.PhotometricInterpretation = "OP", "YBR_FULL_422"
    dataset.Rows, dataset.Columns, dataset.SamplesPerPixel, dataset.PlanarConfiguration = 2848, 4288, 3, 0
    dataset.BitsAllocated, dataset.BitsStored, dataset.HighBit, dataset.PixelRepresentation = 8, 8, 7, 0
    dataset.add_new("PixelData", "OB", encapsulate([jpeg]))
    file = io.BytesIO()
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()
