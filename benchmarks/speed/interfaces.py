"""Exams, comparisons, DICOMweb and the command line, at 12 MP."""

import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import httpx

from benchmarks.speed import calls
from benchmarks.speed.measures import Row, median_f, require, timed_f
from benchmarks.speed.photographs import as_dicom, jpegs
from testkit.programs import Service
from training.common.datasets import samples


def by_interface(service: Service, client: httpx.Client) -> Iterator[Row]:
    took = median_f(partial(calls.examined, client), [jpegs(4) for _ in range(3)])
    yield Row("An exam of four photographs", took, "F")
    pairs = [[calls.analysed(client, image) for _ in range(2)] for image in jpegs(3)]
    yield Row("A comparison of two", median_f(partial(calls.compared, client), pairs), "F")

    stored: list[calls.Job] = []
    yield Row("STOW-RS to all results", median_f(_store(client, stored), map(as_dicom, jpegs(3))), "F")
    for name in ("seg.dcm", "report.dcm"):
        yield Row(f"`{name}`", median_f(partial(calls.download, client, name=name), stored), "F")
    yield Row("`fundusight analyze`, one file", _command_line_f(service, files=1, runs=3), "F")
    yield Row("`fundusight analyze`, 16 files", _command_line_f(service, files=16, runs=1), "F")


def validation(service: Service, photographs: int = 1000) -> Row:
    chosen = samples("odir_full", "test")[:photographs]
    with tempfile.TemporaryDirectory() as folder:
        labels = Path(folder, "labels.csv")
        labels.write_text("".join(["image,outcome\n", *(f"{sample.path.name},routine\n" for sample in chosen)]))
        arguments = "validate", str(chosen[0].path.parent), "--labels", str(labels), "--out", folder
        took = timed_f(lambda each: service.run(*each).check_returncode(), arguments)
        require(json.loads(Path(folder, "validation.json").read_text())["visits"] == photographs, "some were left out")
    return Row(f"`fundusight validate`, each of {photographs:,} photographs of 512 px", took / photographs, "F", 0.09)


def _store(client: httpx.Client, stored: list[calls.Job]) -> Callable[[bytes], None]:
    def store(instance: bytes) -> None:
        body = b"--part\r\nContent-Type: application/dicom\r\n\r\n" + instance + b"\r\n--part--"
        media_type = 'multipart/related; type="application/dicom"; boundary=part'
        client.post("/dicomweb/studies", content=body, headers={"Content-Type": media_type}).raise_for_status()
        stored.append(calls.ended(client, client.get("/v1/jobs?limit=1").json()["data"][0]))
        require(stored[-1]["input"]["sop_instance_uid"].encode() in instance, "the instance became no job")

    return store


def _command_line_f(service: Service, *, files: int, runs: int) -> float:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as out:
        for index, image in enumerate(jpegs(files)):
            Path(folder, f"{index}.jpg").write_bytes(image)
        took = median_f(lambda path: service.run("analyze", path, "--out", out).check_returncode(), [folder] * runs)
        require(len(list(Path(out).glob("*/exudates.png"))) == files, "not every file was screened")
        return took
