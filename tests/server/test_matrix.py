"""Every operation against every kind of caller. The rules are the same on each database, so this uses SQLite."""

import json
import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from string import Template

import pytest

from tests import servers
from tests.past import keep
from tests.server.calling import Client, client_of
from tests.support import OWNER
from wellkept.memory.catalog import OPERATIONS
from wellkept.memory.history import recorder
from wellkept.memory.upkeep.capture import file_facts
from wellkept.memory.webhooks.endpoints import queue_test
from wellkept.model.facts import Fact
from wellkept.server.routes import ROUTES

# Besides the roles in acme: `bot` is a registered agent, `launched` is an agent that the store's owner launched,
# and `read-token` and `shop-token` are that owner's own tokens, limited to a role and to another space.
STORE_OWNER = {"store-owner"}
OWNERS = STORE_OWNER | {"owner"}
REVIEWERS = OWNERS | {"reviewer"}
WRITERS = REVIEWERS | {"contributor", "bot", "launched"}
READERS = WRITERS | {"reader", "read-token"}
ANYONE = READERS | {"stranger", "shop-token"}
PEOPLE = REVIEWERS | {"contributor", "reader", "stranger"}


def row(allowed, /, *, placeless=False, in_run=False, **arguments):
    """`placeless` marks an operation that takes nothing from the request's space. `$name` is one of `World.ids`."""
    return allowed, placeless, in_run, arguments


DRAFT = {"path": "fresh", "body": "TmV3Lg=="}
AT = "2026-01-01T00:00:00Z"
EXCHANGE = {"number": 1, "prompt": "Hello.", "asked_at": AT, "reply": "", "replied_at": AT}
TRANSCRIPT = {"client": "claude", "session": "s", "branch": "", "files": [], "exchanges": [EXCHANGE]}
TABLE = {
    "read": row(READERS, path="live"),
    "list_notes": row(READERS),
    "brief": row(READERS),
    "search": row(READERS, query="recipe"),
    "recall": row(READERS, prompt="marmalade primrose pendulum quagmire recipe"),
    "context": row(READERS, prompt="marmalade primrose pendulum quagmire tamarind recipe"),
    "list_users": row(WRITERS),
    "user_info": row(READERS),
    "user_token": row(WRITERS, id="ann"),
    "forget_user": row(WRITERS, id="ann"),
    "history": row(READERS, path="live"),
    "activity": row(READERS),
    "changes": row(READERS, after=0),
    "pending": row(READERS),
    "export_page": row(READERS),
    "news": row(READERS, cursor=0),
    "opening": row(READERS, cap=8000),
    "for_prompt": row(READERS, prompt="marmalade primrose pendulum quagmire recipe"),
    "for_files": row(READERS, files=["jam.py"]),
    "survey": row(READERS, fetched=["$live", "$private", "$proposed", "$agents"]),
    "adopt_space": row(READERS),
    "identify_space": row(READERS),
    "info": row(READERS),
    "members": row(READERS),
    "tree": row(READERS, prefix="knowledge"),
    "agents": row(READERS),
    "brief_in_full": row(READERS),
    "list_refs": row(READERS),
    "queue": row(READERS),
    "exposure": row(READERS, path="live"),
    "health": row(READERS),
    "citing": row(READERS),
    "citations": row(ANYONE, placeless=True, written=[["$live", 1], ["$private", 1], ["$proposed", 1]]),
    "record_citations": row(ANYONE, placeless=True, seen=[{"id": "$private", "revision": 1, "ref": "file:jam.py"}]),
    "reaffirm": row(REVIEWERS, path="live"),
    "settle": row(WRITERS, path="live"),
    "overlaps": row(READERS),
    "tidy": row(WRITERS),
    "openings": row(READERS, ids=["$live", "$said", "$private", "$proposed", "$agents"]),
    "capture_policy": row(ANYONE, placeless=True),
    "capture_queue": row(OWNERS),
    "logged_turns": row(WRITERS),
    "file_facts": row(WRITERS, facts=[{"text": "New.", "quote": "New."}]),
    "list_suggestions": row(PEOPLE, placeless=True),
    "accept_suggestion": row({"contributor"}, placeless=True, id="$suggestion", to="team"),
    "dismiss_suggestion": row({"contributor"}, placeless=True, id="$suggestion"),
    "conversation_standing": row(READERS - {"bot"}),
    "keep_conversation": row(PEOPLE - {"stranger"} | {"launched"}, transcript=TRANSCRIPT),
    "list_conversations": row(PEOPLE, placeless=True),
    "show_conversation": row(PEOPLE, placeless=True, id="$conversation"),
    "search_conversations": row(ANYONE, placeless=True, query="primrose"),
    "around_message": row(ANYONE, placeless=True, id="$said"),
    "last_conversation": row(ANYONE, placeless=True, branch="main", own=""),
    "related_conversations": row(ANYONE, placeless=True, prompt="primrose", branch="main", own=""),
    "count_older_conversations": row(ANYONE, placeless=True, days=1),
    "limit_conversations": row(ANYONE, placeless=True, days=1),
    "expire_conversations": row(ANYONE, placeless=True),
    "forget_conversations": row(ANYONE, placeless=True, ids=["$conversation"]),
    "check_out": row(ANYONE, placeless=True, ids=["$live", "$private", "$proposed", "$agents"]),
    "write": row(WRITERS, path="live", body="New."),
    "write_draft": row(WRITERS, draft=DRAFT),
    "remember": row(WRITERS, text="New."),
    "append": row(WRITERS, path="live", text="New."),
    "append_line": row(WRITERS, path="live", text="New."),
    "relabel": row(WRITERS, path="live", pinned=True),
    "edit": row(WRITERS, path="live", old="recipe", new="method"),
    "move": row(WRITERS, path="live", new_path="moved"),
    "delete": row(WRITERS, path="live"),
    "delete_prefix": row(WRITERS, prefix="knowledge"),
    "restore": row(WRITERS, path="gone"),
    "attach": row(WRITERS, path="files/a.bin", data="AAEC"),
    "log": row(WRITERS, thread="t", messages=[{"id": 1, "text": "Hello."}]),
    "import_drafts": row(WRITERS, drafts=[DRAFT]),
    "push_standing": row(REVIEWERS | {"contributor"}, to={"space": "$space"}, ids=["$live", "$private"]),
    "push_page": row(REVIEWERS | {"contributor"}, to={"space": "$space"}, runs=[], notes=[]),
    "sync_files": row(WRITERS, changes=[{"space": "$space", "draft": DRAFT}]),
    "withdraw": row({"contributor"}, targets="idea"),
    "quarantine": row(REVIEWERS),
    "proposal": row(REVIEWERS, target="proposed"),
    "decisions": row(READERS),
    "mark_told": row(ANYONE, placeless=True, numbers=[1, 2, 3]),
    "current": row(READERS, path="live"),
    "editable": row(WRITERS, path="live"),
    "excerpts": row(READERS, snippets=dict.fromkeys(["$live", "$said", "$private", "$proposed", "$agents"], "recipe")),
    "add_webhook": row(OWNERS, url="http://127.0.0.1/another"),
    "list_webhooks": row(OWNERS),
    "queue_test": row(OWNERS, id="$webhook"),
    "delivery": row(OWNERS, id="$webhook", message="$message"),
    "remove_webhook": row(OWNERS, id="$webhook"),
    "confirm": row(REVIEWERS, targets="proposed"),
    "amend": row(REVIEWERS, target="proposed", body="New."),
    "reject": row(REVIEWERS, targets="proposed"),
    "promote": row(REVIEWERS, target="outside"),
    "undo": row(REVIEWERS, run="$run"),
    "erase": row(OWNERS, path="live"),
    "audit": row(OWNERS),
    "configure": row(OWNERS, settings={"public": True}),
    "create_space": row(OWNERS, placeless=True, name="acme/new"),
    "move_space": row(STORE_OWNER, new_name="corp"),
    "delete_space": row(OWNERS),
    "add_member": row(OWNERS, name="stranger", role="owner"),
    "remove_member": row(OWNERS, name="reader"),
    "invite": row(OWNERS, name="newcomer", role="reader"),
    "create_token": row(OWNERS, principal="bot"),
    "revoke_token": row(OWNERS, placeless=True, id="$token"),
    "set_secret": row(OWNERS, name="OTHER", value="something else"),
    "list_secrets": row(OWNERS),
    "delete_secret": row(OWNERS, name="GATE"),
    "reveal_secrets": row(OWNERS, wanted=["GATE"]),
    "remove_principal": row(STORE_OWNER, placeless=True, name="reader"),
    "verify": row(STORE_OWNER, placeless=True),
    "rebuild": row(STORE_OWNER, placeless=True, wanted=["acme"]),
    "drop_vectors": row(STORE_OWNER, placeless=True),
    "list_tokens": row(PEOPLE, placeless=True),
    "whoami": row(ANYONE, placeless=True),
    "list_spaces": row(ANYONE, placeless=True),
    "places": row(ANYONE, placeless=True),
    "places_near": row(ANYONE, placeless=True),
    "check_space": row(ANYONE, placeless=True),
    "index_some": row(ANYONE, placeless=True),
    "start_run": row(ANYONE, placeless=True),
    "run_token": row(ANYONE, placeless=True, in_run=True),
    "end_run": row(ANYONE, placeless=True, in_run=True),
}

WHO_MAY_SEE = {
    "marmalade": READERS,  # live
    "pendulum": REVIEWERS,  # someone else's proposals
    "quagmire": REVIEWERS,  # quarantined
    "agave": REVIEWERS,  # another agent's own memory
    "tamarind": REVIEWERS,  # a user's, to a request that does not name them
    "sesame": OWNERS,  # a secret's value
    "sorrel": {"contributor"},  # a suggestion
    "primrose": set(),  # dana's personal notes and past conversations
}


@dataclass
class World:
    callers: dict
    ids: dict
    runs: dict
    live: sqlite3.Connection
    start: sqlite3.Connection

    def attempt(self, who, operation, space, arguments, *, in_run=False):
        """The reply, checked for leaks, and whether the store changed. It is then put back as it was."""
        client = self.callers[who].sending(Wellkept_Run=self.runs[who]) if in_run else self.callers[who]
        ids = self.ids | {"space": space, "run": self.ids[f"run in {space}"]}
        before = self.live.execute("PRAGMA data_version").fetchone()
        reply = client.call(operation, space, **json.loads(Template(json.dumps(arguments)).substitute(ids)))
        changed = self.live.execute("PRAGMA data_version").fetchone() != before
        if changed or OPERATIONS[operation].always_exposes:
            self.reset()
        assert not [word for word, may in WHO_MAY_SEE.items() if word in reply.text and who not in may], (who, reply)
        return reply, changed

    def reset(self):
        self.callers["store-owner"].call("exposure", path="live")  # Has what was served recorded now, and not later.
        self.start.backup(self.live)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    home = tmp_path_factory.mktemp("matrix")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"LOGNAME": OWNER, "WELLKEPT_EMBEDDINGS": "off", "WELLKEPT_HOME": str(home)}.items():
            patch.setenv(name, value)
        patch.setenv("WELLKEPT_WEBHOOK_NETWORKS", "127.0.0.1")
        patch.setattr(recorder, "FLUSH_AFTER", 3600)
        patch.delenv("WELLKEPT_SECRETS_KEY_FILE", raising=False)
        with (
            servers.in_thread(str(home)) as server,
            closing(sqlite3.connect(home / "wellkept.db")) as live,
            closing(sqlite3.connect(":memory:")) as start,
        ):
            ids, callers = furnish(server.local), gather(server)
            runs = {who: client.do("start_run")["run"] for who, client in callers.items()}
            callers["bob"] = Client(server.url, callers["bot"].do("user_token", "acme", id="bob")["token"])
            live.backup(start)
            yield World(callers | {"nobody": Client(server.url)}, ids, runs, live, start)


def furnish(store):
    acme, ids = store.space("acme", create=True, kind="workspace"), {}
    store.space("shop", create=True).add_member("stranger", "reader")
    store.space("shop").remove_member("stranger")
    acme.add_member("olive", "owner")
    acme.add_member("dana", "contributor")
    for role in ("reader", "contributor", "reviewer"):
        acme.add_member(role, role)
    for agent in ("bot", "rival"):
        acme.add_member(agent, "contributor", agent=True)
    dana, private = (store.acting_as("dana").space(name) for name in ("acme", "@dana"))
    for key, name, memory, word in [("live", "acme", acme, "marmalade"), ("private", "@dana", private, "primrose")]:
        written = memory.write("live", f"A {word} recipe.", title=word, refs=["file:jam.py"])
        ids[key] = written.id
        memory.write("gone", "Soon deleted.")
        ids[f"run in {name}"] = memory.delete("gone").run
        memory.set_secret("GATE", "open sesame")
    ids["conversation"] = keep(dana, "s", ("A primrose question?", "A primrose answer."), files=["primrose.py"])
    ids["said"] = store.acting_as("dana").space("@dana/acme").list()[0].id
    private.write("outside", "A primrose page.", untrusted=True)
    for path in ("live", "proposed"):
        ids["proposed"] = dana.write(path, "A pendulum recipe.", title="pendulum", refs=["file:jam.py"]).id
    for path in ("live", "outside"):
        dana.write(path, "A quagmire recipe.", title="quagmire", untrusted=True)
    store.acting_as("contributor").space("acme").write("idea", "My own idea.")
    heard = store.acting_as("contributor")
    heard.space("acme")._client.call(file_facts, [Fact(text="A sorrel recipe.", quote="sorrel")], suggest=True)
    ids["suggestion"] = heard.suggestions()[0].id
    ids["agents"] = store.acting_as("rival").space("acme/@rival").write("own", "An agave recipe.").id
    ids["users"] = acme.user("ann").write("own", "A tamarind recipe.", title="tamarind").id
    ids["webhook"] = acme.add_webhook("http://127.0.0.1/hook").id  # This server sends nothing.
    ids["message"] = acme._client.call(queue_test, ids["webhook"]).id
    return ids | {"token": store.create_token("rival", spaces=["acme"]).id}


def gather(server):
    return {
        **{name: client_of(server, name) for name in ("stranger", "reader", "contributor", "reviewer", "bot")},
        "owner": client_of(server, "olive"),
        "store-owner": client_of(server),
        "launched": client_of(server).sending(Wellkept_Agent="claude"),
        "read-token": client_of(server, role="reader"),
        "shop-token": client_of(server, spaces=["shop"]),
    }


def is_refusal(reply, changed):
    """A folder's sync answers for each file, and keeps only the record of its run."""
    if reply.status == 200:
        return re.findall(r'"status":"(\w+)"', reply.text) == ["refused"]
    return reply.status in (403, 404) and not changed


def test_every_operation_has_a_row():
    assert sorted(TABLE.keys() ^ OPERATIONS.keys()) == []


@pytest.mark.parametrize("operation", TABLE)
def test_only_those_in_its_row_may_call_an_operation(world, operation, monkeypatch):
    monkeypatch.setenv("WELLKEPT_WEBHOOK_NETWORKS", "127.0.0.1")
    allowed, placeless, in_run, arguments = TABLE[operation]
    for who in sorted(ANYONE):
        reply, changed = world.attempt(who, operation, "acme", arguments, in_run=in_run)
        if who in allowed:
            assert reply.status == 200, (who, reply)
            assert not is_refusal(reply, changed), (who, reply)
            assert OPERATIONS[operation].writes or not changed, who
        else:
            assert is_refusal(reply, changed), (who, reply)

    reply, changed = world.attempt("nobody", operation, "acme", arguments)
    assert (reply.status, changed) == (401, False)

    for who in ("store-owner", "launched", "bot"):
        reply, changed = world.attempt(who, operation, "@dana", arguments, in_run=in_run)
        assert placeless or is_refusal(reply, changed), (who, reply)


@pytest.mark.parametrize("operation", TABLE)
def test_no_operation_takes_a_request_for_one_user_beyond_them(world, operation):
    """The store's owner acts for the user `bob`, and so does `bob`'s own token."""
    *_, arguments = TABLE[operation]
    ids = world.ids | {"space": "acme", "run": world.ids["run in acme"]}
    arguments = json.loads(Template(json.dumps(arguments)).substitute(ids))
    others = "SELECT * FROM revisions WHERE space_id NOT IN (SELECT space_id FROM users WHERE external_id = 'bob')"
    for who in ("store-owner", "bob"):
        body = {"calls": [{"operation": operation, "arguments": arguments}], "user": "bob"}
        reply = world.callers[who].send("POST", "batch?space=acme", body)
        assert reply.status < 500
        assert not [word for word in [*WHO_MAY_SEE, '"ann"'] if word in reply.text and word != "marmalade"], reply
        assert world.live.execute(others).fetchall() == world.start.execute(others).fetchall()
        if who == "bob":
            assert not [name for name in ("olive", "rival", "dana") if name in reply.text], reply
        world.reset()


def test_no_id_path_or_revision_number_leads_to_hidden_text(world):
    ways = [
        {"path": path}
        for path in ("$private", "$said", "$proposed", "$agents", "$users", "@dana:live", "untrusted/live")
    ]
    ways += [{"path": "live", "revision": number} for number in (1, 2, 3)]
    others = ("history", "current", "editable")
    seen = {
        who: "".join(world.attempt(who, "read", "acme", way)[0].text for way in ways)
        + "".join(world.attempt(who, other, "acme", way)[0].text for way in ways[:7] for other in others)
        for who in ANYONE
    }
    assert all(word in seen["reviewer"] for word in ("marmalade", "pendulum", "quagmire", "agave", "tamarind"))


def test_every_route_but_the_open_ones_asks_for_a_token(world):
    routes = [(method, re.sub(r"{.*?}", "live", path[1:])) for method, path, _ in ROUTES]
    for method, path in [*routes, ("PUT", "password"), ("GET", "events"), ("POST", "/mcp"), ("GET", "/metrics")]:
        reply = world.callers["nobody"].send(method, f"{path}?space=acme")
        assert (reply.status, reply.headers["WWW-Authenticate"].split()[0]) == (401, "Bearer"), path
