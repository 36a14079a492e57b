"""The report's files. Their writers take a while to load, so each is imported when it is first needed."""

from core.exports.report.content import report_of
from core.exports.report.visit import Visit, Withdrawal
from core.imaging.encoding import Artifact

PDF, FHIR, HL7 = REPORT_ARTIFACTS = ("report.pdf", "report.fhir.json", "report.hl7")
LETTER = "letter.pdf"
"""Only a signed visit has one."""

_MEDIA_TYPES = {
    PDF: "application/pdf",
    LETTER: "application/pdf",
    FHIR: "application/fhir+json",
    HL7: "x-application/hl7-v2+er7",
}


def draw_report(name: str, visit: Visit) -> Artifact:
    return Artifact.whole(_MEDIA_TYPES[name], _write(name, visit, with_suspicions=True))


def for_record(name: str, report: Visit | Withdrawal) -> bytes:
    """What a delivery sends. It omits the software's Observations, which a later delivery could not take back."""
    from core.exports.report import fhir, oru, withdrawal

    if isinstance(report, Visit):
        return _write(name, report, with_suspicions=False)
    return {PDF: withdrawal.write_notice, FHIR: fhir.write_fhir_withdrawal, HL7: oru.write_hl7_withdrawal}[name](report)


def _write(name: str, visit: Visit, *, with_suspicions: bool) -> bytes:
    from core.exports.report import fhir, letter, oru, pdf

    report = report_of(visit)
    if name == LETTER:
        return letter.write_letter(report)
    page = pdf.write_pdf(report)
    if name == FHIR:
        return fhir.write_fhir(report, page, with_suspicions=with_suspicions)
    return oru.write_hl7(report, page) if name == HL7 else page
