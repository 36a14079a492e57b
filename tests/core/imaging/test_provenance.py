import io
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from core.imaging.provenance import provenance_of
from testkit.made_dicom import file_bytes, photograph_dataset

PIXELS = np.zeros((32, 32, 3), np.uint8)
NINE_THIRTY = datetime(2026, 1, 1, 9, 30).astimezone()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("provenance") / "upload"

    def read(content, media_type="application/dicom"):
        path.write_bytes(content)
        return provenance_of(path, media_type)

    return read


@pytest.mark.filterwarnings("ignore:::pydicom[.].*")
@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({}, NINE_THIRTY),
        ({"StudyTime": "0930"}, NINE_THIRTY),
        ({"ContentDate": "19700101", "ContentTime": "000000"}, NINE_THIRTY),
        ({"TimezoneOffsetFromUTC": "+0200"}, datetime(2026, 1, 1, 7, 30, tzinfo=UTC)),
        ({"AcquisitionDateTime": "20250607101112.5-0100"}, datetime(2025, 6, 7, 11, 11, 12, 500_000, tzinfo=UTC)),
        *(
            ({name: "20260101", "ContentDate": "20260101", "ContentTime": "1430"}, NINE_THIRTY.replace(hour=14))
            for name in ("AcquisitionDateTime", "AcquisitionDate")
        ),
        ({"AcquisitionDateTime": "20250607"}, datetime(2025, 6, 7).astimezone()),
        ({"StudyTime": ""}, datetime(2026, 1, 1).astimezone()),
        ({"StudyDate": ""}, None),
    ],
)
def test_the_time_of_a_dicom_photograph(read, attributes, expected):
    assert read(file_bytes(photograph_dataset(PIXELS, **attributes))).taken_at == expected


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"DateTimeOriginal": "2026:01:01 09:30:00"}, NINE_THIRTY),
        (
            {"DateTimeOriginal": "2026:01:01 09:30:00", "OffsetTimeOriginal": "+05:30"},
            datetime(2026, 1, 1, 4, tzinfo=UTC),
        ),
        ({"DateTimeOriginal": "0000:00:00 00:00:00"}, None),
    ],
)
def test_the_time_in_exif(read, image_format, tags, expected):
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.DateTime] = "2026:12:31 00:00:00"
    exif[ExifTags.IFD.Exif] = {ExifTags.Base[name]: value for name, value in tags.items()}
    Image.fromarray(PIXELS).save(file, image_format, exif=exif.tobytes())
    assert read(file.getvalue(), "image/any").taken_at == expected


PIECES = st.sampled_from([b"A", b"\xfc", b"\xf6", b"\xc3", b"\xbc", b"\\", b"\\xfc", b"\xa0", b"\0", b"\x81", b"\x1b"])
IDENTIFIERS = st.lists(PIECES, max_size=3).map(lambda pieces: b"<%s>" % b"".join(pieces))


@pytest.mark.filterwarnings("ignore:::pydicom[.].*")
@pytest.mark.parametrize("character_set", [None, "ISO_IR 192", "ISO_IR 100", "ISO_IR 13", "GB18030", "ISO 2022 IR 6"])
@settings(max_examples=8, derandomize=True, deadline=None)
@given(identifiers=st.sets(IDENTIFIERS, min_size=40, max_size=40))
def test_different_bytes_are_different_identifiers(read, character_set, identifiers):
    content = file_bytes(photograph_dataset(PIXELS, PatientID="#" * 16, SpecificCharacterSet=character_set))
    assert len({read(content.replace(b"#" * 16, each.ljust(16))).patient for each in identifiers}) == len(identifiers)
