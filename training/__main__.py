"""What `make models` runs."""

import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from training.building import Builder
from training.catalogue import RECIPES
from training.common.datasets import DATA


def main(
    names: Annotated[list[str] | None, typer.Argument(help="Only these recipes.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what is out of date.")] = False,
    trial: Annotated[Path | None, typer.Option(help="Train for a few steps, and write to this folder.")] = None,
) -> None:
    """Rebuild the models that are out of date, in order. Run it again to go on after an interruption."""
    if unknown := set(names or ()) - set(RECIPES):
        sys.exit(f"There is no recipe {', '.join(sorted(unknown))}. Choose from {', '.join(RECIPES)}.")
    if not any(DATA.glob("*/labels.csv")):
        sys.exit(f"{DATA} holds no data sets. Set FUNDUSIGHT_DATASETS to the data folder.")
    builder, due = Builder(trial), set[str]()
    for recipe in (each for name, each in RECIPES.items() if not names or name in names):
        reason = "a model that it needs will change" if due & {*recipe.needs} else builder.why_out_of_date(recipe)
        print(f"{recipe.name}: {reason or 'up to date'}", flush=True)
        if reason and dry_run:
            due.add(recipe.name)
        elif reason:
            try:
                builder.build(recipe)
            except subprocess.CalledProcessError:
                sys.exit(f"The recipe {recipe.name} failed. Running this again goes on from its last checkpoint.")


if __name__ == "__main__":
    typer.run(main)
