"""The report as an HL7 v2.5.1 ORU^R01 message, in UTF-8.

A reviewed report always has the same OBX segments, so a correction or a withdrawal replaces all that was filed.
"""

import base64
import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

import hl7

from core.analyses.codes import Code, own
from core.exports.report.content import GRADED, IMAGING_REPORT, OUTCOME, Report, level_code
from core.exports.report.filing import PersonName, identifier_system, report_number
from core.exports.report.visit import Filing, Withdrawal
from core.exports.report.withdrawal import notice_of, write_notice
from core.exports.report.wording import EYES, TITLE, Wording
from core.imaging.photograph import PRODUCT_NAME

Value = str | Sequence[str | Sequence[str]]
"""A field's text, or its components, each a text or its subcomponents."""

_APPLICATION = PRODUCT_NAME.upper()
_TEXT = own("REPORT_TEXT", "The report as text")
_HEDIS = own("HEDIS_RESULT", "CPT II result code")
_STATUSES = {"preliminary": "P", "final": "F", "amended": "C"}
_FLAGS = {"urgent": "AA", "refer": "A", "routine": "N"}
_SEXES = {"female": "F", "male": "M", "other": "O", "unknown": "U", None: ""}
_CONTROL_ID_CHARACTERS = 20
# They could end a segment or an MLLP frame.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def write_hl7(report: Report, pdf: bytes) -> bytes:
    visit, review, status = report.visit, report.review, _STATUSES[report.visit.status]
    request: dict[int, Value] = {16: _person(visit.referrer), 25: status}
    if review:
        request[32] = [_person(review.reviewer, review.credential)]
    message = _Message(visit.filing, report.issued_at, request, status)
    if review:
        message.observe(OUTCOME, "CWE", _coded(level_code(review.outcome)), flag=_FLAGS.get(review.outcome, ""))
        for eye in report.eyes:
            for measurement in GRADED:
                value, words = getattr(eye.grades, measurement.name), report.graded(eye, measurement).text
                answer = ["", words] if value is None else _coded(measurement.answer(value))
                message.observe(measurement.code, "CWE", answer, eye=eye.eye)
        if visit.house.hedis:
            message.observe(
                _HEDIS, "CWE", [*report.result_code, "C4"] if report.result_code else ["", "No code applies"]
            )
    return message.finish(report.as_text(), pdf)


def write_hl7_withdrawal(withdrawal: Withdrawal) -> bytes:
    """The results are marked as wrong (W), and the order as having none (X)."""
    message = _Message(withdrawal.filing, withdrawal.withdrawn_at, {25: "X"}, "W")
    headline, *rest = notice_of(withdrawal)
    message.observe(OUTCOME, "CWE", ["", headline])
    for eye in EYES:
        for measurement in GRADED:
            message.observe(measurement.code, "CWE", ["", headline], eye=eye)
    if withdrawal.filing.house.hedis:
        message.observe(_HEDIS, "CWE", ["", headline])
    return message.finish("\n".join((headline, *rest)), write_notice(withdrawal))


class _Message:
    def __init__(self, filing: Filing, issued_at: datetime, request: Mapping[int, Value], status: str) -> None:
        house, self._wording, self._status, self._results = filing.house, Wording(filing.house), status, 0
        self._message = hl7.parse("MSH|^~\\&|")
        issued, self._taken = self._time(issued_at), self._time(filing.taken_at)
        parties = {3: _APPLICATION, 4: filing.clinic, 5: house.receiving_application, 6: house.receiving_facility}
        kind: dict[int, Value] = {9: ["ORU", "R01", "ORU_R01"], 11: "P", 12: "2.5.1", 18: "UNICODE UTF-8"}
        self._fill(self._message[0], {**parties, 7: issued, **kind})
        if filing.subject.identifier:
            self._add("PID", _patient(filing))
        service = [IMAGING_REPORT.value, self._wording.say(TITLE), IMAGING_REPORT.scheme]
        order: dict[int, Value] = {1: "1", 2: filing.accession, 3: [report_number(filing), _APPLICATION], 4: service}
        self._add("OBR", {**order, 7: self._taken, 18: filing.accession, 22: issued, **request})

    def observe(self, code: Code, kind: str, value: Value, *, eye: str = "", flag: str = "") -> hl7.Segment:
        self._results += 1
        # Many receivers show OBX-3's text alone, so it names the eye too.
        name = [code.value, code.meaning + f" ({eye} eye)" * bool(eye), code.scheme]
        fields = {1: str(self._results), 2: kind, 3: name, 4: eye, 5: value, 8: flag, 11: self._status, 14: self._taken}
        return self._add("OBX", fields)

    def finish(self, text: str, pdf: bytes) -> bytes:
        self.observe(_TEXT, "FT", "").assign_field("\\.br\\".join(map(self._escaped, text.splitlines())), 5)
        # Base64 has no delimiter to escape.
        self.observe(IMAGING_REPORT, "ED", ["", "AP", "PDF", "Base64"]).assign_field(
            base64.b64encode(pdf).decode(), 5, 1, 5
        )
        # A retry then has the same control id, and any other message another.
        digest = hashlib.sha256(str(self._message).encode()).hexdigest()
        self._message[0].assign_field(digest[:_CONTROL_ID_CHARACTERS], 10)
        return str(self._message).encode()

    def _time(self, moment: datetime) -> str:
        return f"{self._wording.local(moment):%Y%m%d%H%M%S%z}"

    def _add(self, name: str, fields: Mapping[int, Value]) -> hl7.Segment:
        self._message.append(segment := self._message.create_segment([self._message.create_field([name])]))
        self._fill(segment, fields)
        return segment

    def _fill(self, segment: hl7.Segment, fields: Mapping[int, Value]) -> None:
        for number, value in fields.items():
            for place, text in _texts(value):
                if text:
                    segment.assign_field(self._escaped(text), number, 1, *place)

    def _escaped(self, text: str) -> str:
        # The library would spell other letters by their code points, which are not UTF-8.
        return re.sub("[ -~]+", lambda ascii_run: self._message.escape(ascii_run[0]), _CONTROLS.sub(" ", text))


def _texts(value: Value) -> Iterator[tuple[tuple[int, int], str]]:
    """Each with its component and subcomponent, counted from 1."""
    for component, parts in enumerate([value] if isinstance(value, str) else value, 1):
        for subcomponent, text in enumerate([parts] if isinstance(parts, str) else parts, 1):
            yield (component, subcomponent), text


def _patient(filing: Filing) -> dict[int, Value]:
    subject, name, system = filing.subject, PersonName.of(filing.subject.name), identifier_system(filing)
    universal = [system.removeprefix("urn:oid:"), "ISO"] if system.startswith("urn:oid:") else [system, "URI"]
    unspecified = [*[""] * 6, "U"]
    return {
        1: "1",
        3: [subject.identifier, "", "", [subject.issuer or filing.clinic, *universal], "MR"],
        5: _name_parts(name) if name.text else unspecified,
        7: subject.birth_date.isoformat().replace("-", "") if subject.birth_date else "",
        8: _SEXES[subject.sex],
    }


def _name_parts(name: PersonName) -> list[str]:
    return [name.family, " ".join(name.given[:1]), " ".join(name.given[1:])]


def _person(written: str, degree: str = "") -> list[str]:
    """With no id, suffix or prefix."""
    return ["", *_name_parts(PersonName.of(written)), "", "", degree]


def _coded(code: Code) -> list[str]:
    return [code.value, code.meaning, code.scheme]
