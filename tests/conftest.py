"""Which tests are slow, and fixtures of the service. They import it only when used, which keeps tests of core quick."""

import gc
import os
import shutil
import uuid
from pathlib import Path

import pytest

# As in the product: with a process on each core, the libraries' own threads would only spin.
os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")

_SLOW_FIXTURES = {"postgres", "redis", "s3", "with_toy_analysis", "new_page", "driver"}
_SLOW_PARAMETERS = {"postgresql", "production", "s3"}
# Chromium walks the console's main paths in `make test` too.
_QUICK_FILES = {"test_main_paths.py"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test is slow if it needs production's servers, a browser or a second copy of the product."""
    for item in items:
        values = item.callspec.params.values() if hasattr(item, "callspec") else ()
        names = {value for value in values if isinstance(value, str)}
        is_costly = _SLOW_FIXTURES & set(item.fixturenames) or _SLOW_PARAMETERS & names
        if is_costly and item.path.name not in _QUICK_FILES:
            item.add_marker(pytest.mark.slow)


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
    from store.settings import Settings
    from worker.wiring import open_store

    opened = open_store(Settings(data_dir=tmp_path / "data"))
    opened.database.migrate()
    with opened.database.write() as connection:
        add_clinic(connection, clinic)
    yield opened
    opened.database.close()


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    from testkit.servers import Postgres, postgres_program
    from testkit.support import require_program

    require_program(postgres_program("postgres"))
    with Postgres(tmp_path_factory.mktemp("postgres")) as server:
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
