from testkit.made_visits import pages_of
from testkit.programme import address, left_eye


def previous(programme, exam):
    history = programme.settled(exam)["history"]
    assert history["right"] is None
    return history["left"] and history["left"]["previous_exam_id"]


def test_an_eye_is_compared_with_its_last_accepted_visit_in_whatever_order_they_arrive(programme):
    latest = programme.exam(left_eye(3), patient="P", taken_at="2024-01-01")
    assert previous(programme, latest) is None
    first = programme.exam(left_eye(), patient="P", taken_at="2021-01-01")
    programme.exam(patient="P", taken_at="2023-01-01")
    left = programme.read(latest)["history"]["left"]
    assert (left["jobs"], left["result"]["same_eye"]) == (first["jobs"] + latest["jobs"], True)
    assert previous(programme, first) is None and programme.read(latest)["warnings"] == []

    stray = programme.exam(left_eye(another=True), patient="P", taken_at="2022-01-01")
    assert (previous(programme, stray), previous(programme, latest)) == (first["id"], stray["id"])
    assert [each["code"] for each in stray["warnings"]] == ["different_eye"]
    assert programme.found(finding="different_eye") == [latest["id"], stray["id"]]

    programme.patch(stray, patient="Q")
    assert (previous(programme, stray), previous(programme, latest)) == (None, first["id"])
    assert programme.found(finding="different_eye") == []
    assert len(programme.get("/v1/comparisons")["data"]) == 1


def test_a_warning_goes_with_the_visit_that_caused_it(programme):
    stray, later = (programme.exam(left_eye(another=another), patient="P") for another in (True, False))
    assert programme.found(finding="different_eye") == [later["id"]]
    programme.delete(address(stray))
    assert (previous(programme, later), programme.found(finding="different_eye")) == (None, [])


def test_another_eye_that_is_found_later_reopens_a_signed_report_which_warns_of_it(programme):
    signed = programme.exam(left_eye(), patient="P")
    programme.sign(signed)
    programme.exam(left_eye(another=True), patient="P", taken_at="2021-01-01")
    (page,) = pages_of(programme.request("GET", f"{address(signed)}/artifacts/report.pdf").content)
    assert "PRELIMINARY" in page and "The left eye is not the one photographed on 1 January 2021" in page


def test_a_comparison_says_when_one_eye_is_filed_under_two_patients(programme):
    jobs = [programme.job(left_eye(turn), patient=patient) for turn, patient in ((0, "A"), (3, "B"))]
    programme.work()
    comparison = programme.settled(programme.post("/v1/comparisons", 202, jobs=[job["id"] for job in jobs]))
    assert [each["code"] for each in comparison["warnings"]] == ["one_eye_two_patients"]
    programme.patch(jobs[1], patient="A")
    assert programme.read(comparison)["warnings"] == []
