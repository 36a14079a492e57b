"""The HL7 message, as read by hl7apy, which shares no code with its writer."""

import base64
import re
from dataclasses import replace

import pytest
from hl7apy.parser import parse_message

from core.exports.report.artifacts import HL7, PDF, for_record
from core.exports.report.visit import Grades, House, Subject, Withdrawal
from testkit.made_reports import SUBJECT, both_eyes, drawn
from testkit.made_visits import TAKEN_AT, pages_of, signature

HOUSE = House(time_zone="America/Chicago", identifier_system="urn:oid:1.2.3", hedis=True, receiving_application="EHR")
_ESCAPES = {"F": "|", "S": "^", "R": "~", "T": "&", "E": "\\", ".br": "\n"}


class Oru:
    """A message that has passed hl7apy's validation against v2.5.1."""

    def __init__(self, of):
        message = parse_message(for_record(HL7, of).decode())
        assert (message.name, message.version, message.validate()) == ("ORU_R01", "2.5.1", True)
        self.msh, result = message.msh, message.oru_r01_patient_result
        self.pid, order = result.oru_r01_patient.pid, result.oru_r01_order_observation
        self.obr, self.all_obx = order.obr, [each.obx for each in order.oru_r01_observation]
        self.obx = {(each.obx_3.ce_1.value, each.obx_4.value if each.obx_4 else ""): each for each in self.all_obx}

    def value(self, code, eye=""):
        return self.obx[code, eye].obx_5.to_er7()

    @property
    def statuses(self):
        return self.obr.obr_25.value, {each.obx_11.value for each in self.all_obx}

    @property
    def text(self):
        """As it was read. Written out again by hl7apy, a line break would be escaped twice."""
        return self.obx["REPORT_TEXT", ""].obx_5[0].children[0].children[0].value.value

    @property
    def pdf(self):
        *kind, data = self.value("18748-4").split("^")
        assert kind == ["", "AP", "PDF", "Base64"]
        return base64.b64decode(data, validate=True)


def unescaped(text):
    return re.sub(r"\\([^\\]+)\\", lambda escape: _ESCAPES[escape[1]], text)


@pytest.fixture
def signed():
    review = signature("urgent", note="New vessels.", credential="MD", grades={"left": Grades(4, True)})
    return both_eyes(signature=review, subject=SUBJECT, house=HOUSE, accession="ACC-7", referrer="Two, Doctor")


def test_a_final_report_has_the_patient_the_findings_and_the_pdf(signed):
    oru = Oru(signed)
    assert oru.pid.to_er7() == "PID|1||P-1042^^^North Hospital&1.2.3&ISO^MR||Test^One^Two||19610503|F"
    assert (oru.msh.msh_5.value, oru.msh.msh_7.value, oru.msh.msh_18.value) == (
        "EHR",
        "20260306063000-0600",
        "UNICODE UTF-8",
    )
    assert (oru.obr.obr_2.value, oru.obr.obr_16.value, oru.obr.obr_32.value) == (
        "ACC-7",
        "^Two^Doctor",
        "&Grader One&&&&&MD",
    )
    assert oru.statuses == ("F", {"F"})
    assert (oru.value("OUTCOME"), oru.obx["OUTCOME", ""].obx_8.value) == ("URGENT^Urgent^99FUNDUSIGHT", "AA")
    assert oru.value("GRADED_RETINOPATHY", "left") == "LA18648-8^Proliferative retinopathy^LN"
    assert oru.value("GRADED_RETINOPATHY", "right") == "^Not graded"
    assert oru.value("HEDIS_RESULT").startswith("2026F^")
    assert re.search("Outcome: Urgent.*Left eye - Retinopathy: Proliferative.*New vessels.", oru.value("REPORT_TEXT"))
    assert oru.pdf == drawn(PDF, signed)


def test_a_correction_and_a_withdrawal_replace_every_result_of_the_same_order(signed):
    first_reading = replace(signed, signature=None, unconfirmed=signed.signature)
    corrected = replace(signed, signature=signature(review_id="review_2"), amended=True)
    sent = [Oru(each) for each in (first_reading, signed, corrected, Withdrawal(signed.filing, TAKEN_AT))]
    assert [each.statuses for each in sent] == [("P", {"P"}), ("F", {"F"}), ("C", {"C"}), ("X", {"W"})]
    assert len({(each.obr.obr_3.value, each.pid.to_er7(), *each.obx) for each in sent}) == 1
    assert len({each.msh.msh_10.value for each in sent}) == 4
    assert not [obx for each in sent[2:] for obx in each.all_obx if re.search("Proliferative|2026F\\^", obx.to_er7())]
    assert "This report is withdrawn" in pages_of(sent[3].pdf)[0]


def test_a_retry_is_the_same_message_and_a_refiled_visit_another_order(signed):
    assert for_record(HL7, signed) == for_record(HL7, signed)
    refiled = replace(signed, subject=Subject("patient_2", "P-2"))
    assert Oru(refiled).obr.obr_3.value != Oru(signed).obr.obr_3.value


def test_users_text_stays_text(signed):
    odd = "a|b~c&d\\e \\F\\ 李明 ≤ é"
    review = replace(signed.signature, note=f"{odd}^\rPID|2\x0b\x1c\r\nend")
    oru = Oru(
        replace(signed, signature=review, subject=replace(SUBJECT, identifier=f"{odd}^", name=odd), accession=odd)
    )
    assert unescaped(oru.pid.pid_3.cx_1.value) == f"{odd}^"
    assert unescaped(oru.pid.pid_5.xpn_1.value) == unescaped(oru.obr.obr_18.value) == odd
    assert f"{odd}^\nPID|2\nend" in unescaped(oru.text)
