"""What every request meets first, and what is written down about it."""

import json
from secrets import token_hex

from tests import servers
from tests.server.calling import Client, client_of, sqlite_only
from wellkept.model.policy import MAX_REQUEST, MB
from wellkept.server import rate_limits

pytestmark = sqlite_only


def test_other_host_names_and_other_origins_are_refused(server):
    owner, port = client_of(server), server.url.rpartition(":")[2]
    hosts = {f"localhost:{port}": 200, "[::1]": 200, "evil.example": 403, "localhost.evil.example": 403, "[": 403}
    assert {it: owner.sending(Host=it).send("GET", "me").status for it in hosts} == hosts
    assert owner.sending(Origin=server.url).send("GET", "me").headers["Cache-Control"] == "no-store"
    assert owner.sending(Origin=server.url).is_let_in
    for origin in ("http://evil.example", "null", "http://127.0.0.1:1", server.url.replace("http", "https")):
        for path in ("sign-in", "batch", "/mcp"):
            reply = owner.sending(Origin=origin).send("POST", path, {})
            assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (403, None), origin
    assert Client(server.url).sending(Host="balancer.example").send("GET", "/healthz").status == 200


def test_a_client_that_sends_too_much_is_told_so(server):
    owner, anyone = client_of(server), Client(server.url)
    huge = bytes(MAX_REQUEST + 1)
    for connection in ("keep-alive", "close"):
        assert owner.sending(Connection=connection).send("POST", "batch", huge).status == 413
        assert anyone.sending(Connection=connection).send("POST", "batch", huge).status == 401
        assert anyone.sending(Connection=connection).send("POST", "sign-in", iter([bytes(MB)] * 20)).status == 413
    assert owner.send("POST", "batch", iter([huge])).status == 413
    # The body never comes, so these are answered without waiting for it.
    assert owner.sending(Content_Length=str(MAX_REQUEST + 1)).send("POST", "batch").status == 413
    assert anyone.sending(Content_Length=str(MB)).send("POST", "sign-in").status == 413


def test_each_token_has_a_rate_of_its_own_and_made_up_ones_share_one(location, monkeypatch):
    monkeypatch.setattr(rate_limits, "time", type("Stopped", (), {"monotonic": lambda: 0.0}))
    with servers.in_thread(location, rate=1) as server:
        busy, calm = client_of(server), client_of(server)
        assert calm.is_let_in
        assert [busy.send("GET", "me").status for _ in range(6)] == [200] * 5 + [429]
        refused = busy.sending(Connection="close").send("POST", "batch", bytes(20 * MB))
        assert (refused.status, refused.headers["Retry-After"]) == (429, "1")
        assert [busy.using(token_hex()).send("GET", "me").status for _ in range(4)] == [401] * 3 + [429]
        assert Client(server.url).sending(Cookie=token_hex()).send("GET", "public/notes?space=a").status == 429
        assert calm.is_let_in
        assert busy.send("GET", "/readyz").status == 200


def test_logs_and_metrics_hold_no_text_and_no_token(location, memory, tmp_path):
    with servers.as_process(tmp_path / "log") as started:
        code, anyone = started.link.partition("code=")[2], Client(started.url)
        anyone.send("GET", f"/sign-in?code={code}")
        owner = anyone.using(anyone.send("POST", "join", {"code": code, "password": "marmalade on toast"}).ok["token"])
        assert owner.send("PUT", "notes/marmalade?space=shop", {"body": "marmalade"}).ok
        owner.sending(Wellkept_Agent="marmalade").send("GET", "search?space=shop&query=marmalade")
        owner.send("POST", "batch", b"marmalade")
        anyone.send("POST", "sign-in", {"name": "marmalade", "password": "marmalade"})
        anyone.using("marmalade").send("MARMALADE", "/marmalade")
        anyone.sending(Content_Length="marmalade").send("POST", "batch")
        metrics = owner.send("GET", "/metrics").text
        log = servers.eventually(lambda: "/metrics" in (text := started.log.read_text()) and text)
    assert not [it for it in ("marmalade", code, owner.token) if it in (log + metrics).lower()]
    assert 'method="PUT",route="/api/v1/notes/{path}",status="200"' in metrics
    assert ("PUT", "owner") in [(it.get("method"), it.get("principal")) for it in map(json.loads, log.splitlines())]


def test_a_failure_is_reported_by_its_place_and_not_by_its_words(server, monkeypatch, capsys):
    def broken(database, token, **_):
        raise RuntimeError(token)

    monkeypatch.setattr("wellkept.memory.access.accounts.authenticate", broken)
    reply, log = Client(server.url, "marmalade").send("GET", "me"), capsys.readouterr().err
    assert reply.status == 500
    assert "RuntimeError" in log
    assert "marmalade" not in reply.text + log
