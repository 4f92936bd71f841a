"""A laptop's own store with the project `shop`, and a server with `acme/shop`, where review is off."""

import json
from contextlib import ExitStack

import pytest

import wellkept
from tests import servers
from tests.support import Quick


@pytest.fixture
def laptop(tmp_path):
    with wellkept.open(tmp_path / "home") as store:
        yield store


@pytest.fixture
def mine(laptop):
    return laptop.space("shop", create=True)


@pytest.fixture
def server(new_location):
    with servers.in_thread(new_location()) as served:
        acme = served.local.space("acme", create=True)
        for name, role in {"dana": "contributor", "eve": "contributor", "rita": "reviewer", "ray": "reader"}.items():
            acme.add_member(name, role)
        yield served


@pytest.fixture
def theirs(server):
    """`acme/shop`, as the server's owner."""
    return server.local.space("acme/shop", create=True)


@pytest.fixture
def member(server, theirs):
    """Gives a space, by default `acme/shop`, as someone who calls the server."""
    with ExitStack() as stack:
        yield lambda name, space="acme/shop": stack.enter_context(server.open(name)).space(space)


@pytest.fixture
def sign_in(server, monkeypatch):
    def as_member(name="dana", **limits):
        monkeypatch.setenv("WELLKEPT_SERVER", server.url)
        monkeypatch.setenv("WELLKEPT_TOKEN", server.token(name, **limits))

    return as_member


@pytest.fixture
def push(sign_in, theirs):
    """Runs the command, by default for `shop` as dana, and gives its JSON with each path's `statuses`."""

    def run(*options, name="shop", to="acme/shop", by="dana"):
        sign_in(by)
        done = Quick().run("space", "push", name, *(["--to", to] if to else []), *options, "--json")
        report = json.loads(done.stdout)
        assert "error" not in report, report
        statuses = {}
        for it in report["items"]:
            path = it["path"].removeprefix("knowledge/").removesuffix(".md")
            statuses[path] = f"{statuses[path]} {it['status']}" if path in statuses else it["status"]
        assert done.returncode == any(it["status"] in ("refused", "conflict") for it in report["items"])
        return report | {"statuses": statuses, "reasons": " ".join(it["reason"] or "" for it in report["items"])}

    return run
