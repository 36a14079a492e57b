"""Damaged uploads."""

import random
from collections import Counter

import httpx

from benchmarks.faults.traffic import Finding, all_jobs, await_end, dicom, photograph, post
from testkit.deployments import Deployment

_SIDE = 160
_UNCLEAR = {"internal_error", "worker_crashed", "time_limit"}


def damaged_uploads(deployment: Deployment, *, count: int, seed: int = 0) -> Finding:
    chance = random.Random(seed)
    client = deployment.api.client("damage")
    samples = [photograph(_SIDE, name) for name in ("JPEG", "PNG", "TIFF", "BMP", "PPM", "WEBP", "JPEG2000")]
    samples += [photograph(_SIDE, progressive=True), photograph(_SIDE, "TIFF", compression="tiff_lzw")]
    samples += [dicom(compressed=False), dicom(compressed=True)]
    errors_before = _errors_logged(deployment)
    responses = [_send(client, _damage(chance.choice(samples), chance), number) for number in range(count)]
    jobs = [await_end(client, job["id"]) for job in all_jobs(client)]
    codes = Counter(job["error"]["code"] for job in jobs if job["error"])
    refused = sum(response.is_client_error for response in responses)
    bad = sum(response.is_server_error for response in responses) + sum(codes[code] for code in _UNCLEAR)
    errors = _errors_logged(deployment) - errors_before
    return Finding(
        f"{count:,} damaged uploads in eleven encodings, some by STOW-RS",
        f"{refused} refused at upload, {codes.total()} failed in decoding, {len(jobs) - codes.total()} still readable; "
        f"{bad} with a 5xx, crash or hang; {errors} errors logged",
        bad == errors == 0,
    )


def _send(client: httpx.Client, content: bytes, number: int) -> httpx.Response:
    """Every other DICOM file goes by STOW-RS, as an instance and study of its own."""
    if number % 2 or b"DICM" not in content[:200]:
        return post(client, content)
    body = b"--edge\r\nContent-Type: application/dicom\r\n\r\n%s\r\n--edge--" % content
    headers = {"Content-Type": 'multipart/related; type="application/dicom"; boundary=edge'}
    return client.post(
        "/dicomweb/studies", content=body.replace(b"2.25.100000", b"2.25.1%05d" % number), headers=headers
    )


def _errors_logged(deployment: Deployment) -> int:
    return sum(line["level"] in ("ERROR", "CRITICAL") for line in deployment.logged())


def _damage(content: bytes, chance: random.Random) -> bytes:
    """Cut short, or with bytes overwritten, dropped or inserted; half the time among the headers."""
    data = bytearray(content)
    reach = chance.choice([min(700, len(data)), len(data)])
    at, length = chance.randrange(reach), chance.choice([1, 2, 4, 64])
    match chance.randrange(5):
        case 0:
            del data[at:]
        case 1:
            del data[at : at + length]
        case 2:
            data[at:at] = chance.randbytes(length)
        case 3:
            data[at : at + length] = chance.choice([b"\0", b"\xff"]) * length
        case _:
            for _ in range(length):
                data[chance.randrange(reach)] = chance.randrange(256)
    return bytes(data)
