"""A PACS whose tokens expire, set up by the command line, with a stand-in for its token server."""

import base64
import json
from urllib.parse import parse_qsl

import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey
from typer.testing import CliRunner

from service.cli import app
from store.clinics import clinic_settings
from store.errors import RefusedError
from testkit.listener import listening, reply
from worker.remote.dicomweb import Pacs
from worker.remote.outbound import RemoteError


@pytest.fixture
def server():
    """Gives out tokens that last `life_s`, and as a PACS takes only the newest."""

    def answer(request):
        if request.path == "/token":
            server.grants.append(request)
            return reply(server.status, {"access_token": f"token-{len(server.grants)}", "expires_in": server.life_s})
        return (
            reply(200, []) if request.headers["Authorization"] == f"Bearer token-{len(server.grants)}" else reply(401)
        )

    with listening() as server:
        server.answer, server.grants, server.life_s, server.status = answer, [], 3600, 200
        yield server


@pytest.fixture
def connect(store, clinic, server):
    def connect(*options):
        runner = CliRunner(env={"FUNDUSIGHT_DATA_DIR": str(store.settings.data_dir)})
        run = runner.invoke(app, ["clinics", "pacs", clinic, server.url, *options], "s3cr+t\n", catch_exceptions=False)
        listed = runner.invoke(app, ["clinics", "list"]).stdout
        assert json.loads(listed)["pacs_oauth"] == "(set)"
        with store.read() as connection:
            return Pacs.of(clinic_settings(connection, clinic)), run.stderr

    return connect


def credentials(server):
    return "--token-url", f"{server.url}/token", "--client-id", "eyes", "--scope", "dicom/.default"


def test_a_token_is_kept_until_it_is_refused_or_about_to_expire(connect, server):
    pacs, _ = connect(*credentials(server))
    pacs.try_searching()
    (grant,) = server.grants
    assert dict(parse_qsl(grant.body.decode())) == {"grant_type": "client_credentials", "scope": "dicom/.default"}
    assert base64.b64decode(grant.headers["Authorization"].removeprefix("Basic ")) == b"eyes:s3cr%2Bt"

    server.grants.append("another process's")
    server.life_s = 0
    with pytest.raises(RemoteError, match="401"):
        pacs.try_searching()
    for _ in range(2):
        pacs.try_searching()
    assert len(server.grants) == 4


def test_a_token_servers_refusal_is_not_taken_for_the_pacs_s(connect, server):
    server.status = 404
    pacs, warning = connect(*credentials(server))
    assert "The token server gave no token. The server answered 404." in warning
    with pytest.raises(RemoteError) as refusal:
        pacs.instances("2.25.1")
    assert (refusal.value.code, refusal.value.status) == ("no_token", None)


def test_a_service_account_signs_an_assertion(connect, server, tmp_path):
    key, file = RSAKey.generate_key(2048), tmp_path / "key.json"
    account = {"client_email": "eyes@example.org", "token_uri": f"{server.url}/token", "private_key": "none"}
    file.write_text(json.dumps(account))
    with pytest.raises(RefusedError, match="key file"):
        connect("--service-account", str(file))
    file.write_text(json.dumps(account | {"private_key": key.as_pem(private=True).decode()}))
    assert connect("--service-account", str(file))[1] == ""
    form = dict(parse_qsl(server.grants[0].body.decode()))
    claims = jwt.decode(form["assertion"], key, ["RS256"]).claims
    assert form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
    assert (claims["iss"], claims["aud"]) == (account["client_email"], account["token_uri"])
    assert (claims["exp"] - claims["iat"], claims["scope"]) == (
        3600,
        "https://www.googleapis.com/auth/cloud-platform",
    )
