"""From a validation or from signed reviews to a new limit, and what it would change."""

from pathlib import Path

import sqlalchemy as sa
from pydantic import ValidationError

from core.errors import AnalysisError
from core.pipeline.triage_rule import routine_below
from core.screening.calibration.cases import Case, weighted
from core.screening.calibration.figures import Figures
from core.screening.calibration.limit import CONFIDENCE, fit_limit
from core.screening.calibration.validation import VALIDATION_FILE, Validation, models_version
from service.commands.agreement import cases_of
from store.clinics import TriageCalibration
from store.errors import RefusedError
from store.signed_triages import triages_and_outcomes
from store.tables import now


def validated_cases(path: Path) -> list[Case]:
    path = path / VALIDATION_FILE if path.is_dir() else path
    try:
        validation = Validation.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        raise RefusedError("not_found", f"There is no {path}. Run `fundusight validate` to its end.") from None
    except ValidationError:
        raise RefusedError("invalid_request", f"{path} is not what `fundusight validate` writes.") from None
    if validation.models_version != models_version():
        raise RefusedError("conflict", "The validation was made with other models. Run `fundusight validate` again.")
    return list(validation.cases)


def reviewed_cases(connection: sa.Connection, clinic: str, site: str | None) -> list[Case]:
    """Visits that an earlier release triaged have no score, and say nothing about a limit."""
    cases = cases_of(triages_and_outcomes(connection, clinic, site))
    signed, unaccounted = weighted(case for case in cases if case.score is not None)
    if unread := next((case for case in unaccounted if case.movable and signed), None):
        raise RefusedError(
            "conflict",
            f"Too few `{unread.level}` visits are signed to tell what they hide: none with a score near "
            f"{unread.score}. Sign a random sample of them, or use --from.",
        )
    return signed


def propose(cases: list[Case], present: TriageCalibration | None, bound: float | None) -> TriageCalibration:
    """Prints what it would change."""
    shipped = routine_below(None)
    try:
        fit = fit_limit(cases, shipped=shipped, bound=bound)
    except AnalysisError as error:
        raise RefusedError("conflict", error.message) from None
    limit = present.routine_below if present else shipped
    before, after = ([case.under(each) for case in cases] for each in (limit, fit.routine_below))
    moved = [new.level for old, new in zip(before, after, strict=True) if old.level != new.level]
    change = f"stay at {limit:g}" if fit.routine_below == limit else f"go from {limit:g} to {fit.routine_below:g}"
    print(f"The limit for routine would {change}.")
    if fit.held_by_urgent:
        print("A higher one would clear a visit whose outcome is urgent. Check that visit's outcome and photographs.")
    cleared, held = moved.count("routine"), moved.count("borderline")
    print(f"Of {len(cases)} visits, {cleared} would become routine and {held} borderline.")
    if any(case.weight != 1 for case in cases):
        print("The percentages allow for the visits that are not signed.")
    for title, triaged in (("Now", before), ("With the new limit", after)):
        print(f"\n{title}:")
        for label, figure in Figures.of(triaged).in_words().items():
            print(f"  {label:<50}{figure}")
    print(
        f"\nBound on misses: with {CONFIDENCE:.0%} confidence, at most {fit.bound:.1%} of diseased visits like these "
        "are triaged routine.\nThe limits for referral, severe disease and emergencies do not move."
    )
    return TriageCalibration(name=f"{now():%Y-%m-%d}-below-{fit.routine_below:g}", routine_below=fit.routine_below)
