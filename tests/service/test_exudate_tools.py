import io

import cv2
import numpy as np
import pytest
from PIL import Image

from testkit.exudative import exudative_retina
from testkit.support import finished, post_job

TRIANGLE = {"polygon": [{"x": 600, "y": 400}, {"x": 640, "y": 400}, {"x": 600, "y": 430}]}


def png(array):
    buffer = io.BytesIO()
    Image.fromarray(array).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def owner(service):
    with service.client("exudate-tools") as session:
        yield session


@pytest.fixture(scope="module")
def job(owner):
    return finished(owner, post_job(owner, png(exudative_retina()[0]), analyses="exudates,vessels"))


def evaluate(client, job, subject=None, **masks):
    files = {name: ("mask.png", png(mask)) for name, mask in masks.items()}
    return client.post(f"/v1/jobs/{job['id']}/evaluations", files=files, data={"subject": subject} if subject else {})


def download(client, job, name):
    return np.asarray(Image.open(io.BytesIO(client.get(job["artifacts"][name]).content))) > 0


def test_exudates_are_scored_against_the_truth(owner, job):
    truth, found = exudative_retina()[1].copy(), download(owner, job, "exudates.png")
    truth[400:420, 600:630] = truth[:3, :3] = True
    scores = evaluate(owner, job, mask=truth).raise_for_status().json()
    assert job["result"]["exudates"]["present"]
    assert (scores["subject"], scores["within"], scores["truth_outside_px"]) == ("exudates", "field_of_view", 9)
    assert scores["pixels"]["true_positives"] == (truth & found).sum() > 0
    assert scores["lesions"]["largest_false_negative"] == {"x": 614.5, "y": 409.5, "area_px": 600}


def test_vessels_are_scored_within_the_users_mask(owner, job):
    truth = download(owner, job, "vessels.png")
    truth[700:] = False
    within = np.zeros_like(truth)
    within[:700] = True
    pixels = evaluate(owner, job, "vessels", within=within, mask=truth).raise_for_status().json()["pixels"]
    assert pixels["dice"] == 1
    assert pixels["true_positives"] + pixels["true_negatives"] == within.sum()


def test_a_masks_classes_are_named_and_can_be_chosen(owner, job):
    classes = download(owner, job, "exudates.png").astype(np.uint8)
    classes[400:420, 600:630] = 2
    files = {"mask": ("mask.png", cv2.imencode(".png", classes)[1].tobytes())}
    refused, scored = (
        owner.post(f"/v1/jobs/{job['id']}/evaluations", files=files, data=data) for data in ({}, {"classes": "1"})
    )
    assert (refused.status_code, refused.json()["values"]) == (422, {"classes": ["1", "2"]})
    assert scored.json()["pixels"]["dice"] == 1


def test_what_cannot_be_scored_is_refused_by_cause(owner, job):
    truth = exudative_retina()[1]
    refusals = {
        "mask_size_mismatch": evaluate(owner, job, mask=truth[:-1]),
        "mask_inverted": evaluate(owner, job, mask=~truth),
        "mask_empty": evaluate(owner, job, mask=truth, within=np.zeros_like(truth)),
        "not_analysed": evaluate(owner, job, "drusen", mask=truth),
        "invalid_request": evaluate(owner, job, within=truth),
    }
    assert {code: (each.status_code, each.json()["code"]) for code, each in refusals.items()} == {
        code: (422, code) for code in refusals
    }


def test_an_exudate_is_brighter_than_plain_retina(owner, job):
    contours, _ = cv2.findContours(exudative_retina()[1].view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    outline = {"polygon": [{"x": x, "y": y} for x, y in max(contours, key=cv2.contourArea)[:, 0].tolist()]}
    exudate, plain = (owner.post(f"/v1/jobs/{job['id']}/regions", json=each).json() for each in (outline, TRIANGLE))
    assert len(exudate["features"]) == 13
    assert exudate["features"]["green_difference"] > 25 > 5 > abs(plain["features"]["green_difference"])
    assert plain["geometry"]["area_px"] == 600
    assert plain["scale"] == job["result"]["exudates"]["scale"]


def test_a_line_is_no_region(owner, job):
    response = owner.post(f"/v1/jobs/{job['id']}/regions", json={"polygon": TRIANGLE["polygon"][:2]})
    assert (response.status_code, response.json()["code"]) == (422, "invalid_request")


def test_another_clinic_finds_nothing(client, job):
    assert evaluate(client, job, mask=exudative_retina()[1]).status_code == 404
    assert client.post(f"/v1/jobs/{job['id']}/regions", json=TRIANGLE).status_code == 404
