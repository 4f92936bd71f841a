"""An event stream reads only when an event may concern it, and still misses nothing."""

from collections import Counter
from contextlib import ExitStack
from itertools import islice

import pytest

from tests import servers
from tests.server.plain import client, feed
from tests.support import OWNER
from wellkept.memory.history import feed as history
from wellkept.model.errors import Unavailable
from wellkept.server import events
from wellkept.store import spaces


@pytest.fixture
def listen(server, monkeypatch):
    monkeypatch.setattr(events, "HEARTBEAT", 600)  # So that nothing arrives only because of one.
    with ExitStack() as stack:

        def open_stream(space, name=OWNER, **headers):
            api = stack.enter_context(client(server.url, tokens[name], space=space))
            return stack.enter_context(feed(api, headers=headers))

        for name in ("acme", "acme/a", "acme/b", "other"):
            server.local.space(name, create=True)
        for name in ("acme/a", "acme/b"):
            server.local.space(name).add_member("dana", "reviewer")
        tokens = {name: server.token(name) for name in (OWNER, "dana")}
        yield open_stream


@pytest.mark.parametrize("few", [0, 100])
def test_a_write_is_read_only_by_the_streams_that_it_concerns(server, listen, monkeypatch, few):
    monkeypatch.setattr(spaces, "FEW", few)
    streams = {name: listen(name) for name in ("/", "acme", "acme/a", "acme/b", "other")}
    reads = Counter()
    monkeypatch.setattr(history, "_changes", _counting(reads, history._changes))
    for number in range(3):
        written = server.local.space("acme/a").write(f"note-{number}", "Here.")
        assert {next(streams[name])["note"] for name in ("/", "acme", "acme/a")} == {written.id}
    assert reads == {"/": 3, "acme": 3, "acme/a": 3}
    inherited = server.local.space("acme").write("rule", "For all below.")
    assert next(streams["acme/b"])["note"] == inherited.id
    assert "other" not in reads


def _counting(reads, changes):
    def counted(session, *args):
        reads[session.home.name] += 1
        return changes(session, *args)

    return counted


def test_a_stream_hears_of_spaces_that_come_into_its_view(server, listen):
    stream, dana = listen("acme/a", "dana"), server.local.acting_as("dana")
    own = dana.space("acme/a").remember("I like tea.", to="person")
    assert [it["space"] for it in islice(stream, 2)] == [own.space] * 2
    server.local.space("acme/a/new", create=True)
    assert next(stream)["space"] == "acme/a/new"


def test_a_lost_role_narrows_or_ends_a_stream_before_its_next_event(server, listen):
    lowered, removed = listen("acme/a", "dana"), listen("acme/b", "dana")
    a, b = server.local.space("acme/a"), server.local.space("acme/b")
    a.add_member("dana", "reader")
    a.write("held", "For reviewers.", untrusted=True)
    live = a.write("live", "For readers.")
    assert next(lowered)["note"] == live.id
    b.remove_member("dana")
    b.write("after", "Not seen.")
    assert list(removed) == []


def test_revoking_a_token_ends_a_stream_that_nothing_else_concerns(server, listen):
    stream = listen("acme/a", "dana")
    server.local.revoke_token(next(it.id for it in server.local.tokens() if it.principal == "dana"))
    assert list(stream) == []


def test_streams_go_on_after_a_look_that_failed(server, listen, monkeypatch):
    streams, failures, real = [listen("acme/a"), listen("other")], [Unavailable("away")], history.topics_since

    def failing_once(*args):
        if failures:
            raise failures.pop()
        return real(*args)

    monkeypatch.setattr(history, "topics_since", failing_once)
    servers.eventually(lambda: not failures)
    for stream, name in zip(streams, ("acme/a", "other"), strict=True):
        assert server.local.space(name).write("note", "Here.").id == next(stream)["note"]
