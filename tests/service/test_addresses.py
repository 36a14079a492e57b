"""The commands that set the record system, a site's PACS and the webhook's events."""

import pytest
from typer.testing import CliRunner

from service.cli import app
from store.errors import RefusedError
from store.sites import add_site, settings_in_force
from testkit.mllp_receiver import self_signed


@pytest.fixture
def command(store, clinic):
    """Gives the settings that are then in force."""

    def command(name, *arguments, site=None):
        environment = {"FUNDUSIGHT_DATA_DIR": str(store.settings.data_dir)}
        run = CliRunner().invoke(app, ["clinics", name, clinic, *map(str, arguments)], None, environment, False)
        assert run.exit_code == 0, run.output
        with store.read() as connection:
            return settings_in_force(connection, clinic, site)

    return command


def test_a_record_system_replaces_the_one_before_with_its_credentials(command, tmp_path):
    fhir = command("record", "https://name:p%40ss@127.0.0.1/r4/")
    assert (fhir.record_url, fhir.record_authorization) == ("https://127.0.0.1/r4", "Basic bmFtZTpwQHNz")
    hl7 = command("record", "mllps://127.0.0.1:2575/", "--facility", "GENERAL", "--authority", self_signed(tmp_path))
    assert (hl7.record_url, hl7.record_authorization, hl7.record_facility) == (
        "mllps://127.0.0.1:2575",
        None,
        "GENERAL",
    )
    assert "BEGIN CERTIFICATE" in hl7.record_authority and "PRIVATE" not in hl7.record_authority
    none = command("record", "none")
    assert (none.record_url, none.record_authority) == (None, None)


@pytest.mark.parametrize(
    "arguments",
    [
        ["127.0.0.1:2575"],
        ["mllp://127.0.0.1"],
        ["mllp://127.0.0.1:99999"],
        ["mllp://127.0.0.1:2575/path"],
        ["mllp://name:secret@127.0.0.1:2575"],
        ["mllp://127.0.0.1:2575", "--authorization", "Bearer 1"],
        ["mllp://127.0.0.1:2575", "--authority", __file__],
        ["mllps://127.0.0.1:2575", "--authority", __file__],
        ["https://127.0.0.1/r4?token=1"],
    ],
)
def test_a_record_system_s_address_is_checked(command, arguments):
    with pytest.raises(RefusedError, match=r"address|MLLP|PEM"):
        command("record", *arguments)


def test_a_site_s_own_pacs_never_gets_the_clinic_s_credentials(store, clinic, command, elsewhere):
    with store.database.write() as connection:
        add_site(connection, clinic, "north")
    shared = command("pacs", f"{elsewhere.url}/shared", "--authorization", "Bearer 1", site="north")
    assert (shared.pacs_url, shared.pacs_authorization) == (f"{elsewhere.url}/shared", "Bearer 1")
    own = command("pacs", f"{elsewhere.url}/own", "--site", "north", site="north")
    assert (own.pacs_url, own.pacs_authorization) == (f"{elsewhere.url}/own", None)
    assert command("pacs", "none", "--site", "north").pacs_url == shared.pacs_url


def test_a_webhook_s_events_are_checked_and_kept(command, elsewhere):
    chosen = ("exam.reviewed", "report.amended")
    assert command("webhook", elsewhere.url, "--events", "report.amended, exam.reviewed").webhook_events == chosen
    assert command("webhook", f"{elsewhere.url}/moved").webhook_events == chosen
    with pytest.raises(RefusedError, match=r"report\.withdrawn"):
        command("webhook", elsewhere.url, "--events", "exam.signed")
    assert command("webhook", elsewhere.url, "--events", "all").webhook_events is None
