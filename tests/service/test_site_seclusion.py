"""What one site can learn of another, when both see the same patient. `test_roles` tries the other's ids."""

import io
import re
import zipfile

import pytest
from pypdf import PdfReader

from store.sites import add_site
from testkit.programme import UIDS, address, instance, left_eye

# Whatever the other site types begins so.
THEIRS = "zebra"
DETAILS = {
    "patient_name": "Zebra, Given",
    "birth_date": "1951-07-23",
    "accession": "zebra-accession",
    "referrer": "zebra-referrer",
    "reference": "zebra-reference",
}
SEARCHES = (
    *(("/v1/exams/search", {"order": order}) for order in ("newest", "worst", "signed", "due")),
    *(("/v1/exams/search", {"finding": code}) for code in ("different_eye", "different_name", "similar_patient")),
    *(("/v1/exams/search", {"level": "urgent"}), ("/v1/exams/search", {"follow_up": "pending"})),
    *((f"/v1/{kind}/search", {"patient": text}) for kind in ("exams", "jobs", "patients") for text in ("p-", THEIRS)),
    *(("/v1/jobs/search", {"reference": DETAILS["reference"]}), ("/v1/exams/next", {"peek": True})),
)


@pytest.fixture
def sites(programme, elsewhere):
    """An admin's key of each site, which is the most that a site can have."""
    programme.connect(elsewhere)
    with programme.store.database.write() as connection:
        add_site(connection, programme.clinic, "own")
        add_site(connection, programme.clinic, "zebra-site", pacs_url=elsewhere.url, telephone="zebra-telephone")
    return [programme.colleague("admin", f"Desk at {site}", site=site) for site in ("own", "zebra-site")]


def text_of(content):
    if content.startswith(b"%PDF"):
        return "\n".join(page.extract_text() for page in PdfReader(io.BytesIO(content)).pages)
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        return "\n".join(name + text_of(archive.read(name)) for name in archive.namelist())
    return content.decode(errors="replace")


def all_seen_by(site, exam):
    """Every reading route's reply, for the site's own records, by the request."""
    ids = {"exams": exam["id"], "jobs": exam["jobs"][0], "patients": exam["patient_id"]}
    paths = [path for path, methods in site.api.app.openapi()["paths"].items() if "security" in methods.get("get", {})]
    urls = [path for path in paths if "{" not in path] + ["/v1/statistics?since=2020-01-01&until=2025-12-31"]
    urls += [path.format(id=ids[kind]) for path in paths for kind in ids if re.match(f"/v1/{kind}/{{id}}[^{{]*$", path)]
    urls = [url.replace("/spectrum", "/spectrum?x=1&y=1") for url in urls]
    replies = {url: site.request("GET", url) for url in urls + list(site.read(exam)["artifacts"].values())}
    replies |= {f"{path} {body}": site.request("POST", path, json=body) for path, body in SEARCHES}
    replies["spreadsheet"] = site.request("POST", "/v1/exams/search", {"Accept": "text/csv"}, json={})
    assert {name: reply.text for name, reply in replies.items() if reply.status_code in (401, 404, 422, 500)} == {}
    return {name: text_of(reply.content) for name, reply in replies.items()}


def keep_busy(programme, other):
    """Gives the other site records of every kind, and returns their ids."""
    earlier = other.exam(left_eye(another=True), patient="P-1", taken_at="2022-03-04", **DETAILS)
    similar = other.exam(patient="p-1", taken_at="2024-05-06", **DETAILS)
    waiting = other.exam(patient="P-zebra", taken_at="2024-05-06")
    review = programme.colleague("grader", "Zebra grader").sign(earlier, "urgent", note="zebra-note")
    made = [
        *(earlier, similar, waiting, review),
        other.post("/v1/comparisons", 202, jobs=earlier["jobs"] + similar["jobs"]),
        other.post("/v1/pacs-imports", 202, study_instance_uid="1.2", reference="zebra-import"),
        other.stow(instance(PatientID="P-1", PatientName="Zebra^Given", StudyDate="20200101", **UIDS)),
    ]
    other.work()
    jobs, deliveries = (other.get(f"/v1/{kind}", limit=100)["data"] for kind in ("jobs", "deliveries"))
    return [each["id"] for each in made + jobs + deliveries] + [similar["patient_id"], waiting["patient_id"]]


def test_nothing_that_a_site_reads_holds_anything_of_the_other(programme, sites):
    own, other = sites
    marks = [*keep_busy(programme, other), THEIRS, "1951", "2022-03-04", "March 2022", "different_eye"]
    exam = own.exam(left_eye(), patient="P-1", taken_at="2024-05-06", patient_name="Own, Given")
    programme.sign(exam, "refer")
    for taken_at in ("2023-01-01", "2025-01-01"):
        theirs = other.exam(patient="P-zebra", taken_at=taken_at)["jobs"]
        marks += [*theirs, programme.post("/v1/comparisons", 202, jobs=exam["jobs"] + theirs)["id"]]
    whole = programme.settled(exam)
    assert whole["history"]["left"] and "different_eye" in [each["code"] for each in whole["warnings"]]

    seen = all_seen_by(own, exam)
    leaks = {
        name: found
        for name, text in seen.items()
        if (found := [mark for mark in marks if re.search(rf"\b{mark}\b", text, re.IGNORECASE)])
    }
    assert leaks == {}
    assert whole["history"]["left"]["comparison_id"] not in "".join(seen.values())
    assert own.request("GET", f"{address(exam['patient_id'])}/export").status_code == 403
    assert own.request("DELETE", address(exam["patient_id"])).status_code == 403


def test_the_other_sites_work_changes_no_count_or_list(programme, sites):
    own, other = sites
    exam = own.exam(patient="P-2", taken_at="2024-05-06")
    programme.sign(exam)

    def steady():
        """Without what tells the time, and without the trail of this very reading."""
        seen = all_seen_by(own, exam)
        seen["/metrics"] = re.sub("fundusight_queue_age_seconds.*", "", seen["/metrics"])
        return {name: text for name, text in seen.items() if not re.search("audit|export|artifacts|spectrum", name)}

    before = steady()
    keep_busy(programme, other)
    after = steady()
    assert {name: (before[name], after[name]) for name in before if before[name] != after[name]} == {}


def test_what_two_sites_both_send_is_not_taken_for_a_repeat(sites):
    content = instance(PatientID="P-1", **UIDS)
    stored = [site.stow(content) for site in sites]
    assert [job["site"] for job in stored] == ["own", "zebra-site"] and stored[0]["exam_id"] != stored[1]["exam_id"]
    posted = [site.request("POST", "/v1/jobs", {"Idempotency-Key": "1"}, files={"image": content}) for site in sites]
    assert [reply.json()["site"] for reply in posted] == ["own", "zebra-site"]


def test_a_site_cannot_ask_for_another_or_fetch_from_the_pacs_that_they_share(sites):
    own, _ = sites
    for site in ("zebra-site", "no-such-site"):
        refusals = (
            own.job(expect=422, site=site),
            own.get("/v1/statistics", 422, site=site),
            own.post("/v1/pacs-imports", 422, study_instance_uid="1.2", site=site),
        )
        assert {each["code"] for each in refusals} == {"unknown_site"}
    assert own.post("/v1/pacs-imports", 409, study_instance_uid="1.2")["code"] == "not_configured"
