"""`fundusight agreement`: how well triage agrees with a clinic's own graders."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated

import typer

from core.pipeline.triage import LEVELS, OUTCOMES, Triage
from core.screening.calibration.cases import Case, weighted
from core.screening.calibration.figures import Figures, in_words, share
from service.commands.opening import opened_store
from store.signed_triages import TriageAndOutcome, triages_and_outcomes
from store.sites import settings_in_force


def agreement(clinic: str, site: Annotated[str | None, typer.Option(help="Count this site alone.")] = None) -> None:
    """Print the triage of the clinic's signed exams against the graders' outcomes, with 95% intervals."""
    with opened_store() as store, store.read() as connection:
        settings_in_force(connection, clinic, site)
        visits = triages_and_outcomes(connection, clinic, site)
    counts = Counter((each.triage and each.triage["level"], each.outcome) for each in visits if each.outcome)
    print(f"{counts.total()} exams have a current review. Rows are the triage, and columns the grader's outcome.\n")
    print(" " * 10, *(f"{outcome:>10}" for outcome in OUTCOMES))
    for level in (*LEVELS, None):
        print(f"{level or 'none':<10}", *(f"{counts[level, outcome]:>10}" for outcome in OUTCOMES))

    cases = cases_of(visits)
    signed = [case for case in cases if case.outcome]
    _show("Of the exams that had a triage, with 95% Wilson intervals:", _of_the_signed(signed))
    standing_for_all, unaccounted = weighted(cases)
    title = (
        f"As `fundusight validate` counts, weighted to allow for the {len(cases) - len(signed)} that are not signed:"
    )
    _show(title, Figures.of(standing_for_all).in_words())
    for level, unread in Counter(case.level for case in unaccounted).items():
        print(f"These leave out {unread} triaged {level}, since none like them is signed.")


def cases_of(visits: Iterable[TriageAndOutcome]) -> list[Case]:
    return [Case.of(Triage.model_validate(triage), outcome) for triage, outcome in visits if triage]


def _of_the_signed(cases: list[Case]) -> dict[str, str]:
    diseased = [case for case in cases if case.is_diseased]
    urgent, healthy = ([case for case in cases if case.outcome == outcome] for outcome in ("urgent", "routine"))
    shares = {
        "Triage equal to the outcome": share(cases, lambda case: case.level == case.outcome),
        "Sensitivity: urgent or refer, and triaged as either": share(
            diseased, lambda c: c.level in ("urgent", "refer")
        ),
        "Missed: urgent or refer, but triaged routine": share(diseased, lambda case: case.is_missed),
        "Urgent, and triaged urgent": share(urgent, lambda case: case.level == "urgent"),
        "Specificity: routine, and triaged routine": share(healthy, lambda case: case.level == "routine"),
    }
    return {label: in_words(each) for label, each in shares.items()}


def _show(title: str, figures: dict[str, str]) -> None:
    print(f"\n{title}\n")
    for label, figure in figures.items():
        print(f"{label:<52}", figure)
