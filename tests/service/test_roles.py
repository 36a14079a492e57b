"""Every route of the OpenAPI document, with every role and with another clinic's key."""

import io
from typing import get_args

import numpy as np
import pytest

from service.http import roles
from store.keys import Role
from store.sites import add_site
from testkit.programme import Programme, address

SENDING = {"/v1/jobs", "/v1/exams", "/v1/exams/{id}/images", "/dicomweb/studies", "/dicomweb/studies/{study}"}
ITS_OWN = {
    *("GET /v1/jobs", "POST /v1/jobs/search", "GET /v1/exams", "GET /v1/exams/{id}", "GET /v1/jobs/{id}"),
    *("GET /v1/jobs/{id}/artifacts/{name}", "GET /v1/jobs/{id}/spectrum", "GET /v1/key", "GET /v1/analyses"),
    *("POST /v1/jobs/{id}/evaluations", "POST /v1/jobs/{id}/regions", "POST /v1/session", "DELETE /v1/session"),
}
ADMINISTERING = {
    "/v1/spectral-models",
    "/v1/spectral-models/{id}",
    "/v1/spectral-models/{id}/cancel",
    "/v1/deliveries/{id}/cancel",
}
SIGNING = {
    *("POST /v1/exams/{id}/reviews", "POST /v1/exams/next", "POST /v1/exams/{id}/arbitration"),
    *("PUT /v1/exams/{id}/hold", "DELETE /v1/exams/{id}/hold"),
}
READING = {"POST /v1/exams/search", "POST /v1/patients/search"}
OVERSEEING = {"GET /v1/audit", "POST /v1/audit/search", "GET /v1/patients/{id}/export"}
BODIES = {"reviews": {"outcome": "refer"}, "arbitration": {"note": "Unsure."}, "follow-up": {"state": "booked"}}


def roles_that_may(method, path):
    route, graders = f"{method} {path}", {"grader", "arbitrator", "admin"}
    if route in ITS_OWN:
        return {"camera", "photographer", "officer", *graders}
    if method == "POST" and path in SENDING:
        return {"camera", "photographer", *graders}
    if route in SIGNING:
        return graders
    if method != "GET" and path in ADMINISTERING:
        return {"admin"}
    if method == "DELETE" or route in OVERSEEING:
        return {"officer", "admin"}
    return {"photographer", *graders} | ({"officer"} if method == "GET" or route in READING else set())


@pytest.fixture
def operations(api_in_process):
    paths = api_in_process.app.openapi()["paths"]
    return {(m.upper(), path): each for path in paths for m, each in paths[path].items() if "security" in each}


def url_of(path, record_id, review_id="none"):
    return path.format(id=record_id, name="original", study="1.2", review_id=review_id)


def test_each_role_is_refused_exactly_what_is_beyond_it(programme, operations):
    for role in get_args(Role):
        caller = programme.colleague(role)
        refused = {each for each in operations if caller.request(each[0], url_of(each[1], "none")).status_code == 403}
        assert refused == {each for each in operations if role not in roles_that_may(*each)}, role
        allowed = {each["operationId"] for route, each in operations.items() if route not in refused}
        assert set(caller.get("/v1/key")["may"]) & {each["operationId"] for each in operations.values()} == allowed
    assert roles._PERMISSION_OF.keys() <= set(programme.get("/v1/key")["may"])


@pytest.mark.parametrize("another", ["clinic", "site"])
def test_another_clinics_or_sites_key_finds_nothing_on_any_route(programme, elsewhere, operations, another):
    programme.connect(elsewhere)
    if another == "site":
        with programme.store.database.write() as connection:
            for site in ("north", "south"):
                add_site(connection, programme.clinic, site, pacs_url=elsewhere.url)
        programme, stranger = (programme.colleague("admin", site=site) for site in ("north", "south"))
    else:
        stranger = Programme(programme.api, f"other-{programme.clinic}")
    exam = programme.exam(to=programme.exam(patient="P"))
    review, cube = programme.sign(exam), io.BytesIO()
    np.savez(cube, cube=np.random.default_rng(0).random((16, 16, 31)), wavelengths=np.arange(400, 701, 10))
    model = programme.request("POST", "/v1/spectral-models", files=[("cubes", cube.getvalue())] * 2).json()
    comparison = programme.post("/v1/comparisons", 202, jobs=exam["jobs"])
    fetching = programme.post("/v1/pacs-imports", 202, study_instance_uid="1.2")
    owned = (exam, exam["jobs"][0], exam["patient_id"], exam["deliveries"][0], model, comparison, fetching)
    ids = dict(address(each).rsplit("/", 1) for each in owned)
    before = programme.read(exam)

    for method, path in operations:
        collection, names_one, _ = path.partition("/{id}")
        if names_one:
            body = BODIES.get(path.rpartition("/")[2], {})
            reply, missing = (
                stranger.request(method, url_of(path, record_id, review["id"]), json=body)
                for record_id in (ids[collection], "none")
            )
            assert (reply.status_code, reply.json()["detail"]) == (404, missing.json()["detail"]), (method, path)
        elif method == "GET" and path in ids:
            assert stranger.get(path)["data"] == []
            stranger.get(path, 404, starting_after=ids[path])
    assert (stranger.found(), stranger.found(patient_id=exam["patient_id"]), stranger.patients("P")) == ([], [], {})
    own = stranger.job()
    stranger.patch(own, 404, exam_id=exam["id"])
    stranger.post("/v1/comparisons", 404, jobs=[own["id"], exam["jobs"][0]])
    stranger.post("/v1/exams/search", 404, starting_after=exam["id"])
    stranger.post("/v1/patients/search", 404, patient="P", starting_after=exam["patient_id"])
    stranger.job(expect=404, spectral_model=model["id"], analyses="spectral")
    assert programme.read(exam) == before


def test_a_camera_reads_only_what_it_sent(programme):
    camera, theirs = programme.colleague("camera", "Room 2"), programme.exam()
    own = camera.exam(patient="P")
    programme.sign(own, note="For the doctor.")
    assert camera.read(own)["review"] is None and camera.read(own["jobs"][0])["result"]
    assert [each["id"] for each in camera.get("/v1/exams")["data"]] == [own["id"]]
    assert [each["id"] for each in camera.post("/v1/jobs/search")["data"]] == own["jobs"]
    assert camera.read(theirs, 403)["code"] == camera.read(theirs["jobs"][0], 403)["code"] == "forbidden"
    camera.exam(to=theirs, expect=403)
    assert camera.get("/v1/key").items() >= {"name": "Room 2", "role": "camera", "clinic": programme.clinic}.items()


def test_the_command_names_a_key_and_gives_it_a_role(programme):
    key = programme.run("keys", "create", programme.clinic, "--name", "Grader 2", "--role", "grader").strip()
    shown = programme.request("GET", "/v1/key", {"Authorization": f"Bearer {key}"}).json()
    (line,) = (line for line in programme.run("keys", "list").splitlines() if line.startswith(shown["id"]))
    assert line.split("\t")[3:] == ["active", shown["role"], shown["name"]] == ["active", "grader", "Grader 2"]
