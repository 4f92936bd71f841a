"""A space that moves while a server is in use: tokens, links, streams, webhooks and writers on two nodes."""

from contextlib import ExitStack

import httpx2
import pytest

import wellkept
from tests.receivers import Receiver
from tests.server.plain import client, feed, ok, refused
from tests.server.test_nodes import logged, wait_for_more, writing
from tests.servers import as_process
from tests.support import OWNER
from wellkept.memory.webhooks.outbox import Outbox
from wellkept.server import events
from wellkept.store import webhooks


def test_a_limited_token_that_a_node_has_cached_follows_and_gains_nothing(server):
    shop, acme = (server.local.space(it, create=True) for it in ("shop", "acme"))
    acme.write("kv/plan.md", "Private.")
    acme.configure({"inherit": False})
    with client(server.url, server.token(spaces=["shop"]), space="shop") as http:
        ok(http.put("/notes/a", json={"body": "Before."}))
        shop.move_space("acme/shop")
        assert ok(http.put("/notes/b", json={"body": "After."}))["space"] == "acme/shop"
        assert refused(http.get("/notes", params={"space": "acme"})) == (403, "forbidden")
        assert ok(http.get("/me"))["roles"] == {"acme/shop": "owner"}

        shop.delete_space()
        server.local.space("shop", create=True)
        assert refused(http.get("/notes")) == (403, "forbidden")


def test_a_users_token_follows_and_forgetting_clears_replies_from_before(server):
    with server.open() as store:
        app = store.space("app", create=True)
        with client(server.url, app.user_token("ann").token, space="app") as http:
            ok(http.put("/notes/plan", json={"body": "Pro."}))
            app.user("ann").write("walnut", "Walnut.")
            app.move_space("acme/app")
            assert ok(http.get("/notes/plan"))["body"] == "Pro."
            app.forget_user("ann")
            assert http.get("/notes/plan").status_code == 401
    with server.local._client.backend.database.transaction() as db:
        assert not [it for it in db.column("SELECT reply FROM replies") if b"walnut" in (it or b"")]


def test_a_token_ends_when_its_maker_loses_the_space(server):
    left, till = (server.local.space(it, create=True) for it in ("left", "left/till"))
    left.add_member("olive", "owner")
    till.add_member("bot", "contributor", agent=True)
    with server.open("olive") as theirs:
        token = theirs.create_token("bot", spaces=["left/till"])
    with client(server.url, token.token) as http:
        shown = till.move_space("till", dry_run=True)
        assert f"It ends bot's token {token.id[:8]}" in shown.effects[-1]
        ok(http.get("/notes"))
        till.move_space("till")
        assert http.get("/notes").status_code == 401


def test_rest_mcp_and_public_pages_answer_to_the_old_name(server):
    shop = server.local.space("shop", create=True)
    shop.write("oven", "The oven is hot.")
    shop.configure({"public": True})
    with client(server.url, server.token(), space="shop") as http:
        shown = ok(http.post("/space/move", json={"new_name": "bakery", "dry_run": True}))
        assert http.post(
            "/space/move", json={"new_name": "bakery"}, headers={"If-Match": '"0123456789ab"'}
        ).is_client_error
        ok(http.post("/space/move", json={"new_name": "bakery"}, headers={"If-Match": f'"{shown["etag"]}"'}))

        remember = {"name": "remember", "arguments": {"text": "Rye needs a sour."}}
        ok(http.post(f"{server.url}/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": remember}))
    assert [(it.name, it.notes) for it in server.local.spaces()] == [("bakery", 2)]
    assert "The oven is hot" in httpx2.get(f"{server.url}/public/shop?path=oven", trust_env=False).text


def test_an_open_stream_hears_of_the_move_and_goes_on(server, monkeypatch):
    monkeypatch.setattr(events, "HEARTBEAT", 600)
    shop = server.local.space("shop", create=True)
    shop.add_member("rita", "reader")
    with client(server.url, server.token("rita", spaces=["shop"]), space="shop") as http, feed(http) as stream:
        shop.move_space("bakery")
        assert next(stream)["action"] == "space.move"
        written = shop.write("a", "Text.")
        assert next(stream)["note"] == written.id


def test_a_webhook_goes_with_its_space_and_the_old_parents_is_left_no_empty_message(server, monkeypatch):
    monkeypatch.setenv("WELLKEPT_WEBHOOK_NETWORKS", "127.0.0.1")
    left, till = (server.local.space(it, create=True) for it in ("left", "left/till"))
    backend = server.local._client.backend
    with Receiver() as receiver:
        for space in (left, till):
            space.add_webhook(receiver.url, events=["note.changed"])
        with till.run() as run:
            run.write("a", "Text.")
            Outbox(backend.database, backend.vault, server.url, ()).gather()
            assert "It stops inheriting the webhooks of left." in till.move_space("till").effects
            with backend.database.transaction() as db:
                waiting = {it.space: len(webhooks.deliveries(db, it, 10)) for it in webhooks.endpoints(db)}
    assert waiting == {"left": 0, "till": 1}


@pytest.mark.slow
def test_no_write_is_lost_while_a_space_moves_to_and_fro_under_two_nodes(location, tmp_path):
    with ExitStack() as stack:
        store = stack.enter_context(wellkept.open(location))
        shop, acme = (store.space(it, create=True) for it in ("shop", "acme"))
        token = store.create_token(OWNER, spaces=["shop", "acme"]).token
        nodes = [stack.enter_context(as_process(tmp_path / "log", "--rate", "100000")) for _ in range(2)]
        clients = [stack.enter_context(client(it.url, token)) for it in nodes]
        shop.move_space("acme/shop")
        with writing(*clients, spaces=["shop", "acme/shop", "acme"]) as acknowledged:
            for name in ("shop", "bakery", "acme/shop", "shop"):
                shop.move_space(name)
                wait_for_more(acknowledged)
        assert sorted([*logged(shop), *logged(acme)]) == sorted(acknowledged)
        assert [it.name for it in store.spaces()] == ["acme", "shop"]
        assert {it.space for it in store.space("/").audit() if it.note} == {"acme", "shop"}
        assert store.verify().items == ()


@pytest.mark.parametrize("gone", ["vault", "vault/till"])
def test_a_token_for_a_deleted_space_does_not_reach_what_moves_to_its_name(server, gone):
    deleted, shop, till = (server.local.space(it, create=True) for it in (gone, "shop", "shop/till"))
    till.write("code", "Private.")
    with client(server.url, server.token(spaces=[gone]), space="vault/till") as http:
        deleted.delete_space()
        assert f"made for an earlier {gone}" in shop.move_space("vault", dry_run=True).effects[-1]
        ok(http.get("/me"))
        shop.move_space("vault")
        assert http.get("/notes/code").status_code == 401
