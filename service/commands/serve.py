"""`fundusight serve`, `worker`, `migrate` and `health`."""

import socket
from datetime import timedelta
from functools import partial
from shlex import quote
from typing import Annotated, get_args

import sqlalchemy as sa
import typer

from service.commands.cores import usable_cores
from service.commands.opening import opened_store
from store.errors import RefusedError
from store.keys import create_key, list_keys
from store.leases import live_workers
from store.records import Lane
from store.tables import now
from worker.logs import configure_logs
from worker.processes import supervise

_WORKERS_HELP = "How many photographs to analyse at once; by default one for each core."
_LINK_HOURS = 12


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    workers: Annotated[int | None, typer.Option(min=0, help=f"{_WORKERS_HELP} 0 is the API alone.")] = None,
    first_key: Annotated[bool, typer.Option(help="If there is no key at all, make one and print it.")] = True,
) -> None:
    """Run the API and its workers until Ctrl-C."""
    listener = _listen(host, port)
    from service.app import create_app
    from service.server import background_roles, run_api

    with opened_store(create=True) as store, store.database.write() as connection:
        keys = _first_keys(connection) if first_key and not list_keys(connection) else None
    configure_logs(store.settings.log_level)
    _greet(listener, keys)
    api = partial(run_api, create_app(store.settings), listener)
    supervise({"api": api} | background_roles(store.settings, usable_cores() if workers is None else workers))


def worker(workers: Annotated[int | None, typer.Option(min=1, help=_WORKERS_HELP)] = None) -> None:
    """Run workers alone until Ctrl-C."""
    from service.server import background_roles

    with opened_store(create=True) as store:
        configure_logs(store.settings.log_level)
    supervise(background_roles(store.settings, workers or usable_cores()))


def migrate() -> None:
    """Bring the database's schema up to date. Every other command does so too."""
    with opened_store(create=True):
        print("The database is up to date.")


def health() -> None:
    """Count this machine's live workers. Exits with 1 if any kind of worker is missing."""
    with opened_store() as store, store.read() as connection:
        alive = live_workers(connection, socket.gethostname())
    print(", ".join(f"{lane}: {alive[lane]}" for lane in get_args(Lane)))
    if set(alive) != set(get_args(Lane)):
        raise typer.Exit(1)


def _listen(host: str, port: int) -> socket.socket:
    """The supervisor holds the socket, so connections wait instead of failing while a dead API is replaced."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise RefusedError("cannot_listen", f"Cannot listen on {host}:{port}: {error.strerror}.") from error


def _first_keys(connection: sa.Connection) -> tuple[str, str]:
    """One to keep, and one for the console's link. That one expires, since a browser's history keeps the link."""
    create = partial(create_key, connection, "default")
    return create(), create(expires_at=now() + timedelta(hours=_LINK_HOURS))


def _greet(listener: socket.socket, keys: tuple[str, str] | None) -> None:
    host, port = listener.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    print(f"Fundusight is starting on {url}, with its API docs at {url}/docs", flush=True)
    if keys:
        from service.console_files import SAMPLE

        key, link_key = keys
        sample = quote(f"image=@{SAMPLE}")
        print(
            f"\nYour API key, shown only this once:\n\n  {key}\n\nTry it:\n\n"
            f"  curl -H 'Authorization: Bearer {key}' -H 'Prefer: wait=30' -F {sample} {url}/v1/jobs\n\n"
            f"or, within {_LINK_HOURS} hours, open the console: {url}/#key={link_key}\n",
            flush=True,
        )
