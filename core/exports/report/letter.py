"""The patient's letter, in everyday words. It leaves out the grader's note, which is written for a doctor."""

from collections import defaultdict
from collections.abc import Iterator

from core.exports.report.content import EyeReport, Part, Report
from core.exports.report.pdf import tone_of
from core.exports.report.stationery import patient_fields, print_page
from core.exports.report.wording import BOTH_EYES
from core.language import translatable
from core.pipeline.triage import Outcome

_RESULTS: dict[Outcome, str] = {
    "urgent": translatable("Your eyes need urgent attention"),
    "refer": translatable("You need to see an eye specialist"),
    "ungradable": translatable("We could not check your eyes fully"),
    "routine": translatable("You do not need to see an eye specialist now"),
}
_ACTIONS: dict[Outcome, str] = {
    "urgent": translatable("Contact us today, so that an eye specialist can see you."),
    "refer": translatable("If you have no appointment yet, contact us to arrange one."),
    "ungradable": translatable("Contact us to arrange new photographs or an eye examination."),
    "routine": translatable("Keep coming to your regular eye screening."),
}
_WHY: dict[Outcome, str] = {
    "urgent": translatable("We saw changes that can harm your sight. Do not wait, even if you see well."),
    "refer": translatable("We saw changes that need a closer look. Please go even if you see well."),
    "ungradable": translatable(
        "The photographs did not show enough. This does not tell us that your eyes are healthy."
    ),
    "routine": translatable("Eye disease can start without your noticing, and screening finds it early."),
}
_GRADES = (
    translatable("no damage from diabetes"),
    translatable("slight damage to the blood vessels, of the kind that diabetes causes"),
    translatable("some damage to the blood vessels, of the kind that diabetes causes"),
    translatable("serious damage to the blood vessels, of the kind that diabetes causes"),
    translatable("new, weak blood vessels that can bleed"),
)
EVERYDAY_WORDS = {
    "glaucoma": translatable("changes in the nerve of the eye that may be glaucoma"),
    "macular_degeneration": translatable("wear in the part of the eye that you read with"),
    "cataract": translatable("clouding of the lens (cataract)"),
    "myopia": translatable("changes from strong short-sightedness"),
    "detachment": translatable("signs that the lining at the back of the eye has come loose"),
    "artery_occlusion": translatable("signs of a blocked artery"),
    "central_vein_occlusion": translatable("signs that the eye's main vein is blocked"),
    "branch_vein_occlusion": translatable("signs that a small vein is blocked"),
    "swollen_disc": translatable("swelling of the nerve of the eye"),
    "tumour": translatable("a patch or growth that needs checking"),
    "preretinal_haemorrhage": translatable("bleeding inside the eye"),
    "macular_lesion": translatable("a change in the part of the eye that you read with"),
    "optic_atrophy": translatable("signs of damage to the nerve of the eye"),
    "dystrophy": translatable("signs of a condition that can run in families"),
    "inflammation": translatable("inflammation, or scars that it has left"),
    "laser_scars": translatable("marks from earlier laser treatment"),
    "other": translatable("another change, which your doctor can explain"),
}
_SYMPTOMS = (
    translatable("Your sight gets worse suddenly."),
    translatable("You see flashes, many new floating spots, or a shadow like a curtain."),
    translatable("An eye is painful and red."),
)


def write_letter(report: Report) -> bytes:
    """Only a signed report has one."""
    visit, wording, say = report.visit, report.wording, report.wording.say
    if visit.signature is None:
        raise ValueError("A letter needs a signed report.")
    outcome = visit.signature.outcome
    taken = wording.day(visit.taken_at)
    opening = [
        say("We photographed the back of your eyes on {day}.", day=taken)
        if visit.time_is_stated
        else say("We received photographs of the back of your eyes on {day}.", day=taken),
        *[say("This letter replaces any earlier letter about that visit.")] * visit.amended,
    ]
    doubt = say("We need to check that these photographs are yours. Please contact us.")
    parts = [
        Part(say("What we saw"), points=list(_seen(report))),
        Part(say("Get emergency help at once if any of this happens"), points=[say(each) for each in _SYMPTOMS]),
    ]
    words = {
        "title": say("Your eye screening result"),
        "who": patient_fields(visit.filing),
        "opening": [" ".join(opening)],
        "tone": tone_of(report),
        "headline": say(_RESULTS[outcome]),
        "advice": " ".join((say(_ACTIONS[outcome]), *_when(report))),
        "remarks": [say(_WHY[outcome]), *[doubt] * bool(report.warnings), *_whom_to_ring(report)],
        "parts": [vars(each) for each in parts if each.points],
        "signer": report.signer,
        "small_print": [say("Screening does not find every eye problem, and does not replace your usual eye test.")],
    }
    return print_page(
        "letter.typ",
        words,
        filing=visit.filing,
        letterhead=visit.letterhead,
        dated=report.issued_at,
        footer=[visit.exam_id],
        pictures={},
    )


def _when(report: Report) -> Iterator[str]:
    if (due_on := report.visit.moved_to or report.visit.due_on) is None:
        return
    say, day = report.wording.say, report.wording.day(due_on)
    if report.outcome == "routine":
        yield say("Your next screening is due by {day}.", day=day)
    else:
        yield say("You should be seen by {day}.", day=day)


def _whom_to_ring(report: Report) -> Iterator[str]:
    say, telephone = report.wording.say, report.visit.letterhead.telephone
    if telephone and report.outcome == "routine":
        yield say("If you have questions, call us on {number}.", number=telephone)
    elif telephone:
        yield say("Call us on {number}.", number=telephone)
    if report.outcome == "urgent":
        yield say("If you cannot reach us today, go to an emergency department and take this letter.")


def _seen(report: Report) -> Iterator[str]:
    """What holds of both eyes is said once."""
    labels = defaultdict(list)
    for eye in report.eyes:
        for words in _in_eye(eye):
            labels[report.wording.say(words)].append(eye.label)
    whose = defaultdict(list)
    for words, eyes in labels.items():
        whose[report.wording.say(BOTH_EYES) if len(eyes) > 1 else eyes[0]].append(words)
    return (f"{label}: {'; '.join(words)}." for label, words in whose.items())


def _in_eye(eye: EyeReport) -> Iterator[str]:
    grades = eye.grades
    if eye.shot is None and not eye.is_absent:
        yield translatable("we have no photograph")
    elif grades.gradable is False:
        yield translatable("the photographs were not clear enough")
    if grades.retinopathy_grade or (grades.retinopathy_grade == 0 and not grades.maculopathy):
        yield _GRADES[grades.retinopathy_grade]
    if grades.maculopathy:
        yield translatable("signs of leaking in the part of the eye that you read with")
    yield from (EVERYDAY_WORDS[name] for name in dict.fromkeys(grades.findings))
