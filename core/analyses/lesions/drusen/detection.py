"""From a photograph to its `drusen` section and layer."""

import numpy as np

from core.analyses.evidence import lesion_maps
from core.analyses.evidence.gathering import judge
from core.analyses.lesions import geometry
from core.analyses.lesions.drusen import enhancement
from core.analyses.lesions.drusen.enhancement import GREEN, Colours
from core.analyses.lesions.drusen.network import read_signs
from core.analyses.lesions.drusen.outlines import outline, without_specks_or
from core.analyses.lesions.drusen.result import ContrastToNoise, Drusen, MacularDrusen
from core.analyses.lesions.marks import Marks
from core.analyses.scene import Scene
from core.analyses.vessels import tree
from core.imaging.frame import Frame
from core.imaging.resampling import resize
from core.imaging.stored import store_layer
from core.networks import weights_version
from core.values import Array

_SPOT_LOGIT = -1.0
_MACULA_DD = 2
_SIZE_LIMITS_UM = (63, 125)
_MAX_LISTED = 200


def find_drusen(scene: Scene, *, exudates: Array) -> tuple[Drusen, dict[str, bytes]]:
    """The section and its "drusen" layer. Nothing in the boolean layer of reported `exudates` is listed as a druse."""
    signs = read_signs(scene.frame)
    judgement = judge(scene, "drusen", drusen_signs=signs.logit)
    candidates, contrast = np.zeros_like(exudates), None
    if judgement.suspected:
        retina = enhancement.searched_retina(scene.frame, scene.disc)
        spots = retina & (resize(signs.spots, scene.frame.side, scene.frame.side) > _SPOT_LOGIT)
        if spots.any():
            flat = enhancement.flatten(scene.frame)
            enhanced = enhancement.project(flat, Colours.of(flat, spots, retina).discriminant(), retina)
            outlined = outline(enhanced, spots) & retina & ~tree.vessel_mask(scene)
            candidates = without_specks_or(exudates, outlined)
            contrast = _contrast(scene.frame, flat, candidates, retina)

    marks = Marks.of(candidates, scene.frame.fov)
    lesions = geometry.list_lesions(marks, scene)
    # Signs that lie on exudates could be either, so they cannot make the answer true alone.
    shown = lesions and judge(scene, "drusen", drusen_signs=signs.ignoring(exudates).logit).suspected
    present = None if judgement.present and not shown else judgement.present
    section = Drusen(
        method="network",
        model_version=weights_version("drusen.onnx", tree.WEIGHTS_FILE, lesion_maps.WEIGHTS_FILE),
        present=present,
        probability=judgement.probability,
        count=len(lesions),
        area_mm2=geometry.area_mm2(len(marks), scene),
        contrast_to_noise=contrast,
        macula=summarise_macula(marks, lesions, scene, rules_out=present is not None and scene.rules_out),
        lesions=lesions[:_MAX_LISTED],
        scale=scene.scale,
    )
    return section, store_layer("drusen", candidates)


def summarise_macula(
    marks: Marks, lesions: tuple[geometry.Lesion, ...], scene: Scene, *, rules_out: bool
) -> MacularDrusen | None:
    if not (fovea := scene.anatomy.fovea):
        return None
    seen = geometry.sees_around_fovea(scene, _MACULA_DD)
    diameters = [
        lesion.diameter_um
        for lesion in lesions
        if lesion.fovea_distance_dd is not None and lesion.fovea_distance_dd <= _MACULA_DD
    ]
    if not diameters and not (seen and rules_out):
        return None
    small, intermediate, large = np.bincount(np.digitize(diameters, _SIZE_LIMITS_UM), minlength=3).tolist()
    inside = marks.distances_px(fovea) <= _MACULA_DD * scene.scale.disc_diameter_px
    area = geometry.area_mm2(int(inside.sum()), scene)
    return MacularDrusen(
        seen=seen, count=len(diameters), area_mm2=area, small=small, intermediate=intermediate, large=large
    )


def _contrast(frame: Frame, flat: Array, candidates: Array, retina: Array) -> ContrastToNoise | None:
    if not candidates.any():
        return None
    plain, flattened = Colours.of(frame.rgb, candidates, retina), Colours.of(flat, candidates, retina)
    return ContrastToNoise(
        before=round(plain.contrast_to_noise(GREEN), 2),
        principal_component=round(plain.contrast_to_noise(plain.principal_component()), 2),
        after=round(flattened.contrast_to_noise(flattened.discriminant()), 2),
    )
