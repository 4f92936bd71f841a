"""Questions about many spaces are answered in the query, by the same rules as for one."""

from contextlib import suppress
from dataclasses import replace
from itertools import product

import pytest

from tests.support import OWNER, queries, with_caller
from wellkept import Forbidden, MemoryOff
from wellkept.api.wrapper import client_of
from wellkept.memory.access import conditions, visibility
from wellkept.memory.core import Session
from wellkept.memory.core.identity import Caller
from wellkept.memory.retrieval import context, overview
from wellkept.model import names
from wellkept.model.nouns import Role, Token
from wellkept.store import revisions, spaces

SHARED = ["a", "a/b", "a/b/c", "a/b/c/ab", "a/b-2", "a-b", "a/gap/é", "z", "z/y"]
GRANTS = {
    "ana": {"a": "reviewer", "z/y": "reader"},
    "ben": {"a": "reader", "a/b": "contributor", "a/b/c": "owner"},
    "cy": {"a/b/c/ab": "contributor", "/": "reader"},
    "bot": {"a": "contributor"},
    "solo": {"a/b": "contributor", "z": "reader"},
}


@pytest.fixture
def varied(store):
    """Every kind of space, with proposals, and the id of a run that has a conversation."""
    for name in SHARED:
        store.space(name, create=True).configure({"review": True, "inherit": name != "a/b"})
    for name, grants in GRANTS.items():
        for space, role in grants.items():
            store.space(space).add_member(name, role, agent=name in ("bot", "solo"))
    for person, agent, space in product([OWNER, "ana", "ben"], [None, "bot", "solo", "claude"], ["a/b", "a/b/c/ab"]):
        with store.acting_as(person).space(space).run(agent=agent) as run:
            for to in ("project", "person", "conversation", *["agent"] * bool(agent)):
                run.remember(f"By {agent} for {person}.", to=to)
            run.write("web", "From outside.", untrusted=True)
    for name in ("@bot", "@solo", "@claude", "@owner/a"):
        store.space(name, create=True)
    store.create_token("solo")  # From now on, launching it by name does not open its memory.
    return run.id


def callers(run):
    tokens = [None, {}, {"spaces": ("a/b", "@ben")}, {"role": Role.READER, "personal": False}]
    for user, agent, limits in product([OWNER, *GRANTS], [None, "bot", "solo", "claude"], tokens):
        if not (agent and user in ("bot", "solo")):
            yield Caller(user, agent=agent, token=limits is not None and Token(purpose="api", principal=user, **limits))
    yield from (Caller("ben", run=run), Caller("ben", agent="claude", run="another"))


def check(session, every):
    db, actor, home = session.db, session.actor, session.home
    within = [it for it in every if home.name in names.lineage(it.name)]
    assert spaces.names_of(db, visibility.listed(session, home.name)) == [it.name for it in within if actor.role(it)]
    owned = spaces.names_of(db, visibility.readable(actor, home.name, Role.OWNER))
    assert owned == [it.name for it in within if actor.role(it) == Role.OWNER]
    with suppress(Forbidden, MemoryOff):
        found = visibility.subtree(session)
        own = [it for it in visibility.view(session) if names.holder_of(it.name)]
        near = {home, *own, *(it for it in within if not names.is_past(it.name))}
        expected = [it for it in near if visibility.is_open(session, it, Role.READER)]
        assert spaces.names_of(db, found.spaces) == sorted(it.name for it in expected)
        owned = spaces.names_of(db, found.spaces.narrowed(found.owned))
        assert owned == sorted(it.name for it in expected if actor.role(it) == Role.OWNER)
        assert revisions.held(db, found.revisions) == revisions.held(db, visibility.revisions_in(session, expected))


@pytest.mark.stores("sqlite", "postgres")
@pytest.mark.parametrize(
    ("many", "switches"),
    [
        (False, {}),
        (True, {"a/b": False, "a/b/c/ab": True, "@ana": False, "a/b/@bot": True, "@solo": True}),
        (True, {"/": False, "a": True, "a/b/c": False, "a/b/@claude": False, "@ben": True}),
    ],
)
def test_the_queries_choose_the_spaces_that_the_rules_do(store, varied, monkeypatch, many, switches):
    for name, on in switches.items():
        store.acting_as(name[1:] if name in ("@ana", "@ben") else OWNER).space(name).configure({"memory": on})
    if many:
        monkeypatch.setattr(spaces, "FEW", 0)
        monkeypatch.setattr(conditions, "MAX_RANGES", 0)
    backend = client_of(store).backend
    with backend.database.transaction() as db:
        every = spaces.below(db, names.ROOT)
        for caller, home in product(callers(varied), ["/", "a", "a/b", "a/b/@bot", "@ben"]):
            check(
                Session(db, backend.vault, replace(caller, space=home, token=caller.token or None), "read", live=False),
                every,
            )


def test_a_listing_is_filtered_and_paged(store, quick):
    for name in SHARED:
        store.space(name, create=True, kind="workspace" if name == "z" else None)
    store.space("a/b").add_member("ben", "reader")

    def listed(who=store, **filters):
        return [it.name for it in who.spaces(**filters)]

    assert listed() == sorted(SHARED)
    assert listed(limit=4) + listed(after=listed(limit=4)[-1], limit=100) == sorted(SHARED)
    assert listed(under="a/b") == listed(store.acting_as("ben"), after="a") == ["a/b", "a/b/c", "a/b/c/ab"]
    assert listed(under="a/gap") == listed(search="É") == ["a/gap/é"]
    assert (listed(kind="workspace"), listed(search="%"), listed(search="_")) == (["z"], [], [])
    assert store.spaces(under="a/b", limit=1) == [store.space("a/b").info()]
    assert [it["name"] for it in quick.json("space", "list", "B", "--under", "a/b/c")["items"]] == ["a/b/c", "a/b/c/ab"]
    assert "add --after a-b" in quick.text("space", "list", "--limit", 2)


def grow(store, numbers):
    for number in numbers:
        store.space(f"acme/team-{number:03}", create=True)


@pytest.mark.stores("sqlite", "postgres")
@pytest.mark.parametrize("home", ["/", "acme", "acme/team-000"])
def test_no_answer_costs_more_for_spaces_that_it_is_not_about(store, team, home):
    grow(store, range(spaces.FEW + 1))
    start = store.space("/").changes().cursor
    first = store.space("acme/team-000")
    first.configure({"review": True})
    first.write("live", "It is live.")
    with_caller(first, agent="bot").write("idea", "It waits.")
    memory = store.space(home)
    call = client_of(memory).call
    asked = [
        lambda: store.spaces(limit=20),
        lambda: memory.changes(start, limit=3).items,
        lambda: memory.audit(action="propose"),
        lambda: call(overview.places, shared=True, limit=20),
        lambda: call(overview.places_near) or home == "/",
        lambda: call(overview.queue).pending,
        lambda: call(context.news, start).to_review,
        memory.pending,
        memory.activity,
    ]

    def costs():
        with queries() as rows:
            answers = [ask() for ask in asked]
        assert all(answers)
        return answers, rows

    before = costs()
    grow(store, range(500, 530))
    assert costs() == before


@pytest.mark.stores("sqlite", "postgres")
def test_a_page_of_spaces_takes_the_same_queries_whatever_its_length(store, team):
    grow(store, range(30))
    with queries() as short:
        store.spaces(limit=2)
    with queries() as long:
        assert len(store.spaces()) == 31
    assert len(long) == len(short)


@pytest.mark.stores("sqlite", "postgres")
@pytest.mark.slow
def test_more_spaces_than_a_query_has_parameters(store, team):
    count = 70_000 if "://" in client_of(store).backend.location else 33_000
    with client_of(store).backend.database.transaction(write=True) as db:
        sql = """INSERT INTO spaces (name, kind, policy) WITH RECURSIVE n(i) AS (
        SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :count) SELECT 'acme/' || i, 'project', '{}' FROM n"""
        db.execute(sql, count=count)
    team.bot.write("idea", "It waits.")
    with queries() as rows:
        assert all([team.owner.pending(), team.owner.activity(), team.owner.audit(), team.owner.changes(0).items])
        assert team.owner.confirm("idea")[0].status == "live"
        assert team.owner.exposure("idea") == []
        assert not team.owner.set_secret("KEY", "k3y-" * 6).found_in
        team.owner.export("out")
    assert max(rows) <= spaces.FEW + 1
    assert len(store.spaces()) == count + 1
