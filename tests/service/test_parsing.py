import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.http.waiting import seconds_to_wait
from store.errors import RefusedError
from worker.multipart import PartSplitter

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
# Longer than MIME allows, as Orthanc's is.
BOUNDARY = b"b" * 73
pieces = st.lists(st.sampled_from([b"\r\n", b"--", b"\r", BOUNDARY[:-1] + b"c", b"a: b", b"\0\xff"]), max_size=8)


def split(folder, body, step, limit=1000, **options):
    splitter = PartSplitter(BOUNDARY, folder, lambda _: limit, **options)
    try:
        parts = [part for at in range(0, len(body), step) for part in splitter.feed(body[at : at + step])]
    finally:
        splitter.close()
    return [part.path.read_bytes() for part in parts]


def body_of(contents):
    opening = b"\r\n--" + BOUNDARY
    return b"".join(opening + b"\r\nContent-Type: a/b\r\n\r\n" + content for content in contents) + opening + b"--"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("parts")


@seeded
@given(contents=st.lists(pieces.map(b"".join), min_size=1, max_size=3), step=st.integers(1, 300))
def test_parts_come_out_as_they_went_in_however_the_body_is_cut(folder, contents, step):
    assert split(folder, body_of(contents), step) == contents
    assert split(folder, body_of(contents), step, limit=5, cut_oversize=True) == [each[:6] for each in contents]


@seeded
@given(at=st.integers(0, 260), dropped=st.integers(0, 9), junk=st.binary(max_size=9) | pieces.map(b"".join))
def test_a_damaged_body_is_split_or_refused(folder, at, dropped, junk):
    body = body_of([b"one", b"two"])
    try:
        assert len(split(folder, body[:at] + junk + body[at + dropped :], 64)) <= 2
    except RefusedError as error:
        assert error.code == "malformed_body"


@pytest.mark.parametrize(
    ("prefer", "seconds"),
    [
        (None, 0),
        ("wait=10", 10),
        ('respond-async, WAIT = "7"; x=1, handling=lenient', 7),
        ("wait", 60),
        ("wait=" + "9" * 5000, 60),
        ("wait=-1", 0),
        ("await=5", 0),
    ],
    ids=lambda value: str(value)[:20],
)
def test_prefer_is_read_as_a_list(prefer, seconds):
    assert seconds_to_wait(prefer) == seconds


@seeded
@given(st.text(alphabet='wait=,; "0189²-', max_size=20))
def test_any_preference_gives_a_bounded_wait(prefer):
    assert 0 <= seconds_to_wait(prefer) <= 60
