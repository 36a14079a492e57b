"""The CPT II code by which the HEDIS measure "Eye Exam for Patients with Diabetes" learns a result."""

from collections.abc import Sequence
from typing import NamedTuple

from core.exports.report.visit import Grades


class ResultCode(NamedTuple):
    value: str
    meaning: str


# These two are for eye imaging. The others of the measure are for a dilated examination or seven stereo fields.
WITH_RETINOPATHY = ResultCode("2026F", "Eye imaging, with evidence of retinopathy")
WITHOUT_RETINOPATHY = ResultCode("2033F", "Eye imaging, without evidence of retinopathy")


def result_code(eyes: Sequence[Grades]) -> ResultCode | None:
    """From the signed grades of each eye that the patient has. None if they neither find it nor rule it out."""
    if any(each.retinopathy_grade or each.maculopathy for each in eyes):
        return WITH_RETINOPATHY
    return WITHOUT_RETINOPATHY if eyes and all(map(_rules_out, eyes)) else None


def _rules_out(grades: Grades) -> bool:
    # Laser scars may be those of treated retinopathy.
    return grades.retinopathy_grade == 0 and grades.gradable is not False and "laser_scars" not in grades.findings
