import io
import json

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from clinical.fields import SpectralModelFields
from clinical.spectral_models import draft_model
from core.analyses.spectral.colorimetry import SRGB_RESPONSE, to_levels
from core.analyses.spectral.model import load_model, version_of
from service.cli import app
from store import leases
from store.errors import RefusedError
from testkit.made_cubes import NM, made_cube, save_envi, save_mat, save_npz
from testkit.made_files import retina
from testkit.programme import address, instance
from testkit.support import finished, post_job
from worker.kinds.spectral_models import train_model


@pytest.fixture
def cubes(tmp_path):
    return [
        path
        for n, save in enumerate([save_npz, save_envi, save_mat])
        for path in save(tmp_path / f"eye{n}", made_cube(n))
    ]


def post_model(client, cubes, images=(), **fields):
    files = [("cubes", path.read_bytes()) for path in cubes] + [("images", path.read_bytes()) for path in images]
    return client.post("/v1/spectral-models", files=files, data={"clusters": "40", **fields})


def test_a_clinic_trains_uses_and_deletes_a_model(client, other_client, cubes):
    model = finished(client, post_model(client, cubes, reference="study 4"))
    assert (model["status"], model["input"]["reference"]) == ("succeeded", "study 4")
    validation, address = model["result"]["validation"], f"/v1/spectral-models/{model['id']}"
    assert validation["sam"] == validation["segmentation"]["sam"] < 0.75 * validation["affine"]["sam"]
    assert validation["scm"] > 0.99 and 0 < validation["sid"] < 0.01 and 0 < validation["rmse"] < 0.01
    assert version_of(client.get(f"{address}/model.npz").content) == model["result"]["model_version"]
    assert [each["id"] for each in client.get("/v1/spectral-models").json()["data"]] == [model["id"]]

    assert other_client.get("/v1/spectral-models").json()["data"] == []
    theirs = [other_client.get(address), other_client.get(f"{address}/model.npz"), other_client.delete(address)]
    assert {reply.status_code for reply in [*theirs, post_job(other_client, spectral_model=model["id"])]} == {404}

    job = finished(client, post_job(client, analyses="spectral", spectral_model=model["id"]))
    section = job["result"]["spectral"]
    assert (section["training_data"], section["model_version"]) == ("measured", model["result"]["model_version"])
    cube = client.get(job["artifacts"]["cube.npy"]).content
    assert client.delete(address).status_code == 204
    assert client.get(address).status_code == 404
    assert client.get(job["artifacts"]["cube.npy"]).content == cube

    spectrum = client.get(f"/v1/jobs/{job['id']}/spectrum", params={"x": 250, "y": 320}).json()
    assert spectrum == {"wavelengths_nm": list(NM), "reflectance": np.load(io.BytesIO(cube))[320, 250].tolist()}
    assert (
        client.get(f"/v1/jobs/{job['id']}/spectrum", params={"x": 0, "y": 0}).json()["code"] == "outside_field_of_view"
    )


def test_what_headers_show_is_refused_at_upload(client, cubes, tmp_path):
    Image.new("RGB", (50, 50)).save(image := tmp_path / "image.png")
    replies = {
        "too_few_cubes": post_model(client, cubes[:1]),
        "unreadable_cube": post_model(client, [*cubes, image]),
        "wavelength_mismatch": post_model(client, cubes + save_npz(tmp_path / "short", made_cube(0), NM[1:])),
        "shape_mismatch": post_model(client, cubes, images=[image] * 3),
    }
    for code, reply in replies.items():
        assert (reply.status_code, reply.json()["code"]) == (422, code)
    assert post_model(client, cubes, fuzziness="1").status_code == 422
    assert client.get("/v1/spectral-models").json()["data"] == []


def test_what_only_reading_shows_fails_the_model(client, cubes, tmp_path):
    model = finished(client, post_model(client, cubes + save_npz(tmp_path / "infrared", made_cube(0), NM + 500)))
    assert (model["status"], model["error"]["code"]) == ("failed", "wavelength_mismatch")
    assert model["error"]["detail"].startswith("Cube 4:")
    assert post_job(client, spectral_model=model["id"]).status_code == 409


def test_canceled_training_stops(store, clinic, cubes):
    files = {"cubes": cubes, "images": [], "masks": []}
    model, _ = store.create(draft_model(store, clinic, files, SpectralModelFields(clusters=40)))
    with store.transaction() as transaction:
        in_hand = leases.claim(transaction.connection, "training", "test", 60)
        transaction.cancel(model.id)
    with pytest.raises(RefusedError, match="canceled"):
        train_model(store, in_hand)


def test_the_command_trains_on_a_folder(cubes, tmp_path):
    Image.fromarray(to_levels(made_cube(1) @ SRGB_RESPONSE)).save(tmp_path / "eye1.rgb.png")
    Image.fromarray(np.tri(36, 40, dtype=bool)).save(tmp_path / "eye2.mask.png")
    out = tmp_path / "model.npz"
    out.write_bytes(b"an earlier model")
    arguments = ["train-spectral", str(tmp_path), str(cubes[0]), "--out", str(out), "--clusters", "40"]
    report = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    assert [(cube["pixels"], cube["registered_rgb"]) for cube in report["cubes"]] == [
        (1440, False),
        (1440, True),
        (666, False),
    ]
    assert load_model(out.read_bytes()).training_data == "measured"


def test_a_model_deleted_under_a_queued_job_costs_it_only_its_spectra(programme, elsewhere, cubes):
    programme.connect(elsewhere)
    files = [("cubes", path.read_bytes()) for path in cubes]
    model = programme.request("POST", "/v1/spectral-models", files=files, data={"clusters": "8"}).json()
    programme.work("training")
    job = programme.job(instance(retina(600, 600)), analyses="exudates,spectral", spectral_model=model["id"])
    programme.delete(address(model))
    job = programme.settled(job)
    assert (job["status"], [each["analysis"] for each in job["result"]["skipped"]]) == ("failed", ["spectral"])
    assert job["result"]["exudates"] and "pacs" in [each["target"] for each in job["deliveries"]]
