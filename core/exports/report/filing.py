"""The names and numbers under which another system files a report."""

import uuid
from dataclasses import dataclass

from core.exports.report.visit import Filing

# The product has no domain under which to name its own terms, so this is a UUID. Receivers match on it.
RECORD_IDS = "urn:uuid:0c9e6d84-71b5-4a23-b6fa-48d2f3519ce7"


def derived_id(*names: str) -> uuid.UUID:
    return uuid.uuid5(uuid.UUID(RECORD_IDS), repr(names))


def report_number(filing: Filing) -> str:
    """An amendment keeps it. A visit that is refiled gets another, so that no report moves between patients."""
    # HL7 allows an order's number 22 characters.
    return derived_id(filing.exam_id, filing.subject.patient_id).hex[:20]


def identifier_system(filing: Filing) -> str:
    return filing.house.identifier_system or derived_id("patients", filing.clinic, filing.subject.issuer).urn


@dataclass(frozen=True, repr=False)
class PersonName:
    family: str
    given: tuple[str, ...]

    @classmethod
    def of(cls, written: str) -> "PersonName":
        """Without a comma or a caret it is all family name, since no guess suits every culture.

        >>> PersonName.of("García López^Ana^María^Dra.").text, PersonName.of("Ana García López").given
        ('García López, Ana María', ())
        """
        # In DICOM, what follows the middle name is a title.
        family, *given = written.split("^")[:3] if "^" in written else written.split(",")
        return cls(family.strip(), tuple(" ".join(given).split()))

    @property
    def text(self) -> str:
        return ", ".join(filter(None, (self.family, " ".join(self.given))))
