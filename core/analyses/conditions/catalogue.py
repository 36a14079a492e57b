"""The diseases that are named, other than diabetic retinopathy.

To add one, declare it here and train again. The network's outputs, the result, the triage, a grader's findings and
every export follow from this list.
"""

from dataclasses import dataclass
from typing import Literal

from core.analyses.codes import Code, own
from core.values import Place


@dataclass(frozen=True, kw_only=True)
class NamedCondition:
    """`words` fit into "signs of ...", and `term` is its code in the product's own scheme.

    `labels` are what the training sets call it: whole words of a diagnosis, an abbreviation or a keyword.
    `place` has to be in view to rule it out, and `layers` are the masks in which a grader can check it.
    One that `bleeds` keeps haemorrhages, microaneurysms and cotton-wool spots from being ruled out.
    """

    name: str
    level: Literal["urgent", "refer"]
    words: str
    term: str
    labels: tuple[str, ...]
    place: Place | None = None
    layers: tuple[str, ...] = ("attention",)
    bleeds: bool = False

    @property
    def label(self) -> str:
        return self.words.removeprefix("a ").capitalize()

    @property
    def code(self) -> Code:
        return own(self.term, f"Signs of {self.words}")

    @property
    def reason(self) -> str:
        return f"suspected_{self.name}"


CONDITIONS = (
    NamedCondition(
        name="glaucoma",
        level="refer",
        words="glaucoma",
        term="GLAUCOMA",
        labels=("Possible glaucoma",),
        place="disc",
        layers=("disc", "cup"),
    ),
    NamedCondition(
        name="macular_degeneration",
        level="refer",
        words="macular degeneration",
        term="AMD",
        labels=("ARMD", "CNV"),
        place="macula",
        layers=("drusen", "attention"),
    ),
    NamedCondition(name="cataract", level="refer", words="cataract", term="CATARACT", labels=(), layers=()),
    NamedCondition(
        name="myopia", level="refer", words="pathological myopia", term="MYOPIA", labels=("Pathological myopia", "MYA")
    ),
    NamedCondition(
        name="detachment",
        level="urgent",
        words="retinal detachment",
        term="DETACHMENT",
        labels=("Rhegmatogenous RD", "RD", "GRT", "detachment"),
    ),
    NamedCondition(
        name="artery_occlusion",
        level="urgent",
        words="artery occlusion",
        term="RAO",
        labels=("RAO", "CRAO", "artery occlusion"),
    ),
    NamedCondition(
        name="central_vein_occlusion",
        level="urgent",
        words="central vein occlusion",
        term="CRVO",
        labels=("CRVO", "central retinal vein occlusion"),
        bleeds=True,
    ),
    NamedCondition(
        name="branch_vein_occlusion",
        level="refer",
        words="branch vein occlusion",
        term="BRVO",
        labels=("BRVO", "branch retinal vein occlusion"),
        bleeds=True,
    ),
    NamedCondition(
        name="swollen_disc",
        level="urgent",
        words="a swollen disc",
        term="SWOLLEN_DISC",
        labels=("Disc swelling and elevation", "ODE", "IIH", "AION", "ON", "optic disc edema"),
        place="disc",
    ),
    NamedCondition(name="tumour", level="urgent", words="a tumour", term="TUMOUR", labels=("Fundus neoplasm",)),
    NamedCondition(
        name="preretinal_haemorrhage",
        level="urgent",
        words="bleeding in front of the retina",
        term="PRERETINAL",
        labels=("Preretinal hemorrhage", "PRH"),
        bleeds=True,
    ),
    NamedCondition(
        name="macular_lesion",
        level="refer",
        words="a macular hole, membrane or fluid",
        term="MACULAR",
        labels=("MH", "ERM", "CSCR", "MHL", "CSR", "CME", "macular epiretinal", "over the macula", "macular hole"),
        place="macula",
    ),
    NamedCondition(
        name="optic_atrophy",
        level="refer",
        words="optic atrophy",
        term="OPTIC_ATROPHY",
        labels=("Optic atrophy", "ODP", "optic nerve atrophy"),
        place="disc",
    ),
    NamedCondition(
        name="dystrophy",
        level="refer",
        words="retinal dystrophy",
        term="DYSTROPHY",
        labels=("Retinitis pigmentosa", "Bietti crystalline dystrophy", "RP", "retinitis pigmentosa"),
    ),
    NamedCondition(
        name="inflammation",
        level="refer",
        words="inflammation or its scars",
        term="INFLAMMATION",
        labels=("active", "inactive", "CRS", "RS", "VS", "chorioretinitis", "choroiditis"),
    ),
    NamedCondition(
        name="laser_scars", level="refer", words="laser scars", term="LASER", labels=("Laser Spots", "LS", "laser")
    ),
)
