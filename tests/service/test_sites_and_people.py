"""Sites' settings, people and their keys, as the operator's commands set them."""

import io
import json
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from PIL import Image
from pydantic import ValidationError
from pypdf import PdfReader

from store.access_tables import keys
from store.clinics import add_clinic, clinic_settings
from store.database import Database
from store.errors import RefusedError
from store.keys import find_key, hash_of
from store.settings import Settings
from store.sites import inherit, letterhead_of, settings_in_force, update_settings
from store.tables import now


def in_force(programme, site):
    with programme.store.read() as connection:
        return settings_in_force(connection, programme.clinic, site)


def new_key(programme, *options):
    return {"Authorization": f"Bearer {programme.run('keys', 'create', programme.clinic, *options).strip()}"}


def whose(programme, key):
    return programme.request("GET", "/v1/key", key).json()


def test_a_site_follows_its_clinic_in_all_that_it_has_not_set(programme):
    clinic = programme.clinic
    programme.run("clinics", "set", clinic, "--exam-protocol", "two-field", "--camera-inverts", "--telephone", "1")
    added = programme.run("sites", "add", clinic, "north", "--camera-upright", "--exam-protocol", "none")
    assert json.loads(added) == {"clinic": clinic, "site": "north", "exam_protocol": None, "camera_inverts": False}
    programme.run("sites", "add", clinic, "south")
    programme.run("sites", "set", clinic, "south", "--time-zone", "America/Lima", "--language", "es")
    programme.run("clinics", "set", clinic, "--telephone", "2")
    north, south = in_force(programme, "north"), in_force(programme, "south")
    assert (north.exam_protocol, north.camera_inverts, north.telephone, north.zone) == (None, False, "2", None)
    assert (south.exam_protocol, south.camera_inverts, south.zone.key) == ("two-field", True, "America/Lima")
    programme.run("sites", "reset", clinic, "north", "exam-protocol")
    assert in_force(programme, "north").exam_protocol == "two-field"
    assert [json.loads(line)["site"] for line in programme.run("sites", "list", clinic).splitlines()] == [
        "north",
        "south",
    ]
    with pytest.raises(RefusedError, match="already has this site"):
        programme.run("sites", "add", clinic, "North")


def test_a_sites_pacs_never_gets_the_clinics_credentials(programme):
    clinic = programme.clinic
    programme.run("sites", "add", clinic, "north")
    with programme.store.database.write() as connection:
        update_settings(connection, clinic, None, pacs_url="http://127.0.0.1/a", pacs_authorization="Bearer a")
        assert update_settings(connection, clinic, "north", pacs_url="http://127.0.0.1/b").pacs_authorization is None
        update_settings(connection, clinic, "north", pacs_authorization="Bearer north")
    assert "Bearer" not in programme.run("sites", "list", clinic) + programme.run("clinics", "list")
    with programme.store.database.write() as connection:
        assert inherit(connection, clinic, "north", "pacs_url") == clinic_settings(connection, clinic)


def test_a_letterhead_has_a_small_logo_and_falls_back_on_the_sites_name(programme, tmp_path):
    clinic = programme.clinic
    Image.new("CMYK", (2400, 1200)).save(tmp_path / "logo.jpg")
    programme.run("clinics", "set", clinic, "--logo", str(tmp_path / "logo.jpg"))
    programme.run("sites", "add", clinic, "north", "--address", "1 High Street\nNorthtown")
    with programme.store.read() as connection:
        name, address, telephone, logo = letterhead_of(connection, clinic, "north")
    assert (name, address, telephone) == ("north", "1 High Street\nNorthtown", None)
    assert Image.open(io.BytesIO(logo), formats=["PNG"]).size == (600, 300)
    with pytest.raises(RefusedError, match="logo cannot be read"):
        programme.run("clinics", "set", clinic, "--logo", __file__)


def test_second_reading_is_off_until_set_and_zero_is_on(programme):
    assert in_force(programme, None).second_reading_percent is None
    for given, percent in (("0", 0), ("12.5%", 12.5), ("off", None)):
        programme.run("clinics", "set", programme.clinic, "--second-reading", given)
        assert in_force(programme, None).second_reading_percent == percent
        assert programme.get("/v1/key")["settings"]["second_reading"] == (given != "off")


@pytest.mark.parametrize(
    "option",
    [
        *("--second-reading=101", "--second-reading=nan", "--second-reading=", "--recall-months=0"),
        *("--time-zone=Europe", "--time-zone=Mars/Olympus", "--identifier-system=no uri", "--telephone=1\n2"),
    ],
)
def test_a_bad_setting_changes_nothing(programme, option):
    before = in_force(programme, None)
    with pytest.raises(ValidationError):
        programme.run("clinics", "set", programme.clinic, "--camera-inverts", option)
    assert in_force(programme, None) == before


def test_a_persons_keys_are_one_person_and_end_together(programme):
    first = new_key(programme, "--name", "Grader Ä", "--role", "grader", "--credential", "Reg. 12")
    second, other = new_key(programme, "--name", "grader  a\N{COMBINING DIAERESIS}"), new_key(programme)
    shown = [whose(programme, key) for key in (first, second, other)]
    assert shown[0]["person"] == shown[1]["person"] != shown[2]["person"]
    assert (shown[1]["name"], shown[1]["credential"]) == ("Grader Ä", "Reg. 12")
    programme.run("people", "remove", programme.clinic, "Grader Ä")
    assert [whose(programme, key).get("status") for key in (first, second, other)] == [401, 401, None]
    assert whose(programme, new_key(programme, "--name", "Grader Ä"))["person"] == shown[0]["person"]
    assert whose(programme, first)["status"] == 401


def test_a_key_lasts_to_the_end_of_its_last_day_at_its_site(programme):
    programme.run("sites", "add", programme.clinic, "north", "--time-zone", "Asia/Tokyo", "--issuer", "N")
    programme.run("sites", "add", programme.clinic, "south")
    shown = whose(programme, new_key(programme, "--site", "north", "--expires", "2099-06-30"))
    assert datetime.fromisoformat(shown["expires_at"]) == datetime(2099, 6, 30, 15, tzinfo=UTC)
    assert (shown["site"], shown["sites"], shown["settings"]["issuer"]) == ("north", ["north"], "N")
    assert programme.get("/v1/key")["sites"] == ["north", "south"]
    expired = new_key(programme, "--expires", "2020-01-01")
    assert whose(programme, expired)["status"] == 401
    assert "expired\tadmin\t\texpires=2020-01-0" in programme.run("keys", "list")
    for options, message in ((("--site", "west"), "no such site"), (("--expires", "30/06/2099"), "takes a date")):
        with pytest.raises(RefusedError, match=message):
            new_key(programme, *options)


def test_the_keys_of_an_earlier_release_work_as_before(tmp_path):
    database, config = Database(Settings(data_dir=tmp_path)), Config()
    config.set_main_option("script_location", "store:migrations")
    owners = {"a": ("c", "Grader 1"), "b": ("c", "GRADER 1"), "c": ("d", "Grader 1"), "d": ("c", None)}
    with database.write() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0003")
        for secret, (clinic, name) in owners.items():
            add_clinic(connection, clinic)
            row = {"id": secret, "clinic": clinic, "name": name, "sha256": hash_of(secret), "created_at": now()}
            connection.execute(sa.insert(keys).values(**row, role="grader"))
    database.migrate()
    with database.read() as connection:
        found = [find_key(connection, secret) for secret in owners]
    assert [(key.clinic, key.name) for key in found] == list(owners.values())
    assert {(key.role, key.site, key.expires_at) for key in found} == {("grader", None, None)}
    assert found[0].person == found[1].person and len({key.person for key in found}) == 3


def test_a_visit_goes_by_its_sites_settings_and_its_report_names_the_signer(programme):
    own = "--exam-protocol=two-field --issuer=N --time-zone=Asia/Tokyo --letterhead-name=Northern --telephone=555-0100"
    programme.run("sites", "add", programme.clinic, "north", *own.split())
    programme.run("people", "add", programme.clinic, "Grader 1", "--credential", "Optometrist")
    exam = programme.colleague("photographer", site="north").exam(patient="P", taken_at="2024-05-06T09:00")
    issuer = programme.read(exam["patient_id"])["issuer"]
    assert (exam["site"], exam["input"]["protocol"], issuer) == ("north", "two-field", "N")
    assert datetime.fromisoformat(exam["taken_at"]) == datetime(2024, 5, 6, tzinfo=UTC)
    programme.colleague("grader", "Grader 1").sign(exam)
    report = programme.request("GET", f"/v1/exams/{exam['id']}/artifacts/report.pdf").content
    text = PdfReader(io.BytesIO(report)).pages[0].extract_text()
    assert [each for each in ("Northern", "555-0100", "Grader 1, Optometrist") if each not in text] == []
