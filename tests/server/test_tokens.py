"""Tokens: what they reach, when they end, and that none leads to a wider one."""

from datetime import timedelta

from tests.server.calling import client_of, sqlite_only, stored
from tests.support import OWNER
from wellkept.model.times import now


def test_a_token_is_shown_once_and_ends_when_it_is_revoked_or_expires(server, team, monkeypatch):
    owner = client_of(server)
    made = owner.sending(Idempotency_Key="one").do("create_token", principal=OWNER, name="laptop")
    brief = owner.using(owner.do("create_token", principal=OWNER, expires="1d")["token"])
    listed = owner.call("list_tokens").text
    assert made["id"] in listed
    assert made["id"] in stored(server)
    assert made["token"][-20:] not in listed + stored(server) + owner.call("audit", "/").text

    assert owner.using(made["token"]).is_let_in
    assert client_of(server, "reviewer").call("revoke_token", id=made["id"]).status == 404
    owner.do("revoke_token", id=made["id"][:8])
    assert not owner.using(made["token"]).is_let_in

    assert owner.call("create_token", principal=OWNER, expires="2020-01-01").status == 400
    assert brief.is_let_in
    monkeypatch.setattr("wellkept.store.tokens.now", lambda: now() + timedelta(days=2))
    assert not brief.is_let_in
    assert owner.is_let_in


def test_a_runs_token_stays_in_its_run_and_ends_with_it_or_with_its_parent(server, team):
    owner = client_of(server)
    first, second = (owner.sending(Wellkept_Run=owner.do("start_run", agent="claude")["run"]) for _ in range(2))
    inside, other = (owner.using(it.do("run_token")["token"]) for it in (first, second))
    written = inside.do("write", path="idea", body="An idea.")
    assert (written["status"], written["run"]) == ("pending", first.headers["Wellkept-Run"])
    assert inside.sending(Wellkept_Run="a key").do("whoami")["name"] == "claude"
    assert second.using(inside.token).call("whoami").status == 403
    assert first.using(server.token("reviewer")).call("end_run").status == 403

    nested = inside.using(inside.sending(Wellkept_Run=inside.do("start_run")["run"]).do("run_token")["token"])
    first.do("end_run")
    assert [it.is_let_in for it in (inside, nested, other)] == [False, False, True]
    assert first.call("run_token").status == 400
    owner.do("revoke_token", id=owner.do("whoami")["token"])
    assert not other.is_let_in


@sqlite_only
def test_a_token_reaches_only_its_spaces_and_role_and_follows_its_holders_grants(server, team):
    for name in ("acme/pay", "acme/pay/eu", "acme/payroll"):
        server.local.space(name, create=True)
    client = client_of(server, spaces=["acme/pay"], role="contributor")
    writes = {"acme/pay": 200, "acme/pay/eu": 200, "acme/payroll": 403, "acme": 403, "@me": 403}
    assert {it: client.call("write", it, path="a", body="A.").status for it in writes} == writes
    reads = writes | {"acme": 200}
    assert {it: client.call("list_notes", it).status for it in reads} == reads
    assert client.call("audit", "acme/pay").status == 403
    assert client.call("start_run", "acme/pay", attach=["acme/payroll"]).status == 403
    assert client.send("PUT", "notes/b", {"body": "B."}).ok["space"] == "acme/pay"

    reader = client_of(server, "reader", role="owner")
    assert [reader.call("brief").status, reader.call("remember", text="A.").status] == [200, 403]
    team.owner.remove_member("reader")
    assert reader.call("brief").status == 403


@sqlite_only
def test_no_limited_token_leads_to_a_wider_one(server, team):
    owner = client_of(server)
    in_run = owner.sending(Wellkept_Run=owner.do("start_run")["run"])
    limited = {
        "space": client_of(server, spaces=["acme"]),
        "role": client_of(server, role="reviewer"),
        "expiry": client_of(server, expires="1d"),
        "run": owner.using(in_run.do("run_token")["token"]),
        "agent": client_of(server, "bot"),
        "launched": owner.sending(Wellkept_Agent="claude"),
    }
    for limit, client in limited.items():
        replies = [
            client.call("create_token", principal=OWNER),
            client.call("create_token", principal="bot"),
            client.call("invite", name="newcomer", role="owner"),
            client.send("PUT", "password", {"new": "a few plain words"}),
        ]
        assert [it.status for it in replies] == [403] * 4, limit
    for limit in ("space", "role", "expiry"):
        client = limited[limit]
        child = client.sending(Wellkept_Run=client.do("start_run")["run"]).do("run_token")
        assert client.using(child["token"]).do("whoami")["roles"] == client.do("whoami")["roles"]
        assert limit != "expiry" or child["expires"] < (now() + timedelta(days=2)).isoformat()


@sqlite_only
def test_a_token_for_someone_else_opens_only_what_its_maker_owns(server, team):
    server.local.space("shop", create=True).add_member("olive", "owner")
    server.local.space("shop").add_member("bot", "contributor")
    server.local.space("@me").remember("I like rye.")
    olive = client_of(server, "olive")
    for space in ("acme", "/", "@me", f"@{OWNER}"):
        assert olive.call("create_token", "shop", principal=OWNER, spaces=[space]).status == 403, space

    borrowed = olive.using(olive.do("create_token", "shop", principal=OWNER)["token"])
    assert [borrowed.call("brief", it).status for it in ("shop", "acme", "@me")] == [200, 403, 403]
    assert "rye" not in borrowed.call("brief", "shop").text

    bot = olive.using(olive.do("create_token", "shop", principal="bot")["token"])
    writes = {"shop/@bot": 200, "acme/@bot": 403, "@bot": 403}
    assert {it: bot.call("write", it, path="soul/me.md", body="A.").status for it in writes} == writes
    assert client_of(server, "bot").call("write", "@bot", path="soul/me.md", body="A.").status == 200

    owner = client_of(server)
    widest = owner.using(owner.do("create_token", principal="reader", spaces=["/"])["token"])
    assert [widest.call("brief", it).status for it in ("acme", "@me")] == [200, 403]


@sqlite_only
def test_naming_an_agent_or_owning_a_personal_space_gains_nothing(server, team):
    server.local.space("shop", create=True).add_member("bot", "contributor")
    server.local.space("/").set_secret("STORE_WIDE", "quiet meadow")
    reader = client_of(server, "reader")
    for name in ("bot", "claude", OWNER):
        agent = reader.sending(Wellkept_Agent=name)
        assert [agent.call("remember", text="A.").status, agent.call("brief", "shop").status] == [403, 403], name
    assert reader.do("list_secrets", "@me") == reader.do("members", "@me") == {"items": []}
