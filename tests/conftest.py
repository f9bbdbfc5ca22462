import os
import shutil

import pytest
from hypothesis import settings

from memagen.runtime import Runtime
from memagen.store.database import Store
from tests.support.command import Command
from tests.support.scripted import ScriptedModel

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Keep each test's store in a real PostgreSQL.")


def pytest_configure(config):
    config.addinivalue_line("markers", "sqlite: is about the SQLite file itself, so --postgres leaves it out")


def pytest_collection_modifyitems(config, items):
    if config.getoption("postgres"):
        items[:] = [item for item in items if not item.get_closest_marker("sqlite")]


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for program in marker.args:
            if not shutil.which(program):
                _missing(program)


def _missing(program):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


@pytest.fixture(scope="session")
def postgres():
    from tests.support.postgres import Postgres, programs

    if not programs():
        _missing("PostgreSQL's server")
    with Postgres() as server:
        yield server


@pytest.fixture
def database_url(postgres):
    with postgres.database() as url:
        yield url


@pytest.fixture(autouse=True)
def home(request, tmp_path_factory, monkeypatch):
    """Each test has a home of its own, and no way to a real model, key, keyring or model hub."""
    for name in list(os.environ):
        if name.startswith("MEMAGEN_") or name.endswith("_API_KEY") or name == "OLLAMA_HOST":
            monkeypatch.delenv(name)
    path = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("MEMAGEN_HOME", str(path))
    monkeypatch.setenv("MEMAGEN_MODEL", "no-model-in-tests/none")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setenv("HF_HUB_CACHE", str(path.parent / "no-models"))
        monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("user")))
    if request.config.getoption("postgres"):
        monkeypatch.setenv("MEMAGEN_DATABASE_URL", request.getfixturevalue("database_url"))
    return path


@pytest.fixture
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("workspace")


@pytest.fixture
def store(home):
    store = Store.open(os.environ.get("MEMAGEN_DATABASE_URL") or home / "memagen.db")
    yield store
    store.close()


@pytest.fixture
async def runtime(home):
    runtime = Runtime()
    async with runtime.closing:
        yield runtime
    runtime.close()


@pytest.fixture
def model(monkeypatch):
    """A scripted OpenAI-compatible server, which is also the default model."""
    with ScriptedModel() as server:
        monkeypatch.setenv("MEMAGEN_MODEL", "scripted")
        monkeypatch.setenv("MEMAGEN_BASE_URL", server.url)
        yield server


@pytest.fixture
def memagen(workspace):
    """The real command, run in the workspace."""
    return Command(workspace)
