"""Finds hard exudates by any method, and measures them for a grader."""

from core.analyses.evidence.decisions import Judgement, Legibility, decisions
from core.analyses.evidence.gathering import judge
from core.analyses.evidence.lesion_maps import WEIGHTS_FILE, maps_of
from core.analyses.evidence.spots import Spots
from core.analyses.lesions import geometry
from core.analyses.lesions.exudates.regions import Candidates, classifier_file
from core.analyses.lesions.exudates.result import Exudates
from core.analyses.lesions.marks import Marks
from core.analyses.lesions.outlined import measured, reported
from core.analyses.scene import Scene
from core.networks import weights_version


def find_exudates(scene: Scene, *, method: str) -> tuple[Exudates, dict[str, bytes]]:
    """The section, and the layers of the exudates that it reports and of their probability."""
    if method == "network":
        chances, judgement = maps_of(scene)["exudates"], judge(scene, "exudates")
    else:
        # The paper's methods are judged on their own spots, with no help from the networks.
        chances = Candidates.find(scene.frame, scene.disc).probability(method)
        judgement = decisions()[method].judge(Spots.of(chances).measures(method), Legibility.of(scene))
    marks, files = reported("exudates", chances, judgement, scene)
    return describe(marks, judgement, scene, method), files


def describe(marks: Marks, judgement: Judgement, scene: Scene, method: str) -> Exudates:
    fields, fovea = measured(marks, judgement, scene), scene.anatomy.fovea
    nearest_dd = None
    if fovea and len(marks):
        nearest_dd = round(float(marks.distances_px(fovea).min()) / scene.scale.disc_diameter_px, 3)
    if nearest_dd is not None and nearest_dd <= 1:
        within_one_dd = fields["present"]
    else:
        clear = fields["present"] is not None and scene.rules_out and geometry.sees_around_fovea(scene, 1)
        within_one_dd = False if clear else None
    return Exudates(
        method=method,
        model_version=weights_version(WEIGHTS_FILE if method == "network" else classifier_file(method)),
        fovea_distance_dd=nearest_dd,
        within_one_dd=within_one_dd,
        **fields,
    )
