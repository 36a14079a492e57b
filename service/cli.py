"""The `fundusight` command. A command's libraries are imported only when it is wanted, which keeps each one quick."""

import gc
import pkgutil
import sys
from typing import Any

import typer
from pydantic import ValidationError
from typer.core import TyperGroup

from store.errors import OUTAGES, RefusedError

# In `service.commands`: a function, or a group of them.
_COMMANDS = {
    "analyze": "analyze:analyze",
    "validate": "validate:validate",
    "serve": "serve:serve",
    "worker": "serve:worker",
    "train-spectral": "train_spectral:train_spectral",
    "migrate": "serve:migrate",
    "health": "serve:health",
    "backup": "backup:backup",
    "restore": "backup:restore",
    "audit": "audit:audit",
    "agreement": "agreement:agreement",
    "openapi": "openapi:openapi",
    "keys": "keys:app",
    "people": "people:app",
    "clinics": "clinics:app",
    "sites": "sites:app",
}


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        # For an unknown name all are loaded, so that the nearest can be suggested.
        for name in [cmd_name] if cmd_name in _COMMANDS else _COMMANDS:
            self.add_command(_loaded(name), name)
        return super().get_command(ctx, cmd_name)


def _loaded(name: str) -> Any:
    found, holder = pkgutil.resolve_name(f"service.commands.{_COMMANDS[name]}"), typer.Typer(add_completion=False)
    if isinstance(found, typer.Typer):
        holder.add_typer(found, name=name)
    else:
        holder.command(name)(found)
    return typer.main.get_group(holder).commands[name]


app = typer.Typer(cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _before_any_command() -> None:
    """Grades and analyses fundus photographs."""
    gc.freeze()
    gc.enable()


def run() -> None:
    try:
        app(prog_name="fundusight")
    except RefusedError as error:
        sys.exit(error.message)
    except ValidationError as error:
        prefix = "FUNDUSIGHT_" if error.title == "Settings" else ""
        sys.exit(
            "\n".join(f"{prefix}{'.'.join(map(str, each['loc'])).upper()}: {each['msg']}" for each in error.errors())
        )
    except OUTAGES as error:
        sys.exit(f"The database or storage cannot be used: {error.__cause__ or error}")
    except PermissionError as error:
        sys.exit(str(error))
