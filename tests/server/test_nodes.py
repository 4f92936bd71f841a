"""`wellkept serve` as an operator runs it: real processes, signals, and a database that goes away."""

import json
import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection
from itertools import count
from urllib.parse import urlsplit

import httpx2
import pytest

import wellkept
from tests.server.plain import client, feed, ok, refused
from tests.servers import as_process, eventually
from tests.support import OWNER, Quick


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(stack, tmp_path):
    return lambda *options: stack.enter_context(as_process(tmp_path / "log", "--rate", "100000", *options))


@pytest.fixture
def own_cluster(start_postgres, monkeypatch):
    """A PostgreSQL for this test alone, which the environment names."""
    with start_postgres() as cluster:
        monkeypatch.setenv("WELLKEPT_DATABASE_URL", cluster.url)
        yield cluster


@contextmanager
def writing(*nodes, spaces=(), writers=3):
    """Appends numbers to one note, each sent to the nodes in turn until one acknowledges it. Gives those numbers.

    With `spaces`, each has such a note, and they take turns.
    """
    acknowledged, numbers, stop = [], count(), threading.Event()

    def send(http, number):
        with suppress(httpx2.TransportError):
            headers = {"Idempotency-Key": str(number)}
            where = {"space": spaces[number % len(spaces)]} if spaces else None
            response = http.post("/append/kv/log.md", json={"text": f"{number}\n"}, headers=headers, params=where)
            assert response.status_code in (200, 503), response.text
            return response.status_code == 200

    def write():
        while not stop.is_set():
            turn = nodes if (number := next(numbers)) % 3 else nodes[::-1]
            eventually(lambda: any(send(http, number) for http in turn), 60)  # noqa: B023
            acknowledged.append(number)

    with ThreadPoolExecutor(writers) as pool:
        running = [pool.submit(write) for _ in range(writers)]
        try:
            wait_for_more(acknowledged)
            yield acknowledged
            wait_for_more(acknowledged)
        finally:
            stop.set()
        for writer in running:
            writer.result()


def wait_for_more(acknowledged):
    goal = len(acknowledged) + 10
    eventually(lambda: len(acknowledged) >= goal)


def logged(memory):
    return sorted(map(int, memory.read("kv/log.md").body.split()))


@pytest.mark.stores("postgres")
def test_two_nodes_start_together_share_every_change_and_outlive_each_other(location, start, stack):
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(lambda _: start(), range(2))
    store = stack.enter_context(wellkept.open(location))
    memory = store.space("acme", create=True, kind="workspace")
    token = store.create_token(OWNER).token
    first, second = (stack.enter_context(client(it.url, token, space="acme")) for it in (one, other))

    run = {"Wellkept-Run": ok(second.post("/runs", json={"agent": "listener"}))["run"]}
    ok(first.put("/notes/deploys", json={"body": "Deploys happen on Tuesdays."}, headers={"Wellkept-Agent": "scout"}))
    assert "Tuesdays" not in ok(second.get("/brief", headers=run))["text"]
    with feed(second, headers=run) as events:
        (confirmed,) = ok(first.post("/confirm", json={"targets": "deploys"}))["items"]
        event = next(events)
    assert (event["action"], event["note"]) == ("confirm", confirmed["id"])
    assert "Tuesdays" in ok(second.get("/brief", headers=run))["text"]

    with writing(first, second) as acknowledged:
        one.process.kill()
    assert logged(memory) == sorted(acknowledged)
    assert '"failure"' not in one.log.read_text()


@pytest.mark.stores("postgres")
def test_the_feed_skips_and_reorders_nothing_while_teams_write_through_two_nodes_and_one_is_killed(store, start, stack):
    teams, token = [f"team-{n}" for n in range(8)], store.create_token(OWNER).token
    memories = [store.space(it, create=True) for it in teams]
    one, other = start(), start()
    first, second = (stack.enter_context(client(it.url, token, space="/")) for it in (one, other))
    begun = cursor = ok(second.get("/changes"))["cursor"]
    seen = []

    def follow():
        nonlocal cursor
        found = ok(second.get("/changes", params={"space": "/", "after": cursor}))
        seen.extend(it["seq"] for it in found["items"])
        cursor = found["cursor"]
        return found["items"]

    with writing(first, second, spaces=teams, writers=8) as acknowledged:
        eventually(lambda: follow() and len(acknowledged) > 80, 120)
        one.process.kill()
        eventually(lambda: follow() and len(acknowledged) > 120, 120)
    while follow():
        pass
    assert sorted(it for memory in memories for it in logged(memory)) == sorted(acknowledged)
    assert seen == sorted(it.seq for it in store.space("/").audit() if it.seq > begun)
    assert store.verify().items == ()


def workers_of(node):
    events = map(json.loads, node.log.read_text().splitlines())
    return [it["pid"] for it in events if it["event"] == "start"]


def is_gone(node):
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", urlsplit(node.url).port)):
        return False
    return True


@pytest.mark.slow
def test_workers_share_a_port_and_their_metrics_and_one_that_dies_is_replaced(store, memory, start, stack):
    node, made = start("--workers", "2"), store.create_token(OWNER)
    assert "cannot listen" in Quick().error("serve", "--workers", "2", "--port", urlsplit(node.url).port)["message"]
    eventually(lambda: len(workers_of(node)) == 2, 60)
    apis = [stack.enter_context(client(node.url, made.token, space="shop")) for _ in range(12)]
    for api in apis:
        ok(api.get("/brief"))
    counted = 'wellkept_requests_total{method="GET",route="/api/v1/brief",status="200"} 12.0'
    eventually(lambda: counted in apis[0].get(f"{node.url}/metrics").text)
    with writing(*apis[:2]) as acknowledged:
        os.kill(workers_of(node)[0], signal.SIGKILL)
        eventually(lambda: len(workers_of(node)) == 3, 60)
    assert logged(memory) == sorted(acknowledged)
    store.revoke_token(made.id)
    assert {refused(api.get("/brief")) for api in apis} == {(401, "unauthenticated")}
    node.process.terminate()
    assert node.process.wait(60) == 0
    assert is_gone(node)
    assert '"event": "worker"' in node.log.read_text()


@pytest.mark.slow
@pytest.mark.stores("sqlite")
def test_workers_do_not_outlive_a_killed_parent(store, start):
    node = start("--workers", "2")
    eventually(lambda: len(workers_of(node)) == 2, 60)
    node.process.kill()
    eventually(lambda: is_gone(node))


def test_a_node_rides_out_a_crash_of_the_database(own_cluster, start, stack):
    node, store = start(), stack.enter_context(wellkept.open())
    memory = store.space("shop", create=True)
    api = stack.enter_context(client(node.url, store.create_token(OWNER).token, space="shop"))
    probe = stack.enter_context(client(node.url))
    with writing(api) as acknowledged, feed(api) as events:
        own_cluster.crash()
        list(events)
        ok(probe.get(f"{node.url}/healthz"))
        for response in (probe.get(f"{node.url}/readyz"), api.get("/notes")):
            assert refused(response) == (503, "unavailable")
            assert "127.0.0.1" not in response.text
        own_cluster.start()
    ok(probe.get(f"{node.url}/readyz"))
    assert logged(memory) == sorted(acknowledged)
    assert '"failure"' not in node.log.read_text()


@pytest.mark.stores("sqlite")
def test_sigterm_finishes_requests_in_progress_and_ends_streams(store, memory, start, stack):
    node, token = start(), store.create_token(OWNER).token
    api = stack.enter_context(client(node.url, token, space="shop"))
    body, slow = json.dumps({"body": "Sent late."}).encode(), HTTPConnection(urlsplit(node.url).netloc, timeout=60)
    stack.callback(slow.close)
    headers = {"Authorization": f"Bearer {token}", "Content-Length": len(body), "Expect": "100-continue"}
    slow.request("PUT", "/api/v1/notes/late?space=shop", headers=headers)
    assert slow.sock.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 100"
    with feed(api) as events:
        node.process.send_signal(signal.SIGTERM)
        assert list(events) == []
    slow.send(body)
    assert json.load(slow.getresponse())["status"] == "live"
    assert node.process.wait(60) == 0
    assert memory.read("late").body == "Sent late."
    assert json.loads(node.log.read_text().splitlines()[-1])["event"] == "stop"


@pytest.mark.stores("sqlite")
def test_metrics_count_requests_by_route_and_name_no_note(store, memory, start, stack):
    node = start()
    api = stack.enter_context(client(node.url, store.create_token(OWNER).token, space="shop"))
    for name in ("quokka", "wombat"):
        assert refused(api.get(f"/notes/{name}")) == (404, "not_found")
    metrics = api.get(f"{node.url}/metrics").text
    assert 'wellkept_requests_total{method="GET",route="/api/v1/notes/{path}",status="404"} 2.0' in metrics
    assert 'wellkept_request_seconds_count{method="GET",route="/api/v1/notes/{path}"} 2.0' in metrics
    assert "quokka" not in metrics + node.log.read_text()


def test_a_backup_made_while_serving_holds_one_moment(server, memory, stack, tmp_path, monkeypatch):
    api = stack.enter_context(client(server.url, server.token(), space="shop"))
    with writing(api) as acknowledged:
        before = set(acknowledged)
        Quick().json("backup", tmp_path / "backup")
    monkeypatch.delenv("WELLKEPT_DATABASE_URL", raising=False)
    monkeypatch.setenv("WELLKEPT_HOME", str(tmp_path / "recovered"))
    Quick().json("recover", tmp_path / "backup")
    copy = stack.enter_context(wellkept.open()).space("shop")
    note = copy.read("kv/log.md")
    assert before <= set(logged(copy))
    assert note.body == memory.read("kv/log.md", revision=note.revision).body
    assert note.revision == len(logged(copy)) == len(copy.audit("kv/log.md"))
