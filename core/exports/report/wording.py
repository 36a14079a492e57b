"""The report's words in a site's language, for a reader who is no eye specialist."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, datetime
from zoneinfo import ZoneInfo

from core.analyses.codes import RETINOPATHY_GRADES
from core.analyses.conditions.catalogue import CONDITIONS
from core.exports.report.visit import House, LastVisit
from core.language import language, translatable
from core.pipeline.catalogue import DECLARED
from core.pipeline.triage import Level, Outcome, Triage
from core.screening.comparison.result import LesionChange
from core.screening.exams.result import ExamResult, EyeSummary
from core.values import Eye, RetinalField

TITLE = translatable("Retinal screening report")
LEVELS: dict[Level | None, str] = {
    "urgent": translatable("Urgent"),
    "refer": translatable("Refer"),
    "borderline": translatable("Borderline"),
    "ungradable": translatable("Ungradable"),
    "routine": translatable("Routine"),
    None: translatable("Not assessed"),
}
ADVICE: dict[Outcome, str] = {
    "urgent": translatable("Refer to an eye specialist without delay."),
    "refer": translatable("Refer to an eye specialist."),
    "ungradable": translatable("Disease could not be ruled out. Photograph again, or refer for an eye examination."),
    "routine": translatable("These photographs call for no referral. Continue regular screening."),
}
SUGGESTIONS: dict[Level | None, str] = {
    "urgent": translatable("The software found signs that a grader should look at without delay."),
    "refer": translatable("The software found signs that may call for a referral."),
    "borderline": translatable("The software found signs too weak to refer and too strong to clear."),
    "ungradable": translatable("The software could not rule out disease."),
    "routine": translatable("The software found nothing that calls for a referral."),
    None: translatable("The software has not triaged this visit, so disease has not been ruled out."),
}
EYES: dict[Eye, str] = {"right": translatable("Right eye"), "left": translatable("Left eye")}
BOTH_EYES = translatable("Both eyes")
VIEWS: dict[RetinalField | None, str] = {
    "macula": translatable("view of the macula"),
    "disc": translatable("view of the optic disc"),
    "temporal": translatable("view beside the macula"),
    "other": translatable("view of the outer retina"),
    None: translatable("view of an unrecognised field"),
}
CONDITION_LABELS = {each.name: each.label for each in CONDITIONS} | {"other": "Other disease"}
ANALYSIS_LABELS = {analysis.name: analysis.label.lower() for analysis in DECLARED}

_MONTHS = translatable("January February March April May June July August September October November December")
_LEFT_OUT = {
    "eye_unknown": translatable("Photographs that could not be assigned to an eye: {count}."),
    "not_fundus": translatable("Photographs that showed no retina: {count}."),
    "not_analysed": translatable("Photographs that could not be analysed: {count}."),
}


def figure(value: float) -> str:
    """Two decimals, or as many as keep a small value from reading as none."""
    return f"{value:.0f}" if value >= 100 or value == 0 else f"{value:.2f}" if value >= 0.1 else f"{value:.2g}"


class Wording:
    def __init__(self, house: House) -> None:
        spoken = language(house.language)
        self.say, self.term = spoken.say, spoken.term
        self._zone = ZoneInfo(house.time_zone) if house.time_zone else None

    @property
    def translation_notice(self) -> str:
        """What a catalogue says of itself, such as that no clinician has reviewed it."""
        return self.term("notice", "")

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(self._zone)

    def day(self, moment: date) -> str:
        local = self.local(moment) if isinstance(moment, datetime) else moment
        month = self.say(_MONTHS).split()[local.month - 1]
        return self.say("{day} {month} {year}", day=local.day, month=month, year=local.year)

    def minute(self, moment: datetime) -> str:
        return f"{self.day(moment)}, {self.local(moment):%H:%M %Z}"

    def level(self, level: Level | None) -> str:
        return self.say(LEVELS[level])

    def grade(self, grade: int) -> str:
        return self.term(f"grade.{grade}", RETINOPATHY_GRADES[grade].code.meaning)

    def condition(self, name: str) -> str:
        return self.term(f"condition.{name}", CONDITION_LABELS[name])

    def reasons(self, triage: Triage) -> Iterator[str]:
        """What holds of both eyes is said once."""
        whose = defaultdict(list)
        for reason in triage.reasons:
            whose[self.term(f"reason.{reason.code}", reason.detail)].append(reason.eye)
        for detail, eyes in whose.items():
            if known := [eye for eye in EYES if eye in eyes]:
                yield f"{self.say(BOTH_EYES if len(known) > 1 else EYES[known[0]])}: {detail}"
            if None in eyes:
                yield detail

    def missing_views(self, summary: EyeSummary) -> Iterator[str]:
        return (self.say("The {view} is missing.", view=self.say(VIEWS[each])) for each in summary.missing_fields)

    def poor_views(self, summary: EyeSummary) -> Iterator[str]:
        return (self.say("The {view} has to be retaken.", view=self.say(VIEWS[each])) for each in summary.retake_fields)

    def visit_gaps(self, result: ExamResult | None) -> Iterator[str]:
        if result is None:
            yield self.say("The analysis of this visit was canceled.")
            return
        for use, count in Counter(each.use for each in result.photographs).items():
            if use in _LEFT_OUT:
                yield self.say(_LEFT_OUT[use], count=count)

    def wrong_eye(self, eye: Eye, last: LastVisit) -> str:
        day = self.day(last.taken_at)
        if eye == "right":
            mismatch = self.say("The right eye is not the one photographed on {day}.", day=day)
        else:
            mismatch = self.say("The left eye is not the one photographed on {day}.", day=day)
        return f"{mismatch} {self.say('One of the two visits may be filed under the wrong patient.')}"

    def change(self, last: LastVisit | None) -> str:
        say = self.say
        if last is None:
            return say("No earlier visit to compare with.")
        since, comparison = self.day(last.taken_at), last.comparison
        if comparison and comparison.same_eye is False:
            return say("Not compared: the photograph of {day} shows another eye.", day=since)
        if comparison is None or not comparison.changes:
            return say("Not compared with {day}, so a change has not been ruled out.", day=since)
        moved = {kind: each for kind, each in comparison.changes.items() if each.gained_mm2 or each.lost_mm2}
        parts = [self._movement(self._lesions(kind), each) for kind, each in moved.items()]
        if steady := [kind for kind in comparison.changes if kind not in moved]:
            parts.append(say("no change in {lesions}", lesions=self._lesions(*steady)))
        sentences = [say("Since {day}: {changes}.", day=since, changes="; ".join(parts))]
        if comparison.omitted:
            sentences.append(say("Not compared: {lesions}.", lesions=self._lesions(*comparison.omitted)))
        return " ".join(sentences)

    def _lesions(self, *kinds: str) -> str:
        return ", ".join(self.term(f"lesions.{kind}", ANALYSIS_LABELS[kind]) for kind in kinds)

    def _movement(self, lesions: str, change: LesionChange) -> str:
        values = {"lesions": lesions, "first": figure(change.first_mm2), "second": figure(change.second_mm2)}
        if values["first"] == values["second"]:
            return self.say("{lesions} in other places, still {second} mm²", **values)
        if change.second_mm2 > change.first_mm2:
            return self.say("{lesions} up from {first} to {second} mm²", **values)
        return self.say("{lesions} down from {first} to {second} mm²", **values)
