"""Which tests are slow, and fixtures of the service. They import it only when used, which keeps tests of core quick."""

import gc
import os
import shutil
import uuid
from pathlib import Path

import hypothesis
import pytest

# As in the product: with a process on each core, the libraries' own threads would only spin.
os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
# The same examples on every machine, and no deadline for a busy one to miss.
hypothesis.settings.load_profile("ci")

# What only `make test-all` runs, besides the tests that are marked by hand.
_SLOW_FIXTURES = {"postgres", "redis", "s3", "fhir", "follow", "with_toy_analysis"}
_SLOW_PARAMETERS = {"postgresql", "production", "s3"}
_SLOW_PATHS = (
    "tests/console/",
    "tests/releases/test_0_1_0.py",
    "tests/service/test_faults.py",
    "tests/service/test_orthanc.py",
    "tests/service/test_programme.py",
    "tests/training/",
)
# So that `make test` still tries the console and the manual.
_NEVER_SLOW = (
    "tests/console/test_files.py",
    "tests/console/test_main_paths.py",
    "tests/console/test_languages.py::test_every_sentence",
    "tests/test_manual.py::test_the_readme",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _is_slow(item):
            item.add_marker(pytest.mark.slow)


def _is_slow(item):
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return not item.nodeid.startswith(_NEVER_SLOW) and (
        item.nodeid.startswith(_SLOW_PATHS)
        or not _SLOW_FIXTURES.isdisjoint(item.fixturenames)
        or any(isinstance(each, str) and each in _SLOW_PARAMETERS for each in parameters)
    )


def pytest_collection_finish():
    # Otherwise each full collection of garbage walks every library and test that has been loaded.
    gc.freeze()


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """The default deployment, shared by all tests: leave it running."""
    from testkit.programs import Service

    with Service(tmp_path_factory.mktemp("service"), log_level="DEBUG") as running:
        yield running


@pytest.fixture(scope="session")
def with_toy_analysis(tmp_path_factory):
    """The service, run from a copy of the source that has one more folder and one more line."""
    from testkit.programs import Service

    product, root = Path(__file__).parents[1], tmp_path_factory.mktemp("source")
    for package in ("core", "store", "clinical", "worker", "service"):
        shutil.copytree(product / package, root / package)
    shutil.copytree(product / "testkit/toy_analysis", root / "core/analyses/highlights")
    catalogue = root / "core/pipeline/catalogue.py"
    catalogue.write_text(catalogue.read_text().replace('    "spectral",\n', '    "spectral",\n    "highlights",\n'))
    with Service(root, environment={"PYTHONPATH": str(root), "PYTHONSAFEPATH": "1"}) as running:
        yield running


@pytest.fixture
def clinic():
    """The name of a clinic that no other test uses."""
    return f"clinic-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def client(service, clinic):
    with service.client(clinic) as session:
        yield session


@pytest.fixture
def other_client(service, clinic):
    """Another clinic's client."""
    with service.client(f"other-{clinic}") as session:
        yield session


@pytest.fixture
def store(tmp_path, clinic):
    """An empty store that knows `clinic`, with no workers."""
    from store.clinics import add_clinic
    from testkit.databases import on_new_database
    from worker.wiring import open_store

    opened = open_store(on_new_database(tmp_path / "data"))
    with opened.database.write() as connection:
        add_clinic(connection, clinic)
    yield opened
    opened.database.close()


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    from testkit.servers import Postgres, postgres_program
    from testkit.support import require_program

    require_program(postgres_program("postgres"))
    with Postgres(tmp_path_factory.mktemp("postgres"), flushes=False) as server:
        yield server


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    from testkit.servers import Redis
    from testkit.support import require_program

    require_program("redis-server")
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    from testkit.servers import Seaweed
    from testkit.support import require_program

    require_program("weed")
    with Seaweed(tmp_path_factory.mktemp("s3")) as server, pytest.MonkeyPatch.context() as patch:
        for name, value in server.environment.items():
            patch.setenv(name, value)
        yield server


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    """A default deployment whose processes may be killed."""
    from testkit.deployments import default_on

    with default_on(tmp_path_factory.mktemp("default"), workers=1) as deployment:
        yield deployment


@pytest.fixture(scope="session")
def production(tmp_path_factory, postgres, redis, s3):
    """An API alone and a group of workers, on PostgreSQL, Redis and S3, with no disk in common."""
    from testkit.deployments import production_on

    with production_on(tmp_path_factory.mktemp("production"), postgres, redis, s3, groups=1) as deployment:
        yield deployment
