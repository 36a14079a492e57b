"""What one site can learn of another."""

import re

import pytest

from testkit.listener import listening
from testkit.programme import UIDS, address, instance
from testkit.scripted import photograph


@pytest.fixture
def sites(admin):
    return admin.site_key("north"), admin.site_key("south")


def test_another_sites_key_gets_404_on_every_route_and_nothing_in_any_list(admin, sites):
    north, south = sites
    with listening() as listener:
        admin.connect(listener)
        admin.configure("north", pacs_url=listener.url)
    north.visit(patient="P", taken_at="2025-01-01")
    visit = north.visit(patient="P", patient_name="Doe, Jane")
    review = north.decide(visit, "refer")
    ids = {
        "exams": visit["id"],
        "jobs": visit["jobs"][0],
        "patients": visit["patient_id"],
        "comparisons": visit["history"]["left"]["comparison_id"],
        "deliveries": visit["deliveries"][0]["id"],
        "pacs-imports": north.post("/v1/pacs-imports", 202, study_instance_uid="1.2")["id"],
    }
    statuses = {}
    for path, operations in admin.get("/openapi.json")["paths"].items():
        if (found := re.match(r"/v1/([a-z-]+)/\{id\}", path)) and found[1] in ids:
            url = path.format(id=ids[found[1]], name="original", review_id=review["id"])
            request = {"json": {}, "params": {"x": 1, "y": 1}}
            statuses |= {(method, path): south.request(method, url, **request).status_code for method in operations}
    assert len(statuses) > 30 and {route for route, status in statuses.items() if status != 404} == set()

    for name, record_id in ids.items():
        north.get(f"/v1/{name}/{record_id}")
        if name != "patients":
            assert south.get(f"/v1/{name}")["data"] == [] != north.get(f"/v1/{name}")["data"]
            south.get(f"/v1/{name}", 404, starting_after=record_id)
    for name in ("exams", "jobs", "patients"):
        assert south.post(f"/v1/{name}/search", patient="doe")["data"] == []
    assert (south.found(site="north"), south.next()) == ([], None)
    own = south.single(photograph("left"))
    south.patch(own, 404, exam_id=visit["id"])
    south.post("/v1/comparisons", 404, jobs=[own["id"], visit["jobs"][0]])
    assert south.single(photograph("left"), 422, site="north")["code"] == "unknown_site"
    assert south.post("/v1/pacs-imports", 409, study_instance_uid="1.2")["code"] == "not_configured"


def test_a_patients_history_follows_them_for_the_graders_alone(admin, sites):
    north, south = sites
    earlier = north.visit(patient="P", patient_name="Doe, Jane", taken_at="2025-01-01", whose="a stranger's")
    later = south.visit(patient="P", patient_name="Roe, Richard")
    whole = admin.read(later)
    assert (whole["site"], whole["history"]["left"]["previous_exam_id"]) == ("south", earlier["id"])
    assert admin.warnings(later) == ["different_eye", "different_eye", "different_name"]
    assert admin.found(finding="different_name") == admin.found(site="south") == [later["id"]]

    review = admin.decide(later, "refer")
    assert (later["history"], later["warnings"]) == ({"left": None, "right": None}, [])
    assert south.get(f"{address(later)}/reviews/{review['id']}")["seen"]["history"] == {}
    assert south.found(finding="different_name") == south.get("/v1/comparisons")["data"] == []
    north.read(whole["history"]["left"]["comparison_id"], 404)
    patient = north.read(later["patient_id"])
    assert ([each["id"] for each in patient["visits"]], patient["patient_name"]) == ([earlier["id"]], "Doe, Jane")
    assert north.patients("roe") == {}


def test_a_site_is_refused_an_export_or_erasure_alike_whoever_else_has_seen_the_patient(admin, sites):
    north, south = sites
    patients = [north.visit(patient=name)["patient_id"] for name in ("alone", "shared")]
    south.visit(patient="shared")
    for method, suffix in (("GET", "/export"), ("DELETE", "")):
        alone, shared = (north.request(method, address(each) + suffix).json() for each in patients)
        assert (alone["status"], alone["code"], alone["detail"]) == (403, shared["code"], shared["detail"])
    assert [admin.request("DELETE", address(each)).status_code for each in patients] == [204, 204]


def test_a_visit_at_another_site_closes_a_recall_only_for_those_who_may_know_of_it(admin, sites):
    north, south = sites
    earlier = north.visit(patient="P", taken_at="2020-01-01")
    admin.decide(earlier, "routine")
    before, later = north.read(earlier), south.visit(patient="P")

    def seen_by(key):
        follow_up = key.read(earlier)["follow_up"]
        listed = [name for name in ("open", "pending", "overdue", "attended") if key.found(follow_up=[name])]
        return follow_up["state"], follow_up["overdue"], listed

    waiting, closed = ("open", True, ["open", "pending", "overdue"]), ("attended", False, ["attended"])
    assert (north.read(earlier), seen_by(north), seen_by(admin)) == (before, waiting, closed)
    noted = north.request("PATCH", f"{address(earlier)}/follow-up", json={"state": "open"}).json()
    assert (noted["state"], noted["overdue"], seen_by(admin)) == ("open", True, closed)
    admin.request("DELETE", address(later))
    assert seen_by(admin) == waiting
    north.visit(patient="P")
    assert seen_by(north) == seen_by(admin) == closed


def test_a_site_has_its_own_settings_keys_and_instances(admin):
    north = admin.site_key("north", exam_protocol="two-field", issuer="NORTH", camera_inverts=True, language="es")
    south, visit = admin.site_key("south"), admin.visit(patient="P", site="north")
    assert (north.found(), visit["input"]["protocol"]) == ([visit["id"]], "two-field")
    assert (
        north.read(visit["patient_id"])["issuer"] == "NORTH" and north.read(visit["jobs"][0])["input"]["camera_inverts"]
    )
    assert north.single(photograph("left"), patient="P")["exam_id"] == visit["id"]
    assert admin.single(photograph("left"), 422, site="west")["code"] == "unknown_site"

    request = {"headers": {"Idempotency-Key": "1"}, "files": {"image": photograph("left")}}
    made = [each.request("POST", "/v1/jobs", **request).json() for each in (north, south, north)]
    assert [each["site"] for each in made] == ["north", "south", "north"] and made[0]["id"] == made[2]["id"]
    assert [each.stow(instance(**UIDS))["site"] for each in (north, south)] == ["north", "south"]
