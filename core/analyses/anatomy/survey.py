"""Finds the anatomy by the chosen method, and checks it against what was stated."""

from dataclasses import dataclass

import numpy as np

from core.analyses.anatomy import network, template
from core.analyses.anatomy.coverage import with_coverage
from core.analyses.anatomy.fields import plausible_fields
from core.analyses.anatomy.laser_scan import is_laser_scan
from core.analyses.anatomy.result import Anatomy, Conflict
from core.analyses.intent import Intent
from core.imaging.frame import Frame
from core.imaging.photograph import Stated
from core.values import Array, RetinalField


@dataclass(frozen=True)
class Survey:
    """The anatomy, and the disc's probability layer."""

    anatomy: Anatomy
    disc: Array

    def withheld(self) -> "Survey":
        """For a picture of several eyes, which must not be filed as any one of them."""
        nothing = Anatomy(method=self.anatomy.method, model_version=self.anatomy.model_version)
        return Survey(nothing, np.zeros_like(self.disc))


def survey(frame: Frame, intent: Intent, stated: Stated, *, method: str) -> Survey:
    anatomy, disc, place = network.find_anatomy(frame)
    if is_laser_scan(frame, anatomy.disc):
        anatomy = anatomy.model_copy(update={"wide_field": True})
    anatomy = with_coverage(anatomy, frame.fov)
    fields = plausible_fields(place).union(anatomy.adequate_as)
    if method == "symmetry":
        # The paper tells only the eye and the field; lesions still need the networks' disc and fovea.
        told = template.find_anatomy(frame)
        anatomy = anatomy.model_copy(update=told.model_dump(include={"method", "model_version", "eye", "field"}))
        fields = frozenset([told.field] if told.field else [])
    if intent.camera_inverts and anatomy.eye:
        anatomy = anatomy.model_copy(update={"eye": "left" if anatomy.eye == "right" else "right"})
    return Survey(anatomy.model_copy(update={"conflicts": _conflicts(anatomy, fields, intent, stated)}), disc)


def _conflicts(
    anatomy: Anatomy, fields: frozenset[RetinalField], intent: Intent, dicom: Stated
) -> tuple[Conflict, ...]:
    conflicts = []
    for source, eye, field in (("request", intent.eye, intent.field), ("dicom", dicom.eye, dicom.field)):
        if eye and anatomy.eye and eye != anatomy.eye:
            conflicts.append(Conflict(subject="eye", source=source, stated=eye, found=anatomy.eye))
        # "other" covers lesion-centred views, which can lie anywhere.
        if field and field != "other" and anatomy.field and field not in fields:
            conflicts.append(Conflict(subject="field", source=source, stated=field, found=anatomy.field))
    return tuple(conflicts)
