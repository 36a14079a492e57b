"""From a photograph to its `drusen` section and layer."""

import numpy as np

from core.imaging.frame import Frame
from core.imaging.resampling import resize
from core.lesions import geometry
from core.lesions.drusen import enhancement
from core.lesions.drusen.enhancement import GREEN, Colours
from core.lesions.drusen.network import read_signs
from core.lesions.drusen.outlines import outline, without_specks_or
from core.lesions.drusen.result import ContrastToNoise, Drusen, MacularDrusen
from core.networks import weights_version
from core.scene import Scene
from core.stored import store_layer
from core.values import Array

# Chosen on held-out training patients; see docs/models/drusen.md.
_ABSENT_BELOW = 0.35
_PRESENT_FROM = 0.65
_SPOT_LOGIT = -1.0
_MACULA_DD = 2
_SIZE_LIMITS_UM = (63, 125)
_MAX_LISTED = 200


def find_drusen(scene: Scene, *, exudates: Array) -> tuple[Drusen, dict[str, bytes]]:
    """The section and its "drusen" layer. Nothing in the boolean layer of reported `exudates` counts as a druse."""
    signs = read_signs(scene.frame).ignoring(exudates)
    probability = round(signs.probability, 4)
    candidates, contrast = np.zeros_like(exudates), None
    if probability >= _ABSENT_BELOW:
        retina = enhancement.searched_retina(scene.frame, scene.disc)
        spots = retina & (resize(signs.spots, scene.frame.side, scene.frame.side) > _SPOT_LOGIT)
        if spots.any():
            flat = enhancement.flatten(scene.frame)
            enhanced = enhancement.project(flat, Colours.of(flat, spots, retina).discriminant(), retina)
            outlined = outline(enhanced, spots) & retina & ~scene.vessels
            candidates = without_specks_or(exudates, outlined)
            contrast = _contrast(scene.frame, flat, candidates, retina)

    lesions = geometry.list_lesions(candidates, scene) if candidates.any() else ()
    present = geometry.presence(scene, probability, absent_below=_ABSENT_BELOW, present_from=_PRESENT_FROM)
    if present and not lesions:
        present = None
    section = Drusen(
        method="network",
        model_version=weights_version("drusen.onnx"),
        present=present,
        probability=probability,
        count=len(lesions),
        area_mm2=geometry.area_mm2(np.count_nonzero(candidates), scene),
        contrast_to_noise=contrast,
        macula=summarise_macula(candidates, lesions, scene, rules_out=present is not None),
        lesions=lesions[:_MAX_LISTED],
        scale=geometry.scale_of(scene),
    )
    return section, store_layer("drusen", candidates)


def summarise_macula(
    candidates: Array, lesions: tuple[geometry.Lesion, ...], scene: Scene, *, rules_out: bool
) -> MacularDrusen | None:
    circle, seen = geometry.around_fovea(scene, _MACULA_DD)
    diameters = [
        lesion.diameter_um
        for lesion in lesions
        if lesion.fovea_distance_dd is not None and lesion.fovea_distance_dd <= _MACULA_DD
    ]
    if not diameters and not (seen and rules_out and geometry.can_rule_out(scene)):
        return None
    small, intermediate, large = np.bincount(np.digitize(diameters, _SIZE_LIMITS_UM), minlength=3).tolist()
    area = geometry.area_mm2(np.count_nonzero(candidates & circle), scene)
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
