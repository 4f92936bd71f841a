"""Moving a space: what goes along, where its old name leads, who may do it, and what is shown first."""

import secrets
from datetime import UTC, datetime, timedelta

import pytest

import wellkept
from tests.past import keep
from tests.support import queries, with_caller
from wellkept.memory.conversations import finding

local_only = pytest.mark.stores("sqlite", "postgres")


def made(store, *names, **options):
    return [store.space(name, create=True, **options) for name in names]


def listed(store):
    return [it.name for it in store.spaces()]


def changes(move):
    return {(it.name, it.kind, it.space): (it.before, it.after) for it in move.access}


def test_notes_history_undo_as_of_and_search_come_along(store, memory):
    memory.write("oven", "The oven runs at 220 degrees.")
    then = datetime.now(UTC).isoformat()
    with memory.run(agent="bot") as run:
        run.write("oven", "The oven runs at 240 degrees.")
    cursor = memory.changes().cursor

    move = memory.move_space("acme/bakery")

    assert (move.old_name, move.name, move.dry_run, listed(store)) == ("shop", "acme/bakery", False, ["acme/bakery"])
    bakery = store.space("acme/bakery")
    assert [(it.space, it.path) for it in bakery.search("oven")] == [("acme/bakery", "knowledge/oven.md")]
    assert len(bakery.history("oven")) == 2
    assert "220" in bakery.read("oven", as_of=then).body
    assert bakery.audit()[-1].action == "space.create"
    assert [(it.action, it.detail) for it in bakery.changes(cursor).items] == [
        ("space.move", "from=shop to=acme/bakery")
    ]
    bakery.undo(run.id)
    assert "220" in bakery.read("oven").body
    assert store.verify().items == ()


def test_everything_below_comes_along_and_look_alikes_stay(store, memory):
    made(store, "shop/till", "shop-2", "shops/till")
    memory.add_member("bot", "contributor", agent=True)
    memory.write("soul/tone.md", "Be brief.", agent="bot")
    memory.user("ann").remember("Prefers rye.")
    keep(memory, "s", ("Which oven?", "The deck oven."))

    assert memory.move_space("bakery").below == ("bakery/till",)

    expected = ["@owner", "@owner/bakery", "bakery", "bakery/@bot", "bakery/till", "shop-2", "shops/till"]
    assert listed(store) == expected
    for it in (memory, store.space("bakery")):
        assert [hit.title for hit in it.user("ann").search("rye")] == ["Prefers rye"]
        assert it._client.call(finding.search, "deck oven")
    assert [store.space(it).info().name for it in ("shop/@bot", "@me/shop")] == ["bakery/@bot", "@owner/bakery"]


def test_past_conversations_are_not_merged_with_those_under_the_new_name(store, memory):
    keep(memory, "old", ("Which oven?", "The deck oven."))
    keep(with_caller(memory, space=None, project="bakery"), "new", ("Which flour?", "Rye."), ("Why?", "Taste."))
    (said,) = memory.move_space("bakery").effects
    assert "@owner/shop keep that name" in said
    assert [store.space(it).info().notes for it in ("@me/shop", "@me/bakery")] == [2, 4]


def test_runs_go_on_with_their_keys_attached_spaces_and_conversations(store, memory):
    (recipes,) = made(store, "recipes")
    recipes.write("rye", "Rye needs a sour.")
    ann = with_caller(memory.user("ann"), run="ticket-1")
    first = ann.write("plan", "On the Pro plan.")
    with memory.run(agent="bot", attach=["recipes"]) as run:
        run.remember("Only for now.", to="conversation")
        memory.move_space("bakery")
        recipes.move_space("kitchen/recipes")

        assert run.read("recipes:rye").space == "kitchen/recipes"
        assert run.search("only for now")[0].space == f"bakery/conversation-{run.id[:8]}"
        assert run.write("oven", "Hot.").space == "bakery"
    for it in (ann, with_caller(store.space("bakery").user("ann"), run="ticket-1")):
        assert it.write("plan", secrets.token_hex(2)).run == first.run


def test_secrets_and_proposals_come_along(store, team):
    team.owner.set_secret("GATE", value := secrets.token_hex(12))
    team.contributor.write("idea", "Bake at night.")
    team.owner.move_space("corp")
    with pytest.raises(wellkept.CredentialRefused):
        team.contributor.write("leak", f"It is {value}")
    assert [it.space for it in team.reviewer.confirm("idea")] == ["corp"]


def test_a_first_write_under_the_old_name_makes_no_space(store, memory):
    memory.move_space("bakery")
    assert with_caller(memory, space=None, project="shop").write("a", "Text.").space == "bakery"
    assert with_caller(memory, space=None, project="shop/new").write("a", "Text.").space == "bakery/new"
    assert store.space("shop", create=True).info().name == "bakery"
    assert [it.name for it in store.spaces(under="shop")] == listed(store) == ["bakery", "bakery/new"]


def test_old_names_lead_there_through_any_series_of_moves(store):
    made(store, "a", "a/x")
    store.space("a").move_space("b")
    made(store, "b/y")
    for old, new in [("b/x", "c"), ("b/y", "d"), ("b", "e")]:
        store.space(old).move_space(new)
    leads = {"a": "e", "b": "e", "a/x": "c", "b/x": "c", "a/y": "d", "b/y": "d"}
    assert {name: store.space(name).info().name for name in leads} == leads

    store.space("a").move_space("a")
    store.space("c").move_space("a/x")
    leads = {"a": "a", "b": "a", "e": "a", "a/x": "a/x", "b/x": "a/x", "c": "a/x", "a/y": "d"}
    assert {name: store.space(name).info().name for name in leads} == leads


def test_an_old_name_is_given_to_no_other_space_until_its_own_is_deleted(quick, store):
    made(store, "a", "n/x", "o", "o/x", "p")
    store.space("a").move_space("b")
    store.space("n/x").move_space("elsewhere")
    assert "a has moved to b" in quick.error("space", "create", "a")["message"]
    for old, new in [("p", "a"), ("p", "a/p"), ("o", "n")]:
        with pytest.raises(wellkept.Conflict, match="still leads there"):
            store.space(old).move_space(new)

    store.space("a").delete_space()
    assert quick.json("space", "create", "a")["name"] == "a"


def test_an_old_name_tells_nothing_to_one_who_has_no_role_there(store, team):
    (till,) = made(store, "acme/till")
    team.owner.add_member("olive", "owner")
    theirs = store.acting_as("olive")
    old = theirs.space("acme/till")
    till.move_space("hush/till")

    in_project = with_caller(old, space=None, project="acme/till")
    attempts = [old.list, old.user("ann").list, lambda: in_project.write("a", "Text.")]
    attempts += [lambda name=name: theirs.space(name) for name in ("acme/till/@bot", "@me/acme/till")]
    attempts += [lambda: theirs.space("acme/till/new", create=True), lambda: theirs.spaces(under="acme/till")]
    for attempt in attempts:
        with pytest.raises(wellkept.Forbidden, match="has moved") as refusal:
            attempt()
        assert "hush" not in refusal.value.message
    trail = theirs.space("acme").audit()
    assert (trail[0].action, trail[0].space) == ("space.move", "acme/till")
    assert "hush" not in repr(trail)


@local_only
def test_a_name_that_exists_costs_no_look_at_former_names(store, memory, monkeypatch):
    memory.user("ann").write("plan", "Pro.")
    memory.move_space("bakery")

    def cost(it):
        with queries() as rows:
            it.list()
        return len(rows)

    bakery = store.space("bakery")
    assert cost(bakery) < cost(memory)
    monkeypatch.setattr("wellkept.store.former_names.follow", None)
    assert bakery.write("a", "Text.").space == "bakery"
    assert bakery.user("ann").read("plan").body == "Pro."


def test_it_takes_an_owner_of_both_parents(store):
    left, joined, till = made(store, "left", "joined", "left/till")
    till.add_member("olive", "owner")
    theirs = store.acting_as("olive").space("left/till")
    for parent, new in [(left, "left/desk"), (joined, "joined/till")]:
        with pytest.raises(wellkept.Forbidden, match=f"an owner of {parent.info().name}"):
            theirs.move_space(new, dry_run=True)
        parent.add_member("olive", "owner")
    with pytest.raises(wellkept.Forbidden, match="the whole store"):
        theirs.move_space("till")
    with pytest.raises(wellkept.Forbidden, match="an agent is at most"):
        with_caller(theirs, agent="bot").move_space("joined/till")
    assert theirs.move_space("joined/till").name == "joined/till"


def test_what_cannot_move_and_where_nothing_can_go(store, memory):
    made(store, "other", "far/below", f"shop/{'x' * 60}", "@me")
    made(store, "chat", kind="conversation")
    memory.add_member("bot", "contributor", agent=True)
    memory.write("soul/a.md", "Text.", agent="bot")
    memory.user("ann").write("a", "Text.")
    before = listed(store)
    for fixed in [*map(store.space, ["/", "@me", "shop/@bot", "chat"]), memory.user("ann")]:
        with pytest.raises(wellkept.Invalid, match="only a project"):
            fixed.move_space("new")
    refusals = {
        "shop/inner": "into itself",
        "Shop": "called shop already",
        "other": "other already exists",
        "far": "far/below already exists",
        "/".join(["y" * 50] * 4): "over 255 characters",
        "no spaces": "cannot name a space",
        **dict.fromkeys(["/", "@me", "other/@bot", "@me/shop"], "cannot name a shared space"),
    }
    for new, why in refusals.items():
        with pytest.raises(wellkept.WellkeptError, match=why):
            memory.move_space(new)
    assert listed(store) == before


@local_only
def test_a_dry_run_shows_who_gains_and_loses_and_changes_nothing(store):
    left, joined, till = made(store, "left", "joined", "left/till")
    left.add_member("lena", "reviewer")
    left.add_member("bot", "contributor", agent=True)
    joined.add_member("jon", "reader")
    till.add_member("tess", "contributor")
    for space in (left, joined):
        space.add_member("both", "reader")
    token = store.create_token("both", spaces=["joined"])
    before = store.space("/").audit()

    shown = till.move_space("joined/till", dry_run=True)

    assert changes(shown) == {
        ("lena", "person", "joined/till"): ("reviewer", None),
        ("bot", "agent", "joined/till"): ("contributor", None),
        ("jon", "person", "joined/till"): (None, "reader"),
        ("both", "token", "joined/till"): (None, "reader"),
        ("tess", "person", "left"): ("inherits", None),
        ("tess", "person", "joined"): (None, "inherits"),
    }
    assert [it.token for it in shown.access if it.token] == [token.id]
    assert (shown.dry_run, till.info().name, store.space("/").audit()) == (True, "left/till", before)
    assert till.move_space("joined/till", if_match=shown.etag).access == shown.access
    with pytest.raises(wellkept.Forbidden):
        store.acting_as("lena").space("joined/till").list()


def test_a_move_is_refused_if_it_is_no_longer_what_was_shown(store, memory):
    (acme,) = made(store, "acme")
    shown = memory.move_space("acme/shop", dry_run=True)
    memory.user("ann").write("a", "This changes nothing of what was shown.")
    assert memory.move_space("acme/shop", dry_run=True).etag == shown.etag
    acme.add_member("late", "reader")
    with pytest.raises(wellkept.Conflict, match="since you looked"):
        memory.move_space("acme/shop", if_match=shown.etag)
    assert memory.info().name == "shop"


@local_only
def test_what_applies_from_above_is_shown_and_then_holds(store):
    left, joined, till = made(store, "left", "joined", "left/till")
    left.set_secret("GATE", secrets.token_hex(12))
    joined.configure({"keywords": ["salary"], "message_days": 7, "inherit": False})
    long_ago = (datetime.now(UTC) - timedelta(30)).isoformat()
    till.log("t", [{"role": "user", "content": "An old word.", "time": long_ago}])

    assert till.move_space("joined/till").effects == (
        "It stops inheriting the notes of left.",
        "It stops inheriting the secrets of left.",
        "It starts inheriting the guard rules of joined.",
        "Its messages are then erased once they are 7 days old.",
    )
    with pytest.raises(wellkept.InstructionRefused):
        till.write("pay", "The salary is paid on Friday.")
    with wellkept.open() as again:
        assert again.space("joined/till").list("chat") == []
