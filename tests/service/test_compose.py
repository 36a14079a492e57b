import asyncio
import json
import os
import re
import subprocess
from pathlib import Path

import typer
from typer.testing import CliRunner
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from service.cli import app
from store.clinics import add_clinic, clinic_names
from store.settings import Settings
from store.store import Store
from testkit.support import require_program


def compose_config(TZ="America/Mexico_City", **passwords):  # noqa: N803
    command = [require_program("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(
        command, cwd=Path(__file__).parents[2], env=passwords | {"TZ": TZ}, capture_output=True, text=True
    )


def test_there_is_no_default_password():
    assert "REDIS_PASSWORD" in compose_config(POSTGRES_PASSWORD="one").stderr
    assert "POSTGRES_PASSWORD" in compose_config(REDIS_PASSWORD="two").stderr


def test_the_cameras_time_zone_must_be_given_and_reaches_every_process():
    passwords = {"POSTGRES_PASSWORD": "one", "REDIS_PASSWORD": "two"}
    assert "TZ=Europe/London" in compose_config(TZ="", **passwords).stderr
    services = json.loads(compose_config(**passwords).stdout)["services"]
    assert {services[name]["environment"]["TZ"] for name in ("api", "worker")} == {"America/Mexico_City"}


def test_only_the_api_is_published_and_commands_and_settings_exist():
    services = json.loads(compose_config(POSTGRES_PASSWORD="one", REDIS_PASSWORD="two").stdout)["services"]
    assert [(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", [])] == [
        ("api", "127.0.0.1")
    ]
    commands = typer.main.get_command(app)
    for name in ("migrate", "api", "worker"):
        command, *arguments = services[name]["command"]
        commands.get_command(None, command).make_context(command, arguments)
        settings = {key.removeprefix("FUNDUSIGHT_").lower() for key in services[name]["environment"]}
        assert {"database_url", "broker_url"} <= settings & set(Settings.model_fields)


def test_a_proxy_on_the_host_is_believed_about_https():
    services = json.loads(compose_config(POSTGRES_PASSWORD="one", REDIS_PASSWORD="two").stdout)["services"]
    seen = []

    async def note_scheme(scope, *_):
        seen.append(scope["scheme"])

    proxied = ProxyHeadersMiddleware(note_scheme, services["api"]["environment"]["FORWARDED_ALLOW_IPS"])
    scope = {
        "type": "http",
        "scheme": "http",
        "client": ("172.18.0.1", 1),
        "headers": [(b"x-forwarded-proto", b"https")],
    }
    asyncio.run(proxied(scope, None, None))
    assert seen == ["https"]


def test_the_documented_backup_restores_when_its_commands_run_as_plain_processes(postgres, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    commands = re.findall(r"^docker compose run .*:/backups\" api (\w+) /(backups/monday)$", manual, re.MULTILINE)
    stores = {
        name: Store(Settings(data_dir=tmp_path / name, database_url=postgres.create_database(f"compose_{name}")))
        for name in ("old", "new")
    }
    stores["old"].database.migrate()
    with stores["old"].database.write() as connection:
        add_clinic(connection, "riverside")
    for (command, folder), store in zip(commands, stores.values(), strict=True):
        environment = {
            "FUNDUSIGHT_DATABASE_URL": store.settings.database_url.get_secret_value(),
            "FUNDUSIGHT_DATA_DIR": str(store.settings.data_dir),
        }
        result = CliRunner().invoke(app, [command, str(tmp_path / folder)], env=environment, catch_exceptions=False)
        assert result.exit_code == 0
    with stores["new"].read() as connection:
        assert clinic_names(connection) == ["riverside"]
    for store in stores.values():
        store.database.close()
