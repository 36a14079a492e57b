"""Jobs that arrive and run while processes are killed, and a job that kills its own worker."""

import hashlib
import secrets
from collections.abc import Callable
from functools import partial

import httpx

from benchmarks.faults.traffic import Finding, Json, all_jobs, await_end, metric, photograph, post_until_acknowledged
from testkit.deployments import Deployment

_FULL_EVERY = 10
_ALL_ANALYSES = "quality,vessels,exudates,drusen,spectral"


class Jobs:
    """A `Load` of uploads. Their results must equal those of the same jobs run in peace."""

    def __init__(self, deployment: Deployment, *, each_burst: int) -> None:
        self._client = deployment.api.client(f"kills-{secrets.token_hex(4)}")
        self._each_burst = each_burst
        self._ids: dict[int, str] = {}
        calm = deployment.api.client("calm")
        self._expected = {
            analyses: _essence(calm, await_end(calm, _post(calm, secrets.token_hex(8), analyses)))
            for analyses in ("quality", _ALL_ANALYSES)
        }

    def burst(self, number: int) -> list[Callable[[], None]]:
        first = number * self._each_burst
        # The last job shows that the workers are back. The burst before it must end too, since a job that is in hand
        # at three kills is taken for their cause.
        for earlier in (first - 1, *range(first - 2 * self._each_burst, first - self._each_burst)):
            if earlier in self._ids:
                await_end(self._client, self._ids[earlier])
        return [partial(self._upload, first + place) for place in range(self._each_burst)]

    def finding(self) -> Finding:
        whole = sum(
            _essence(self._client, await_end(self._client, job_id)) == self._expected[_analyses_of(number)]
            for number, job_id in self._ids.items()
        )
        stored = all_jobs(self._client)
        errors = "".join(f"; one failed with `{job['error']['code']}`" for job in stored if job["error"])
        endings = metric(self._client, 'fundusight_ended_total{kind="job",status="succeeded"}')
        return Finding(
            f"{len(self._ids)} jobs under those kills",
            f"{len(stored)} stored, {endings:.0f} endings, {whole} equal to an undisturbed run's{errors}",
            len(self._ids) == len(stored) == endings == whole,
        )

    def _upload(self, number: int) -> None:
        self._ids[number] = _post(self._client, str(number), _analyses_of(number))


def poison_job(deployment: Deployment, *, others: int) -> Finding:
    client = deployment.api.client("poison")
    poison = post_until_acknowledged(client, photograph(), secrets.token_hex(8), reference="crash")
    ids = [post_until_acknowledged(client, photograph(), secrets.token_hex(8)) for _ in range(others)]
    code = (await_end(client, poison)["error"] or {}).get("code")
    finished = sum(await_end(client, each)["status"] == "succeeded" for each in ids)
    deaths = sum(line["message"] == "A worker died" and line["record_id"] == poison for line in deployment.logged())
    return Finding(
        "A job that kills its worker",
        f"`{code}` after {deaths} attempts; {finished} of {others} others succeeded",
        (code, deaths, finished) == ("worker_crashed", 3, others),
    )


def _analyses_of(number: int) -> str:
    return "quality" if number % _FULL_EVERY else _ALL_ANALYSES


def _post(client: httpx.Client, key: str, analyses: str) -> str:
    return post_until_acknowledged(client, photograph(), key, analyses=analyses)


def _essence(client: httpx.Client, job: Json) -> tuple[str, Json, dict[str, bytes]]:
    """The status, the result, and the upload and masks as served."""
    names = {"original", "fov.png", "vessels.png", "exudates.png"} & set(job["artifacts"])
    files = {name: hashlib.sha256(client.get(job["artifacts"][name]).content).digest() for name in names}
    return job["status"], job["result"], files
