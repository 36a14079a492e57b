"""Whose photograph it is and when it was taken, as far as the file itself says."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import ExifTags, Image

from core.imaging.formats.signatures import DICOM
from core.imaging.refusals import failures_as_damage

if TYPE_CHECKING:
    from pydicom import Dataset

# A camera whose clock was never set writes 1970 or 1980, or zeros.
_PLAUSIBLE_YEARS = range(1981, 2200)
_LAST_GROUP = 0x0028
_CORRECTIONS_GROUP = 0x0400
_TIMES = ("Acquisition", "Content", "Series", "Study")
_MOMENT = re.compile(r"([0-9]{8})([0-9]{2}|[0-9]{4}|[0-9]{6}(?:\.[0-9]+)?)?([+-][0-9]{4})?")
_FILED_BY = (
    *("PatientID", "IssuerOfPatientID", "PatientName", "PatientBirthDate", "PatientSex"),
    *("StudyInstanceUID", "StudyID", "AccessionNumber", "StudyDate", "StudyTime"),
)


@dataclass(frozen=True, repr=False)
class Provenance:
    patient: str = ""
    issuer: str = ""
    taken_at: datetime | None = None
    statements: tuple[object, ...] = ()
    """What a DICOM header says that bears on the results, or on where they are filed."""
    name: str = ""
    """The patient's, as "Family, Given"."""
    birth_date: date | None = None
    sex: str = ""
    """As DICOM writes it: M, F or O."""
    accession: str = ""
    referrer: str = ""

    @property
    def header_version(self) -> str:
        return hashlib.sha256(repr(self.statements).encode()).hexdigest()[:16]


def provenance_of(path: Path, media_type: str, local: tzinfo | None = None) -> Provenance:
    """Of an upload that has passed its inspection. A time without a zone is `local`, by default this machine's."""
    if media_type != DICOM:
        return Provenance(taken_at=_exif_time(path, local))
    # pydicom takes a while to load.
    from core.imaging.dicom import header
    from core.imaging.dicom.reading import read_object

    data = path.read_bytes()
    with failures_as_damage():
        dataset = read_object(data, last_group=_LAST_GROUP)
        texts = {keyword: _text(dataset, keyword) for keyword in _FILED_BY}
        return Provenance(
            patient=texts["PatientID"],
            issuer=texts["IssuerOfPatientID"],
            taken_at=_dicom_time(dataset, local),
            statements=(*texts.values(), _dicom_time(dataset), header.stated(dataset), header.stated_light(dataset)),
            name=_name(texts["PatientName"]),
            birth_date=_day(texts["PatientBirthDate"]),
            sex=texts["PatientSex"],
            accession=texts["AccessionNumber"],
            referrer=_name(_text(dataset, "ReferringPhysicianName")),
        )


def last_corrected(path: Path) -> datetime:
    """When an archive last changed a DICOM file's header, if it has noted that (PS3.3, C.12.1). Otherwise long ago."""
    from core.imaging.dicom.reading import items, read_object

    with failures_as_damage():
        dataset = read_object(path.read_bytes(), last_group=_CORRECTIONS_GROUP)
        noted = [_text(each, "AttributeModificationDateTime") for each in items(dataset, "OriginalAttributesSequence")]
        noted.append(_text(dataset, "InstanceCoercionDateTime"))
        zone = _text(dataset, "TimezoneOffsetFromUTC")
    return max(_moment(each, zone) or datetime.min.replace(tzinfo=UTC) for each in noted)


def _name(written: str) -> str:
    """Of the scripts in which a name is given, the first."""
    family, *others = next((group for group in written.split("=") if group.strip("^ ")), "").split("^")
    return ", ".join(filter(None, (family.strip(), " ".join(others[:2]).strip())))


def _day(written: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(written)
    return None


def _text(dataset: "Dataset", keyword: str) -> str:
    r"""Bytes that are not text in the header's character set are spelled out, as `M\xfcller`, so none is lost."""
    from pydicom.charset import convert_encodings, decode_bytes
    from pydicom.valuerep import TEXT_VR_DELIMS

    element = dataset.get_item(keyword)
    stored = element.value if element is not None and isinstance(element.value, bytes) else b""
    stored = stored.rstrip(b" \0").lstrip(b" ")
    with suppress(ValueError, LookupError, TypeError):
        text = decode_bytes(stored, convert_encodings(dataset.get("SpecificCharacterSet")), TEXT_VR_DELIMS)
        if text.isprintable() and "\N{REPLACEMENT CHARACTER}" not in text and "\\x" not in text:
            return text
    return "".join(chr(byte) if 0x20 <= byte < 0x7F and byte != ord("\\") else f"\\x{byte:02x}" for byte in stored)


def _dicom_time(dataset: "Dataset", local: tzinfo | None = None) -> datetime | None:
    written = [_text(dataset, "AcquisitionDateTime")]
    written += [day + _text(dataset, f"{of}Time") for of in _TIMES if (day := _text(dataset, f"{of}Date"))]
    zone = _text(dataset, "TimezoneOffsetFromUTC")
    moments = {each: moment for each in written if (moment := _moment(each, zone, local))}
    first = next(iter(moments), "")
    # A bare date gives way to a time of that same day.
    timed = (each for each in moments if each[:8] == first[:8] and each[8:10].isdigit())
    return moments.get(next(timed, first))


def _exif_time(path: Path, local: tzinfo | None) -> datetime | None:
    """Only the time of the exposure counts: `DateTime` is when the file was last edited."""
    # Pillow raises many kinds of error on damaged EXIF, which is no reason to lose the photograph.
    with suppress(Exception), Image.open(path) as image:
        # Pillow would decode a whole PNG in search of it.
        if image.format != "PNG" or "exif" in image.info:
            tags, named = image.getexif().get_ifd(ExifTags.IFD.Exif), ExifTags.Base
            return _moment(tags.get(named.DateTimeOriginal, ""), tags.get(named.OffsetTimeOriginal, ""), local)
    return None


def _moment(written: str, zone: str, local: tzinfo | None = None) -> datetime | None:
    """From DICOM's form of a date and time, or EXIF's, which has separators."""
    found = _MOMENT.fullmatch(re.sub(r"[: \0]", "", written))
    if found is None:
        return None
    zone = re.sub(r"[: \0]", "", zone)
    zone = found[3] or (zone if re.fullmatch(r"[+-][01][0-9][0-5][0-9]", zone) else "")
    with suppress(ValueError):
        moment = datetime.fromisoformat(f"{found[1]}T{found[2] or '00'}{zone}")
        return moment.replace(tzinfo=moment.tzinfo or local).astimezone() if moment.year in _PLAUSIBLE_YEARS else None
    return None
