"""DICOM photographs in made-up headers."""

import io

import numpy as np
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate


def code(value, scheme="DCM", meaning="A code"):
    item = Dataset()
    item.CodeValue, item.CodingSchemeDesignator, item.CodeMeaning = value, scheme, meaning
    return item


def jpeg_bytes(pixels, **options):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", **{"quality": 95, **options})
    return buffer.getvalue()


def photograph_dataset(*frames, **attributes):
    """An uncompressed Ophthalmic Photography object of a left eye. An attribute given as None is left out."""
    first = frames[0]
    bits, is_colour = 8 * first.itemsize, first.ndim == 3
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    defaults = {
        "SOPClassUID": getattr(uid, f"OphthalmicPhotography{bits}BitImageStorage"),
        "SOPInstanceUID": uid.generate_uid(),
        "StudyInstanceUID": uid.generate_uid(),
        "SeriesInstanceUID": uid.generate_uid(),
        "PatientName": "Test^Fundus",
        "PatientID": "TEST1",
        "StudyDate": "20260101",
        "StudyTime": "093000",
        "StudyID": "1",
        "Modality": "OP",
        "ImageType": ["ORIGINAL", "PRIMARY"],
        "ImageLaterality": "L",
        "NumberOfFrames": len(frames),
        "Rows": first.shape[0],
        "Columns": first.shape[1],
        "SamplesPerPixel": 3 if is_colour else 1,
        "PhotometricInterpretation": "RGB" if is_colour else "MONOCHROME2",
        "PlanarConfiguration": 0 if is_colour else None,
        "BitsAllocated": bits,
        "BitsStored": bits,
        "HighBit": attributes.get("BitsStored", bits) - 1,
        "PixelRepresentation": 0,
    }
    for keyword, value in (defaults | attributes).items():
        if value is not None:
            setattr(dataset, keyword, value)
    dataset.add_new("PixelData", "OB" if bits == 8 else "OW", np.stack(frames).tobytes())
    return dataset


def with_streams(dataset, streams, syntax=uid.JPEGBaseline8Bit, **encapsulation):
    """Replace the pixels by frames that are already compressed."""
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.add_new("PixelData", "OB", encapsulate(streams, **encapsulation))
    dataset["PixelData"].is_undefined_length = True
    return dataset


def jpeg_dataset(*frames, **attributes):
    """What most cameras send."""
    dataset = photograph_dataset(*frames, **{"PhotometricInterpretation": "YBR_FULL_422", **attributes})
    return with_streams(dataset, [jpeg_bytes(frame, subsampling=1) for frame in frames])


def file_bytes(dataset):
    buffer = io.BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def related(*parts, boundary="b0undary", quote='"', preamble=b"", ending=b"--\r\n"):
    """The arguments of a STOW-RS request."""
    delimiter = f"--{boundary}".encode()
    body = b"".join(delimiter + b"\r\nContent-Type: application/dicom\r\n\r\n" + part + b"\r\n" for part in parts)
    media_type = f'multipart/related; type="application/dicom"; boundary={quote}{boundary}{quote}'
    return {"content": preamble + body + delimiter + ending, "headers": {"Content-Type": media_type}}
