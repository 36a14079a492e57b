"""The audit trail over HTTP."""

from testkit.programme import Programme, address


def test_an_officer_sees_which_person_did_what_even_after_erasing_the_patient(programme):
    officer, exam, other = programme.colleague("officer", "Officer"), programme.exam(patient="P"), programme.exam()
    programme.colleague("grader", "Grader 1").sign(exam, "refer")
    programme.colleague("photographer", "grader 1").read(exam)
    programme.colleague("grader", "Grader 2").read(other)
    officer.sign(exam, "refer", 403)
    officer.delete(address(exam["patient_id"]))

    theirs = officer.post("/v1/audit/search", person="GRADER 1")["data"]
    assert {(each["name"], each["action"]) for each in theirs} >= {("Grader 1", "review"), ("Grader 1", "get_exam")}
    assert {each["exam_id"] for each in theirs} == {exam["id"]} and len({each["actor"] for each in theirs}) == 2
    about = officer.get("/v1/audit", patient_id=exam["patient_id"])["data"]
    assert {each["name"] for each in about} == {"Admin", "Grader 1", "Officer"}
    assert [each["name"] for each in officer.get("/v1/audit", action="search_audit")["data"]] == ["Officer"]
    stranger = Programme(programme.api, f"other-{programme.clinic}")
    assert stranger.get("/v1/audit", record_id=other["id"])["data"] == []


def test_pages_give_the_whole_trail_newest_first(programme):
    exam = programme.exam()
    for number in range(4):
        programme.colleague("grader", f"Grader {number}").read(exam)
    written = programme.audit("--record", exam["id"])
    found, page = [], {"has_more": True}
    while page["has_more"]:
        after = found[-1]["id"] if found else None
        page = programme.post("/v1/audit/search", record_id=exam["id"], limit=2, starting_after=after)
        found += page["data"]
    assert [each["id"] for each in found] == [each["id"] for each in reversed(written)] and len(found) > 4
    between = programme.post("/v1/audit/search", record_id=exam["id"], since=found[2]["at"], until=found[0]["at"])
    assert between["data"] == found[1:3]
    programme.get("/v1/audit", 422, patient="P")
    programme.get("/v1/audit", 422, since="0001-01-01T00:00:00+14:00")


def test_the_trail_keeps_a_first_reading_from_someone_who_may_read_second(programme, elsewhere):
    programme.connect(elsewhere)
    programme.run("clinics", "set", programme.clinic, "--second-reading", "0")
    officer, exam = programme.colleague("officer"), programme.exam(patient="P")
    programme.colleague("grader", "Grader 1").sign(exam, "urgent")
    officer.get("/v1/deliveries")
    telling = {exam["id"], *(each["id"] for each in officer.read(exam)["deliveries"])}

    def actions(reader):
        entries = reader.get("/v1/audit", record_id=exam["id"])["data"]
        return {each["action"] for each in entries if each["record_id"] in telling}

    assert actions(officer) >= {"review", "list_deliveries"} and actions(programme) == set()
    programme.run("clinics", "set", programme.clinic, "--second-reading", "off")
    assert actions(programme) == actions(officer)
    assert programme.read(exam)["standing"] == {"stage": "signed", "level": "urgent", "report": "final"}
