"""Everything that a language's catalogue has to translate."""

import ast
from pathlib import Path

from core.analyses.codes import RETINOPATHY_GRADES
from core.analyses.obstacles import TO_EVERY_ANALYSIS, TO_SCREENING
from core.analyses.quality.reasons import ADVICE
from core.exports.report.findings import findings_of
from core.exports.report.visit import House
from core.exports.report.wording import ANALYSIS_LABELS, CONDITION_LABELS, Wording
from core.pipeline.triage_rule import SIGN_REASONS
from core.screening.comparison.result import LESION_KINDS
from testkit.made_visits import visit

_ROOT = Path(__file__).parents[1]


def sentences():
    return list(dict.fromkeys(texts[0] for texts in _literal_arguments("core/exports/report", "say", "translatable")))


def terms():
    """Each code, with its English."""
    reasons = {each.code: each.detail for each in (*SIGN_REASONS, *TO_EVERY_ANALYSIS, *TO_SCREENING)}
    for folder in ("core/pipeline", "core/screening/exams", "clinical"):
        reasons |= {
            code: "".join(rest[:1]) or code for code, *rest in _literal_arguments(folder, "doubt", "TriageReason")
        }
    findings = [
        each
        for each in findings_of(visit().result.eyes.left, {})
        if (each.is_listed or each.reading.measurement.headline) and each.name.split(".")[1] not in CONDITION_LABELS
    ]
    by_kind = {
        "advice": ADVICE | {each.code: each.advice for each in TO_SCREENING},
        "reason": reasons,
        "condition": CONDITION_LABELS,
        "grade": {each.value: each.code.meaning for each in RETINOPATHY_GRADES},
        "lesions": {kind: ANALYSIS_LABELS[kind] for kind in LESION_KINDS},
        "finding": {each.name: each.label(Wording(House())) for each in findings},
    }
    return {f"{kind}.{code}": english for kind, each in by_kind.items() for code, english in each.items()}


def _literal_arguments(folder, *functions):
    """Of each call whose first argument is a plain string, the arguments that are."""
    for path in sorted((_ROOT / folder).rglob("*.py")):
        calls = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call)]
        for call in sorted(calls, key=lambda each: (each.lineno, each.col_offset)):
            given = [*call.args, *(each.value for each in call.keywords)]
            if ast.unparse(call.func).rpartition(".")[2] in functions and given and isinstance(given[0], ast.Constant):
                yield [each.value for each in given if isinstance(each, ast.Constant)]
