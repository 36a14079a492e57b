"""The verdict: what the picture is, its score, whether to keep it, and what to do otherwise."""

import math

from core.analyses.anatomy.result import Anatomy
from core.analyses.intent import Intent
from core.analyses.quality import network, unusual_pictures
from core.analyses.quality.network import Reading
from core.analyses.quality.reasons import DISC_AT_RIM, reason
from core.analyses.quality.recognition import Recognised
from core.analyses.quality.result import Quadrants, Quality
from core.imaging.frame import Frame
from core.networks import weights_version

RETAKE_BELOW = 2.5
_GOOD_FROM = 3.5
_FAULT_PRESENT = 0.5
# About two disc diameters from the rim of a 45 degree field, the nearest that graders allow.
_OFF_CENTRE_RADII = 0.5


def grade(picture: Recognised, frame: Frame, anatomy: Anatomy, intent: Intent, *, method: str) -> Quality:
    """The network gives the faults and the quadrants under either method; the method gives the score."""
    kind, reading = picture.kind, picture.reading
    version = weights_version(*network.WEIGHTS_FILES, unusual_pictures.WEIGHTS_FILE)
    quadrants = None
    if kind != "fundus":
        wanted = kind == "external" and intent.field == "external"
        score, keep = 1.0, wanted
        codes = ["external_view" if wanted else "external_eye" if kind == "external" else "not_fundus"]
    elif picture.unsuitable:
        score, keep, codes = 1.0, False, [picture.unsuitable]
    else:
        if method == "symmetry":
            # Its libraries are slow to import, and most processes never need them.
            from core.analyses.quality import symmetry

            score, version = _on_scale(symmetry.score(frame)), symmetry.VERSION
        else:
            score = _on_scale(reading.score)
        quadrants = Quadrants(**dict(zip(Quadrants.model_fields, map(_on_scale, reading.quadrants), strict=True)))
        mistakes = _mistakes(anatomy, intent)
        keep = score >= RETAKE_BELOW and not mistakes
        # The network never saw an angiogram, so its guess is worth giving only when one has to be retaken.
        faults = _faults(reading, guess=score < (RETAKE_BELOW if picture.light == "angiography" else _GOOD_FROM))
        framing = ["off_centre"] if "wrong_field" not in mistakes and _off_centre(frame, anatomy, intent) else []
        # The network knows only flash photographs, so its advice would mislead.
        codes = [*mistakes, "wide_field"] if anatomy.wide_field else mistakes + faults + framing
    quality = Quality(
        method=method,
        model_version=version,
        score=score,
        grade=math.floor(score + 0.5),
        verdict="accept" if keep else "retake",
        reasons=tuple(map(reason, codes)),
        quadrants=quadrants,
    )
    is_screened = kind == "fundus" and picture.light == "colour" and not anatomy.wide_field
    if keep and is_screened and (cause := _keeps_from_triage(quality, frame, anatomy, intent, reading)):
        return quality.retaken_for(reason(cause))
    return quality


def _keeps_from_triage(
    quality: Quality, frame: Frame, anatomy: Anatomy, intent: Intent, reading: Reading
) -> str | None:
    """A fault that leaves the picture gradable as a whole, but would keep its eye from being cleared."""
    if not quality.rules_out:
        hides_macula = any(each.code == "macula_unreadable" for each in quality.reasons)
        return "macula_unreadable" if hides_macula else _faults(reading, guess=True)[0]
    field, shows = intent.field or anatomy.field, anatomy.shows or ()
    if field == "macula" and "disc" not in shows and not _is_narrow(frame, anatomy):
        return DISC_AT_RIM
    return "off_centre" if anatomy.field == "other" and not intent.field and len(shows) < 2 else None


def _is_narrow(frame: Frame, anatomy: Anatomy) -> bool:
    """A view that is centred on the fovea and has no disc at all comes from a camera that cannot show both."""
    fov, fovea = frame.fov, anatomy.fovea
    if anatomy.disc or not fovea:
        return not anatomy.disc
    return math.hypot(fovea.x - fov.x, fovea.y - fov.y) < _OFF_CENTRE_RADII / 2 * fov.radius_px


def _on_scale(score: float) -> float:
    return round(min(5.0, max(1.0, score)), 1)


def _mistakes(anatomy: Anatomy, intent: Intent) -> list[str]:
    """Where the photograph is clearly not the one that was meant."""
    subjects = intent.contradicted(anatomy)
    if intent.field == "external":
        subjects.add("field")
    return [f"wrong_{subject}" for subject in sorted(subjects)]


def _faults(reading: Reading, *, guess: bool) -> list[str]:
    """The worst first. With `guess`, the likeliest is given even if none is plain."""
    ranked = sorted(reading.faults, key=reading.faults.__getitem__, reverse=True)
    present = sum(severity >= _FAULT_PRESENT for severity in reading.faults.values())
    return list(ranked[: max(present, guess)])


def _off_centre(frame: Frame, anatomy: Anatomy, intent: Intent) -> bool:
    intended = intent.field or anatomy.field
    if intended == "other":
        return intent.field is None
    target = anatomy.disc if intended == "disc" else anatomy.fovea if intended == "macula" else None
    fov = frame.fov
    return target is not None and math.hypot(target.x - fov.x, target.y - fov.y) > _OFF_CENTRE_RADII * fov.radius_px
