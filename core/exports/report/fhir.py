"""The report as a FHIR R4 transaction, which files it under its patient and can be sent any number of times.

A reviewed report always has the same five Observations, so an amendment or a withdrawal overwrites all that was filed.
With the Patient and the signer that makes eight entries, the most that Medplum takes in one conditional transaction.
"""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote

from core.analyses.codes import ONE_TO_FIVE, Code, Unit, own, snomed
from core.analyses.conditions.catalogue import CONDITIONS
from core.analyses.declaration import Measurement
from core.exports.dicom.findings import TRIAGE
from core.exports.readings import Reading
from core.exports.report.content import GRADED, IMAGING_REPORT, OUTCOME, EyeReport, Report, level_code
from core.exports.report.filing import RECORD_IDS, PersonName, derived_id, identifier_system, report_number
from core.exports.report.findings import Finding
from core.exports.report.visit import Filing, Signature, Withdrawal
from core.exports.report.withdrawal import notice_of
from core.exports.report.wording import EYES, TITLE, Wording
from core.imaging.photograph import PRODUCT_NAME
from core.pipeline.triage import Level
from core.values import Eye

Json = dict[str, Any]

OWN_CODES = "urn:uuid:5d1f0b52-6c0e-4f0a-9d57-3a8e1c27b940"
RESULT_FIELDS = "urn:uuid:b7a43e19-20d8-4c6b-8f31-e95d6a0c7f12"

_SYSTEMS = {
    "SCT": "http://snomed.info/sct",
    "LN": "http://loinc.org",
    "DCM": "http://dicom.nema.org/resources/ontology/DCM",
    "UCUM": "http://unitsofmeasure.org",
    "99FUNDUSIGHT": OWN_CODES,
}
_CPT = "http://www.ama-assn.org/go/cpt"
_TERMINOLOGY = "http://terminology.hl7.org/CodeSystem"
_FUNDUS_PHOTOGRAPHY = snomed("20067007", "Ocular fundus photography")
_BODY_SITES = {
    "right": snomed("1290032005", "Structure of right eye proper"),
    "left": snomed("1290031003", "Structure of left eye proper"),
}
_CONDITIONS = {each.name: each.code for each in CONDITIONS} | {"other": own("OTHER_DISEASE", "Signs of other disease")}
_PHOTOGRAPHS = own("EYE_QUALITY", "Quality of an eye's photographs")
_CHANGE = own("CHANGE", "Change since the last visit")
_FORBIDDEN_IN_STRINGS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def write_fhir(report: Report, pdf: bytes, *, with_suspicions: bool = True) -> bytes:
    """`with_suspicions` gives a preliminary report the software's Observations, which no later report takes back."""
    visit, review = report.visit, report.review
    bundle = _Transaction(visit.filing, visit.status, report.issued_at if review else None)
    signer = review and bundle.practitioner(review)
    observations = dict(_graded(bundle, report, review, signer)) if review and signer else {}
    if with_suspicions and not visit.signature:
        observations |= _suspected(bundle, report)
    codes = [report.outcome and _level(report.outcome, report.wording)]
    if result := report.result_code:
        codes.append({"coding": [{"system": _CPT, "code": result.value}], "text": result.meaning})
    form = {
        "contentType": "application/pdf",
        "title": report.wording.say(TITLE),
        "data": base64.b64encode(pdf).decode(),
    }
    reference = visit.reference.strip() and {"type": {"text": "The clinic's reference"}, "value": visit.reference}
    content = {
        "basedOn": [visit.referrer.strip() and {"display": f"{report.wording.say('Referred by')}: {visit.referrer}"}],
        "resultsInterpreter": [signer],
        "conclusion": report.as_text(),
        "conclusionCode": codes,
        "presentedForm": [form],
    }
    return bundle.finish(observations, content, review and _record_id(review.review_id), reference)


def write_fhir_withdrawal(withdrawal: Withdrawal) -> bytes:
    # If the report never arrived, this creates the Patient, and a misfiled visit's name is not that patient's.
    bundle = _Transaction(withdrawal.filing.without_details(), "entered-in-error", withdrawal.withdrawn_at)
    observations = {"outcome": bundle.observation(_concept(OUTCOME))}
    observations |= {
        f"{eye} {each.name}": bundle.observation(_concept(each.code), eye) for eye in EYES for each in GRADED
    }
    emptied = {name: each | _absent("error") for name, each in observations.items()}
    return bundle.finish(emptied, {"conclusion": "\n".join(notice_of(withdrawal))})


class _Transaction:
    """The server gives the ids, and finds each resource again by its identifier."""

    def __init__(self, filing: Filing, status: str, issued_at: datetime | None) -> None:
        self.filing, self.wording, self.number = filing, Wording(filing.house), report_number(filing)
        self._parties: list[Json] = []
        self._common = {
            "language": filing.house.language,
            "status": status,
            "subject": self._patient() if filing.subject.identifier else None,
            "effectiveDateTime": self._instant(filing.taken_at),
            "issued": issued_at and self._instant(issued_at),
        }

    def practitioner(self, review: Signature) -> Json:
        name = {"text": review.reviewer, "suffix": [review.credential]}
        identifier = _record_id(str(derived_id("graders", self.filing.clinic, review.reviewer)))
        created = self._create({"resourceType": "Practitioner", "identifier": [identifier], "name": [name]})
        return created | {"display": review.reviewer}

    def observation(self, code: Json, eye: Eye | None = None) -> Json:
        return {
            "resourceType": "Observation",
            **self._common,
            "category": [{"coding": [{"system": f"{_TERMINOLOGY}/observation-category", "code": "imaging"}]}],
            "code": code,
            "bodySite": eye and self.body_site(eye),
        }

    def body_site(self, eye: Eye) -> Json:
        return _concept(_BODY_SITES[eye], self.wording.say(EYES[eye]))

    def finish(self, observations: Mapping[str, Json], content: Json, *identifiers: Any) -> bytes:
        results = [
            self._update(each | {"identifier": [_record_id(f"{self.number}.{name.replace(' ', '.')}")]})
            for name, each in observations.items()
        ]
        accession = self.filing.accession.strip() and {"type": _identifier_type("ACSN"), "value": self.filing.accession}
        report = {
            "resourceType": "DiagnosticReport",
            "identifier": [_record_id(self.number), _record_id(self.filing.exam_id), *identifiers, accession],
            **self._common,
            "code": {
                "coding": [_coding(IMAGING_REPORT), _coding(_FUNDUS_PHOTOGRAPHY)],
                "text": self.wording.say(TITLE),
            },
            "performer": [{"type": "Organization", "display": self.filing.sender}],
            "result": [{"reference": each["fullUrl"]} for each in results],
            **content,
        }
        entries = [self._update(report), *self._parties, *results]
        bundle = {"resourceType": "Bundle", "type": "transaction", "entry": entries}
        return json.dumps(_pruned(bundle), ensure_ascii=False, indent=1).encode()

    def _instant(self, moment: datetime) -> str:
        return self.wording.local(moment).isoformat(timespec="seconds")

    def _patient(self) -> Json:
        subject, name = self.filing.subject, PersonName.of(self.filing.subject.name)
        identifier = {"use": "usual", "system": identifier_system(self.filing), "value": subject.identifier}
        patient = {
            "resourceType": "Patient",
            "identifier": [identifier | {"assigner": {"display": subject.issuer}}, _record_id(subject.patient_id)],
            "name": [{"text": name.text, "family": name.family, "given": list(name.given)}],
            "gender": subject.sex,
            "birthDate": subject.birth_date and subject.birth_date.isoformat(),
        }
        return self._create(patient)

    def _create(self, resource: Json) -> Json:
        """Create it only if the server has none, so as not to overwrite the server's details. Returns a reference."""
        request = {"method": "POST", "url": resource["resourceType"], "ifNoneExist": _search_for(resource)}
        self._parties.append(entry := _entry(resource, request))
        return {"reference": entry["fullUrl"]}

    def _update(self, resource: Json) -> Json:
        return _entry(resource, {"method": "PUT", "url": f"{resource['resourceType']}?{_search_for(resource)}"})


def _entry(resource: Json, request: Json) -> Json:
    return {"fullUrl": derived_id(_search_for(resource)).urn, "resource": resource, "request": request}


def _search_for(resource: Json) -> str:
    """Search by its first identifier that has no bar. Medplum cuts one there, and would find another patient."""
    identifier = next(each for each in _pruned(resource["identifier"]) if "|" not in each["value"])
    system, value = (re.sub(r"([\\,$])", r"\\\1", identifier[part]) for part in ("system", "value"))
    return "identifier=" + quote(f"{system}|{value}", safe=":")


def _graded(bundle: _Transaction, report: Report, review: Signature, signer: Json) -> Iterator[tuple[str, Json]]:
    confirmed = [
        {
            "code": _concept(_CONDITIONS[name], report.wording.condition(name)),
            "valueCodeableConcept": bundle.body_site(eye.eye),
        }
        for eye in report.eyes
        for name in eye.grades.findings
    ]
    outcome = {"valueCodeableConcept": _level(review.outcome, report.wording), "component": confirmed}
    yield (
        "outcome",
        bundle.observation(_concept(OUTCOME)) | outcome | {"performer": [signer], "note": _notes(report.note)},
    )
    for eye in report.eyes:
        for measurement in GRADED:
            observation = bundle.observation(_concept(measurement.code), eye.eye) | {"performer": [signer]}
            yield f"{eye.eye} {measurement.name}", observation | _grade(report, eye, measurement)


def _grade(report: Report, eye: EyeReport, measurement: Measurement) -> Json:
    value, words = getattr(eye.grades, measurement.name), report.graded(eye, measurement).text
    if value is not None:
        return {"valueCodeableConcept": _concept(measurement.answer(value), words)}
    reason = "not-applicable" if eye.is_absent else "unknown" if eye.grades.gradable is False else "not-performed"
    return _absent(reason, words)


def _suspected(bundle: _Transaction, report: Report) -> Iterator[tuple[str, Json]]:
    def observation(code: Json, eye: Eye | None, content: Json) -> Json:
        return bundle.observation(code, eye) | {"device": {"display": PRODUCT_NAME}} | content

    def triage(level: Level | None) -> Json:
        return {"valueCodeableConcept": _level(level, report.wording)} if level else _absent("not-performed")

    yield "triage", observation(_concept(TRIAGE), None, triage(report.suggested) | {"note": _notes(*report.reasons)})
    for eye in report.eyes:
        summary = eye.summary
        score = _quantity(summary.score, ONE_TO_FIVE) if summary and summary.score else _absent("not-performed")
        of_eye = {
            "triage": (_concept(TRIAGE), triage(summary.triage.level if summary and summary.triage else None)),
            "quality": (_concept(_PHOTOGRAPHS), score | {"interpretation": [{"text": report.photographs(eye)}]}),
            **{
                each.name: (_field(each.code, each.name, each.label(report.wording)), _found(each))
                for each in eye.findings
            },
            "change": (_concept(_CHANGE), {"valueString": report.change(eye)}),
        }
        yield from (
            (f"{eye.eye} {name}", observation(code, eye.eye, content)) for name, (code, content) in of_eye.items()
        )


def _found(finding: Finding) -> Json:
    if finding.state == "not_assessed":
        return _absent("not-performed")
    components = [
        {"code": _field(each.code, f"{finding.analysis.name}.{each.measurement.name}"), **_value(each)}
        for each in finding.figures
    ]
    version = f" Model version {finding.model_version}." if finding.model_version else ""
    return {
        **_value(finding.reading),
        "method": {"text": f"Automatic: a suspicion, and not a diagnosis.{version}"},
        "derivedFrom": [finding.job_id and {"identifier": _record_id(finding.job_id)}],
        "component": components,
    }


def _coding(code: Code) -> Json:
    return {"system": _SYSTEMS[code.scheme], "code": code.value, "display": code.meaning}


def _concept(code: Code, text: str | None = None) -> Json:
    return {"coding": [_coding(code)], "text": text or code.meaning}


def _field(code: Code, name: str, text: str | None = None) -> Json:
    """Analyses share codes such as Area, so the second coding tells whose it is."""
    return {"coding": [_coding(code), {"system": RESULT_FIELDS, "code": name}], "text": text or code.meaning}


def _level(level: Level, wording: Wording) -> Json:
    return _concept(level_code(level), wording.level(level))


def _value(reading: Reading) -> Json:
    if reading.value is None:
        return _absent("unknown")
    if unit := reading.measurement.unit:
        return _quantity(reading.value, unit)
    return {"valueCodeableConcept": _concept(reading.measurement.answer(reading.value))}


def _quantity(value: float, unit: Unit) -> Json:
    named = {"unit": unit.symbol or unit.meaning, "system": _SYSTEMS[unit.scheme], "code": unit.value}
    return {"valueQuantity": {"value": value, **named}}


def _absent(reason: str, text: str = "") -> Json:
    coding = {"system": f"{_TERMINOLOGY}/data-absent-reason", "code": reason}
    return {"dataAbsentReason": {"coding": [coding], "text": text}}


def _identifier_type(code: str) -> Json:
    return {"coding": [{"system": f"{_TERMINOLOGY}/v2-0203", "code": code}]}


def _record_id(value: str) -> Json:
    return {"system": RECORD_IDS, "value": value}


def _notes(*texts: str) -> list[Json]:
    """A note is Markdown, so whatever could be taken for its syntax is escaped."""
    return [{"text": re.sub(r"([\\`*_\[\]<>&#~|])", r"\\\1", text)} for text in texts]


def _pruned(value: Any) -> Any:
    """FHIR's JSON has no null, nothing empty and no control characters. None if nothing is left."""
    if isinstance(value, dict):
        return {key: kept for key, each in value.items() if (kept := _pruned(each)) is not None} or None
    if isinstance(value, list):
        return [kept for each in value if (kept := _pruned(each)) is not None] or None
    if isinstance(value, str):
        text = _FORBIDDEN_IN_STRINGS.sub(" ", value)
        return text if text.strip() else None
    return value
