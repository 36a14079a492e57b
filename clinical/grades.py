"""A grader's findings in each eye, and the mildest outcome that they allow."""

from collections.abc import Iterator, Sequence
from typing import Annotated, get_args

from pydantic import AfterValidator, ConfigDict, Field

from core.analyses.conditions.catalogue import CONDITIONS
from core.values import Eye, Frozen, one_of
from store.reviews import Outcome


class GradedFinding(Frozen):
    name: str
    label: str
    outcome: Outcome


class Grading(Frozen):
    """The mildest outcome that each grade allows. `routine` also needs each eye to be photographed or absent."""

    outcomes: tuple[Outcome, ...] = Field(description="The worst first.")
    retinopathy: tuple[Outcome, ...] = Field(description="For the grades 0 to 4.")
    maculopathy: Outcome
    ungradable: Outcome = Field(description="For an eye that is not `gradable`.")
    findings: tuple[GradedFinding, ...]


GRADING = Grading(
    outcomes=get_args(Outcome),
    retinopathy=("routine", "routine", "refer", "urgent", "urgent"),
    maculopathy="refer",
    ungradable="ungradable",
    findings=(
        *(GradedFinding(name=each.name, label=each.label, outcome=each.level) for each in CONDITIONS),
        GradedFinding(name="other", label="Other disease", outcome="refer"),
    ),
)
OUTCOME_OF_FINDING = {each.name: each.outcome for each in GRADING.findings}


class EyeGrade(Frozen):
    """A null value was not graded."""

    model_config = ConfigDict(extra="forbid")

    retinopathy_grade: int | None = Field(
        default=None, ge=0, le=4, strict=True, description="0 none to 4 proliferative."
    )
    maculopathy: bool | None = None
    gradable: bool | None = Field(default=None, description="False if the photographs are too poor to grade.")
    findings: Annotated[
        tuple[Annotated[str, one_of(tuple(OUTCOME_OF_FINDING))], ...],
        Field(max_length=len(OUTCOME_OF_FINDING), description="Other disease that the grader confirms."),
        AfterValidator(lambda names: tuple(dict.fromkeys(names))),
    ] = ()

    @property
    def says_what_was_seen(self) -> bool:
        return self.retinopathy_grade is not None or bool(self.maculopathy or self.findings)

    def outcomes(self) -> Iterator[Outcome]:
        """The mildest that each of its grades allows."""
        if self.retinopathy_grade is not None:
            yield GRADING.retinopathy[self.retinopathy_grade]
        if self.maculopathy:
            yield GRADING.maculopathy
        if self.gradable is False:
            yield GRADING.ungradable
        yield from (OUTCOME_OF_FINDING[name] for name in self.findings)


class EyeGrades(Frozen):
    model_config = ConfigDict(extra="forbid")

    left: EyeGrade | None = None
    right: EyeGrade | None = None

    @property
    def by_eye(self) -> dict[Eye, EyeGrade]:
        return {"right": self.right or EyeGrade(), "left": self.left or EyeGrade()}

    @property
    def mildest_outcome(self) -> Outcome:
        allowed = (outcome for eye in self.by_eye.values() for outcome in eye.outcomes())
        return min(allowed, key=GRADING.outcomes.index, default="routine")


def gravest_grade(grades: Sequence[EyeGrade]) -> EyeGrade:
    """Combine several readers' grades of one eye, taking the worst of each."""
    return EyeGrade(
        retinopathy_grade=max(
            (each.retinopathy_grade for each in grades if each.retinopathy_grade is not None), default=None
        ),
        maculopathy=max((each.maculopathy for each in grades if each.maculopathy is not None), default=None),
        gradable=min((each.gradable for each in grades if each.gradable is not None), default=None),
        findings=tuple(dict.fromkeys(name for each in grades for name in each.findings)),
    )
