from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import binomtest

from core.screening.shares import Share


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(0, 1000), st.integers(0, 1000))
def test_the_interval_is_scipys(hits, misses):
    share = Share.counted(hits, hits + misses)
    expected = binomtest(hits, hits + misses).proportion_ci(method="wilson") if hits + misses else (None, None)
    assert (share.low, share.high) == approx(tuple(expected), abs=1e-6)
