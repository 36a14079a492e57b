"""Servers from npm, which `tests/node/package.json` pins."""

import json
from contextlib import suppress
from pathlib import Path

import httpx

from testkit.programs import Program, free_port
from testkit.support import give_up, require_program

NODE_FOLDER = Path(__file__).parents[1] / "tests" / "node"


def node_command(script):
    """The command that runs a script of `tests/node`. Without its packages the test skips, or in CI fails."""
    if not (NODE_FOLDER / "node_modules").is_dir():
        give_up("run `npm install --no-package-lock` in tests/node")
    return [require_program("node"), str(NODE_FOLDER / script)]


class OpenIdServer(Program):
    """`oidc-provider`, whose page takes any login with any password. Clients are given as it registers them."""

    def __init__(self, folder, clients):
        self.url = f"http://127.0.0.1:{free_port()}"
        super().__init__([*node_command("openid-provider.mjs"), self.url, json.dumps(clients)], folder / "openid.log")

    def is_ready(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/jwks", trust_env=False, verify=False).is_success
        return False
