"""The speed benchmark stops when the service did less than a row says."""

import httpx
import pytest

from benchmarks.speed import calls

FUNDUS = {"image": {"kind": "fundus"}, "skipped": []}


def answering(result):
    record = {"id": "job_1", "status": "succeeded", "error": None, "result": result}
    return httpx.Client(
        base_url="http://service", transport=httpx.MockTransport(lambda _: httpx.Response(200, json=record))
    )


@pytest.mark.parametrize("change", [{"image": {"kind": "other"}}, {"skipped": [{"code": "wide_field"}]}])
def test_a_job_that_succeeds_without_its_analyses_is_not_timed(change):
    assert calls.analysed(answering(FUNDUS), b"picture")["result"] == FUNDUS
    with pytest.raises(RuntimeError, match="did not measure what it says"):
        calls.analysed(answering(FUNDUS | change), b"picture")


def test_a_comparison_that_gives_up_is_not_timed():
    with pytest.raises(RuntimeError, match="too_poor"):
        calls.compared(answering({"alignment": None, "doubt": "too_poor"}), [])
