"""Every recipe, in the order in which they run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """`python -m training.<name>` writes `files`. It runs the models of the recipes that it `needs`."""

    name: str
    files: tuple[str, ...]
    needs: tuple[str, ...] = ()

    @property
    def module(self) -> str:
        return f"training.{self.name}.__main__"


_ANATOMY = ("disc", "landmarks")
VERDICT = (*_ANATOMY, "quality", "unusual_pictures")
"""The models that decide whether a photograph is screened at all."""

RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe("spectral", ("spectral.npz",)),
        Recipe("disc", ("disc.onnx",)),
        Recipe("landmarks", ("landmarks.onnx",), needs=("disc",)),
        Recipe("quality", ("quality-statistics.onnx", "quality.onnx", "quality-boundary.json")),
        Recipe("unusual_pictures", ("unusual-pictures.npz",), needs=("quality",)),
        Recipe("symmetry", ("symmetry.npz", "disc-template.npy", "side-windows.npy")),
        Recipe("vessels", ("vessels.onnx",)),
        Recipe("lesions", ("lesions.onnx",)),
        Recipe("exudates", ("exudates-flann.npz", "exudates-mlp.npz", "exudates-rbf.npz")),
        Recipe("drusen", ("drusen.onnx",)),
        Recipe("cup", ("cup.onnx",), needs=_ANATOMY),
        Recipe("photograph", ("photograph.onnx",), needs=(*VERDICT, "lesions")),
        Recipe(
            "decisions", ("decisions.json",), needs=(*VERDICT, "lesions", "exudates", "drusen", "cup", "photograph")
        ),
    )
}


def files_of(*recipes: str) -> tuple[str, ...]:
    return tuple(file for name in recipes for file in RECIPES[name].files)
