"""`fundusight sites`."""

from typing import Annotated, Any

import sqlalchemy as sa
import typer

from service.commands.opening import writing
from service.commands.setting_options import SITE_OPTIONS, changes_from, show, taking
from store.clinics import clinic_names, clinic_settings
from store.errors import RefusedError
from store.sites import add_site, inherit, own_settings, settings_in_force, site_names, update_settings

app = typer.Typer(help="Add sites to a clinic, and give them settings of their own.", no_args_is_help=True)

_RESETTABLE = {name.replace("_", "-"): name for name in SITE_OPTIONS} | {"pacs": "pacs_url"}


@app.command()
@taking(SITE_OPTIONS)
def add(clinic: str, site: str, **options: Any) -> None:
    """Add a site. It follows its clinic in every setting that is not given."""
    with writing(create=True) as connection:
        _show(connection, clinic, add_site(connection, clinic, site, **changes_from(connection, options)))


@app.command("set")
@taking(SITE_OPTIONS)
def set_settings(clinic: str, site: str, **options: Any) -> None:
    """Change the settings given, from now on. With the value `none`, the site has none even if its clinic does."""
    with writing() as connection:
        update_settings(connection, clinic, site, **changes_from(connection, options))
        _show(connection, clinic, site)


@app.command()
def reset(
    clinic: str, site: str, settings: Annotated[list[str], typer.Argument(help=f"Any of {', '.join(_RESETTABLE)}.")]
) -> None:
    """Have a site follow its clinic again in these settings."""
    if not set(settings) <= _RESETTABLE.keys():
        raise RefusedError("invalid_request", f"A site's settings are {', '.join(_RESETTABLE)}.")
    with writing() as connection:
        inherit(connection, clinic, site, *(_RESETTABLE[name] for name in settings))
        _show(connection, clinic, site)


@app.command("list")
def list_all(clinic: Annotated[str | None, typer.Argument(help="Only this clinic's sites.")] = None) -> None:
    """Print each site and its own settings as a line of JSON, without secrets."""
    with writing() as connection:
        for name in [clinic] if clinic else clinic_names(connection):
            clinic_settings(connection, name)
            for site in site_names(connection, name):
                _show(connection, name, site)


def _show(connection: sa.Connection, clinic: str, site: str) -> None:
    own = set(own_settings(connection, clinic, site))
    show(settings_in_force(connection, clinic, site), own, clinic=clinic, site=site)
