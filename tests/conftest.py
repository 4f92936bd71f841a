"""Fixtures. A test that asks for `store`, `memory`, `team` or `cli` runs on SQLite, and with --all on PostgreSQL.

Those in SERVED run through a server as well. `@pytest.mark.stores("sqlite", "server")` makes a test's own choice, in
which the server counts as slow beside SQLite. `pytest --stores server` makes a choice for every test.
"""

import os
import signal
from contextlib import ExitStack
from urllib.parse import quote
from uuid import uuid4

import pytest
from huggingface_hub import constants
from hypothesis import settings

import wellkept
from tests import components, servers
from tests.support import OWNER, REPOSITORY, Cli, Quick, Team, missing
from wellkept.embeddings import engine, hub
from wellkept.system.settings import DEFAULT_MODEL

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

# A shell that starts the tests in the background has them ignore SIGINT, and their children would too.
signal.signal(signal.SIGINT, signal.default_int_handler)

DATABASE_URL = os.environ.get("WELLKEPT_TEST_DATABASE_URL")

# Read before any test moves HOME, so that the model is downloaded once for each machine.
MODEL_CACHE = constants.HF_HUB_CACHE

SERVED = (
    *(f"tests/memory/{it}/" for it in ("access", "history", "notes", "retrieval")),
    "tests/recall/test_brief.py",
    "tests/recall/test_search.py",
    "tests/api/",
)
assert all((REPOSITORY / it).exists() for it in SERVED)


def pytest_addoption(parser):
    parser.addoption("--stores", help="Run every test on these instead: any of sqlite,postgres,server.")


def pytest_configure(config):
    config.addinivalue_line("markers", "stores(*kinds): run on these of sqlite, postgres and server")


def pytest_generate_tests(metafunc):
    test = metafunc.definition
    chosen = any("new_location" in mark.args[0] for mark in test.iter_markers("parametrize"))
    if "new_location" not in metafunc.fixturenames or chosen:
        return
    kinds = ["sqlite", "postgres"]
    if forced := metafunc.config.getoption("stores"):
        kinds = forced.split(",")
    elif mark := test.get_closest_marker("stores"):
        slow = pytest.param("server", marks=pytest.mark.slow)
        kinds = [slow if it == "server" and "sqlite" in mark.args else it for it in mark.args]
    elif test.nodeid.startswith(SERVED) and "server" not in metafunc.fixturenames:
        kinds.append("server")
    metafunc.parametrize("new_location", kinds, indirect=True)


@pytest.fixture(autouse=True)
def scratch_environment(tmp_path, monkeypatch):
    """No test sees the developer's store, settings or repository."""
    for name in [
        name for name in os.environ if name.startswith(("WELLKEPT_", "GIT_", "XDG_", "HF_HOME", "HF_HUB_CACHE"))
    ]:
        monkeypatch.delenv(name)
    for folder in ("user", "cwd"):
        (tmp_path / folder).mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    monkeypatch.setenv("LOGNAME", OWNER)
    monkeypatch.setenv("WELLKEPT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("WELLKEPT_EMBEDDINGS", "off")
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY / "tests/patience"))
    monkeypatch.chdir(tmp_path / "cwd")


@pytest.fixture(scope="session")
def model_files():
    """The default model's network and tokenizer."""
    try:
        return hub.find(DEFAULT_MODEL) or hub.download(DEFAULT_MODEL)
    except Exception as error:
        missing(f"the model {DEFAULT_MODEL}: {error}")


@pytest.fixture
def default_model(model_files, monkeypatch):
    """Search by meaning, with the default model, in every store that is opened from here on."""
    monkeypatch.delenv("WELLKEPT_EMBEDDINGS")
    monkeypatch.setenv("HF_HUB_CACHE", MODEL_CACHE)
    monkeypatch.setattr(engine, "BACKLOG_TIMEOUT", 50)  # A busy machine must not decide what a search finds.


@pytest.fixture(scope="session")
def start_postgres():
    """Gives a context manager that runs a new PostgreSQL."""
    return components.scratch_postgres if components.PG_CTL else missing(components.NEEDS_POSTGRES)


@pytest.fixture(scope="session")
def postgres_url(request):
    """The database that WELLKEPT_TEST_DATABASE_URL names, or else a scratch one."""
    if DATABASE_URL:
        yield DATABASE_URL
        return
    with request.getfixturevalue("start_postgres")() as cluster:
        yield cluster.url


@pytest.fixture(scope="session")
def node_modules():
    """The folder with the coding agents, MCP's conformance suite, axe and an OpenID provider."""
    return components.CLIENTS if components.CLIENTS.exists() else missing("npm packages: run scripts/install-clients")


@pytest.fixture
def new_location(request, tmp_path):
    """Gives the place for one more empty store: a folder, or the address of a schema of its own."""
    if request.param != "postgres":
        yield lambda: str(tmp_path / f"store-{uuid4().hex[:8]}")
        return
    import psycopg

    url, schemas = request.getfixturevalue("postgres_url"), []
    with psycopg.connect(url, autocommit=True) as admin:

        def new_schema():
            schemas.append(schema := f"test_{uuid4().hex}")
            admin.execute(f"CREATE SCHEMA {schema}")
            return f"{url}{'&' if '?' in url else '?'}options={quote(f'-csearch_path={schema}')}"

        yield new_schema
        for schema in schemas:
            admin.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture
def location(request, new_location, monkeypatch):
    """The test's store, which the environment also names, or names a server of, for every process that it starts."""
    place = new_location()
    monkeypatch.setenv("WELLKEPT_DATABASE_URL" if "://" in place else "WELLKEPT_HOME", place)
    with ExitStack() as stack:
        if request.node.callspec.params["new_location"] == "server":
            served = stack.enter_context(servers.in_thread(place))
            monkeypatch.setenv("WELLKEPT_SERVER", served.url)
            monkeypatch.setenv("WELLKEPT_TOKEN", served.token())
        yield place


@pytest.fixture
def store(location):
    with ExitStack() as stack:
        opened = stack.enter_context(wellkept.open(location))
        if url := os.environ.get("WELLKEPT_SERVER"):
            served, opened = servers.Served(url, opened), stack.enter_context(wellkept.open())
            # A server refuses to let one principal stand for another, so each gets a token of their own.
            opened.acting_as = lambda name: served.local.acting_as(name) and stack.enter_context(served.open(name))
        yield opened


@pytest.fixture
def server(location):
    """The test's store, served."""
    with servers.in_thread(location) as served:
        yield served


@pytest.fixture
def memory(store):
    """The project `shop`, as its owner."""
    return store.space("shop", create=True)


@pytest.fixture
def team(store):
    """The workspace `acme`, with review on, as each of its members."""
    owner = store.space("acme", create=True, kind="workspace")
    roles = {"reviewer": "reviewer", "contributor": "contributor", "colleague": "contributor", "reader": "reader"}
    for name, role in roles.items():
        owner.add_member(name, role)
    owner.add_member("bot", "contributor", agent=True)
    return Team(owner=owner, **{name: store.acting_as(name).space("acme") for name in [*roles, "bot"]})


@pytest.fixture
def cli(location):
    return Cli()


@pytest.fixture
def quick(location):
    return Quick()
