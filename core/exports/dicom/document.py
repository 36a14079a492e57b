"""A visit's report as a DICOM Encapsulated PDF in its photographs' study.

A *header* is such an object without its PDF, in Base64. It is all that is needed to replace the object later.
"""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import highdicom as hd
from pydicom import Dataset, dcmread
from pydicom.uid import EncapsulatedPDFStorage, ExplicitVRLittleEndian

from core.exports.dicom import inheritance
from core.exports.dicom.origin import Origin, derived_uid, to_file
from core.exports.report import wording
from core.exports.report.visit import Status
from core.imaging.photograph import PRODUCT_NAME
from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.triage import Outcome

_SERIES_NUMBER = 9004
_OF_THE_SERIES = ("SeriesInstanceUID", "SeriesDate", "SeriesTime")
_PERSONAL = ("PatientName", "PatientBirthDate", "PatientSex")


@dataclass(frozen=True)
class Issue:
    """One issue of a report. Its objects' UIDs follow from its `name`, so sending it again stores nothing twice."""

    name: str
    at: datetime
    status: Status
    outcome: Outcome | None
    pdf: bytes


def encapsulate(issue: Issue, photographs: Sequence[AnalysedPhotograph], replaced_header: str | None) -> bytes:
    """`photographs` are of one study."""
    origins = (Origin(replace(each, analysed_at=issue.at)) for each in photographs)
    first = next(origins)
    study = first.identity.study_instance_uid
    sources = {each.sop_instance_uid: each.sop_class_uid for each in (first.identity, *(o.identity for o in origins))}

    def make(**shared: Any) -> Dataset:
        own: dict[str, Any] = {
            "sop_class_uid": EncapsulatedPDFStorage,
            "transfer_syntax_uid": ExplicitVRLittleEndian,
            "study_instance_uid": study,
            "series_instance_uid": derived_uid(f"{issue.name} {study} series"),
            # A PACS keeps a series' first description, so an outcome here would outlast its amendment.
            "series_description": f"{PRODUCT_NAME} signed report",
        }
        return hd.base.SOPClass(modality="DOC", **shared | own)

    document = first.derive(make, "signed report", _SERIES_NUMBER)
    document.ConversionType, document.BurnedInAnnotation, document.AcquisitionDateTime = "WSD", "YES", ""
    document.ConceptNameCodeSequence = [hd.sr.CodedConcept("18748-4", "LN", "Diagnostic Imaging Report")]
    document.SourceInstanceSequence = [_reference(sop_class, instance) for instance, sop_class in sources.items()]
    document.MIMETypeOfEncapsulatedDocument = "application/pdf"
    return _filled(document, issue, _read(replaced_header) if replaced_header else None)


def encapsulate_notice(issue: Issue, replaced_header: str) -> bytes:
    """An object that replaces another when the photographs are no longer at hand."""
    document = _read(replaced_header)
    moment = issue.at.astimezone(inheritance.time_zone(inheritance.inherited(_read(replaced_header))))
    document.InstanceCreationDate = document.ContentDate = f"{moment:%Y%m%d}"
    document.InstanceCreationTime = document.ContentTime = f"{moment:%H%M%S}"
    return _filled(document, issue, _read(replaced_header))


def header_of(content: bytes) -> str:
    document = dcmread(io.BytesIO(content))
    del document.EncapsulatedDocument, document.DocumentTitle
    return _written(document)


def without_name(header: str) -> str:
    document = _read(header)
    for keyword in _PERSONAL:
        setattr(document, keyword, "")
    return _written(document)


def _filled(document: Dataset, issue: Issue, replaced: Dataset | None) -> bytes:
    uid = derived_uid(f"{issue.name} {document.StudyInstanceUID}")
    document.SOPInstanceUID = document.file_meta.MediaStorageSOPInstanceUID = uid
    document.DocumentTitle = " - ".join(filter(None, (wording.TITLE, issue.status, (issue.outcome or "").upper())))
    document.VerificationFlag = "UNVERIFIED" if issue.status == "preliminary" else "VERIFIED"
    document.EncapsulatedDocument, document.EncapsulatedDocumentLength = issue.pdf, len(issue.pdf)
    if replaced:
        for keyword in _OF_THE_SERIES:
            document.add(replaced[keyword])
        document.InstanceNumber = replaced.InstanceNumber + 1
        document.PredecessorDocumentsSequence = [_place_of(replaced)]
    return to_file(document)


def _place_of(document: Dataset) -> Dataset:
    study, series = Dataset(), Dataset()
    series.SeriesInstanceUID = document.SeriesInstanceUID
    series.ReferencedSOPSequence = [_reference(document.SOPClassUID, document.SOPInstanceUID)]
    study.StudyInstanceUID, study.ReferencedSeriesSequence = document.StudyInstanceUID, [series]
    return study


def _reference(sop_class_uid: str | None, sop_instance_uid: str | None) -> Dataset:
    item = Dataset()
    item.ReferencedSOPClassUID, item.ReferencedSOPInstanceUID = sop_class_uid, sop_instance_uid
    return item


def _read(header: str) -> Dataset:
    return dcmread(io.BytesIO(base64.b64decode(header)))


def _written(document: Dataset) -> str:
    return base64.b64encode(to_file(document)).decode()
