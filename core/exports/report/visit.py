"""What a report is made from: a visit as the clinical record has it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Literal

from core.pipeline.analysed import AnalysedPhotograph
from core.pipeline.triage import Outcome
from core.screening.comparison.result import ComparisonResult
from core.screening.exams.result import ExamResult
from core.values import Eye, Frozen

Status = Literal["preliminary", "final", "amended", "withdrawn"]
Sex = Literal["female", "male", "other", "unknown"]


@dataclass(frozen=True, repr=False)
class Subject:
    """Whose visit it is. What is not known is empty."""

    patient_id: str = ""
    identifier: str = ""
    issuer: str = ""
    name: str = ""
    """As "Family, Given", or DICOM's "Family^Given". Any other name is kept whole."""
    birth_date: date | None = None
    sex: Sex | None = None


@dataclass(frozen=True)
class Letterhead:
    """How a site presents itself to patients and doctors."""

    name: str = ""
    address: str = ""
    telephone: str = ""
    logo: bytes | None = field(default=None, repr=False)
    """A PNG or JPEG file."""


@dataclass(frozen=True)
class House:
    """The settings of a clinic or a site that shape its documents."""

    language: str = "en"
    time_zone: str = ""
    """An IANA name. If it is empty, times are in this machine's zone."""
    identifier_system: str = ""
    """The URI under which the record system knows this patient's identifier. Each clinic and issuer has a default."""
    hedis: bool = False
    """Whether to add the CPT II result code."""
    paper: Literal["a4", "letter"] = "a4"
    receiving_application: str = ""
    """With `receiving_facility`, the addressee of an HL7 message: MSH-5 and MSH-6."""
    receiving_facility: str = ""


@dataclass(frozen=True)
class Grades:
    """A grader's own findings in one eye. What is None was not graded."""

    retinopathy_grade: int | None = None
    maculopathy: bool | None = None
    gradable: bool | None = None
    """False for "cannot be graded"."""
    findings: tuple[str, ...] = ()
    """The codes of other disease that the grader confirms."""


@dataclass(frozen=True, repr=False)
class Signature:
    """A person's review. `number` counts the exam's reviews from 1."""

    review_id: str
    number: int
    reviewer: str
    signed_at: datetime
    outcome: Outcome
    note: str = ""
    grades: Mapping[Eye, Grades] = field(default_factory=dict)
    credential: str = ""
    """What follows the signer's name, such as "MD"."""


@dataclass(frozen=True)
class LastVisit:
    """An eye's last accepted visit. `comparison` is None if it has not been made."""

    taken_at: datetime
    comparison: ComparisonResult | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Visit:
    """With a signature, it is the visit as its signer saw it."""

    exam_id: str
    clinic: str
    subject: Subject
    reference: str = ""
    accession: str = ""
    referrer: str = ""
    taken_at: datetime
    time_is_stated: bool = True
    """Otherwise `taken_at` is when the photographs were received."""
    result: ExamResult | None
    """None if the exam was canceled before it was summed up."""
    photographs: Mapping[str, AnalysedPhotograph]
    """Those that have a result, by their jobs' ids."""
    last_visits: Mapping[Eye, LastVisit] = field(default_factory=dict)
    signature: Signature | None = None
    """The review that makes the report final."""
    amended: bool = False
    """Whether the signed report replaces an earlier final one."""
    amended_at: datetime | None = None
    """When a clerical change amended the report after its signing."""
    unconfirmed: Signature | None = None
    """A review that a preliminary report keeps in view: a first reading, or an outdated one for this same patient."""
    review_is_outdated: bool = False
    patient_is_disputed: bool = False
    due_on: date | None = None
    """When the recall or the referral is due, as it was signed."""
    moved_to: date | None = None
    """When it is due now, since staff may move it. Only the letter follows that."""
    letterhead: Letterhead = Letterhead()
    house: House = House()

    @property
    def status(self) -> Status:
        return "preliminary" if self.signature is None else "amended" if self.amended else "final"

    @property
    def filing(self) -> "Filing":
        return Filing(
            exam_id=self.exam_id,
            clinic=self.clinic,
            sender=self.letterhead.name or self.clinic,
            subject=self.subject,
            accession=self.accession,
            taken_at=self.taken_at,
            house=self.house,
        )


class Filing(Frozen):
    """Where a report is filed, without its findings. It is all that is needed to withdraw one, and is kept as JSON."""

    exam_id: str
    clinic: str
    sender: str
    subject: Subject
    accession: str
    taken_at: datetime
    house: House

    def without_details(self) -> "Filing":
        """Of the patient, only the identifier stays."""
        return self.model_copy(update={"subject": replace(self.subject, name="", birth_date=None, sex=None)})


@dataclass(frozen=True, repr=False)
class Withdrawal:
    """The taking back of a report whose visit was refiled or deleted."""

    filing: Filing
    withdrawn_at: datetime
