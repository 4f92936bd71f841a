"""Access ends when it should: with its maker's right to give it, and when a name goes to someone new."""

import pytest

import wellkept
from tests.server.calling import client_of, sqlite_only
from tests.support import OWNER

PASSWORD = "a few plain words"


@pytest.fixture
def olive(server, team):
    """An owner of `acme`, and a reader of the whole store."""
    team.owner.add_member("olive", "owner")
    server.local.space("/").add_member("olive", "reader")
    return client_of(server, "olive")


def join(client, invitation):
    return client.using("").send("POST", "join", {"code": invitation["code"], "password": PASSWORD})


@pytest.mark.parametrize(
    "leave",
    [
        lambda store: store.space("acme").remove_member("olive"),
        lambda store: store.space("acme").add_member("olive", "reviewer"),
        lambda store: store.remove_principal("olive"),
    ],
    ids=["removed", "lowered", "removed everywhere"],
)
def test_what_an_owner_made_for_others_ends_with_their_right_to_make_it(server, store, team, olive, leave):
    made = olive.do("create_token", principal="reviewer")
    invitation = olive.do("invite", name="newcomer", role="reader")
    borrowed, own = olive.using(made["token"]), client_of(server, "reviewer")
    within = borrowed.sending(Wellkept_Run=borrowed.do("start_run")["run"])
    of_a_run = olive.using(within.do("run_token")["token"])
    assert made["maker"] == "olive"
    assert "olive" in [it["maker"] for it in own.do("list_tokens")["items"]]

    assert "reviewer's token, newcomer's invitation" in leave(store).notice
    assert [it.is_let_in for it in (borrowed, of_a_run, own)] == [False, False, True]
    assert join(olive, invitation).status == 401
    assert f"id={made['id'][:8]} maker=olive lapsed" in [
        it.detail.partition(" ")[2] for it in team.owner.audit(action="token.revoke")
    ]
    team.owner.add_member("olive", "owner")
    assert not borrowed.is_let_in


@sqlite_only
def test_a_token_lasts_while_its_maker_still_owns_the_space_from_above(server, store, team, olive):
    borrowed = olive.using(olive.do("create_token", principal="bot")["token"])
    store.space("/").add_member("olive", "owner")
    team.owner.remove_member("olive")
    assert borrowed.is_let_in
    store.space("/").add_member("olive", "reader")
    assert not borrowed.is_let_in


@sqlite_only
def test_a_token_does_not_outlive_its_makers_space_to_open_another_of_that_name(store, team, olive):
    store.space("/").add_member("reviewer", "reviewer")
    borrowed = olive.using(olive.do("create_token", principal="reviewer")["token"])
    team.owner.delete_space()
    store.space("acme", create=True)
    assert not borrowed.is_let_in


def test_removing_an_invited_person_ends_the_invitation(server, store, team, olive):
    store.space("shop", create=True)
    for inviter, name in ((olive, "nina"), (client_of(server), "noor")):
        invitation = inviter.do("invite", name=name, role="reader")
        assert f"{name}'s invitation" in team.owner.remove_member(name).notice
        assert join(olive, invitation).status == 401

    invitation = olive.do("invite", name="nell", role="reader")
    added = store.space("shop").add_member("nell", "owner")  # That is not Olive's to hand out.
    assert "nell's invitation" in added.notice
    assert join(olive, invitation).status == 401


@pytest.mark.parametrize("everywhere", [False, True])
def test_a_name_used_again_is_a_new_principal(server, store, team, everywhere):
    first = team.owner.add_member("dana", "contributor")
    dana = client_of(server, "dana")
    assert join(dana, vars(team.owner.invite("dana"))).status == 200
    dana.do("write", path="draft", body="A held walnut.")
    dana.do("remember", "@me", text="A personal walnut.")
    store.remove_principal("dana") if everywhere else team.owner.remove_member("dana")

    second = team.owner.add_member("dana", "contributor")
    assert (second.id != first.id, "dana.former" in second.notice) == (True, True)
    assert not dana.is_let_in
    assert dana.using("").send("POST", "sign-in", {"name": "dana", "password": PASSWORD}).status == 401
    newcomer = client_of(server, "dana")
    for space in ("acme", "@me"):
        for operation in ("pending", "list_notes", "activity", "brief"):
            assert "walnut" not in newcomer.call(operation, space).text
    assert newcomer.do("audit", "@me")["items"] == []
    assert newcomer.call("withdraw", targets="draft").status == 404
    assert [it.author for it in team.reviewer.pending()] == ["dana.former"]
    assert store.verify().items == ()

    assert team.owner.add_member(first.id, "reader").name == "dana.former"
    assert len(store.acting_as("dana.former").space("@me").list()) == (0 if everywhere else 1)


def test_an_id_brings_back_the_same_person_under_their_name(server, store, team):
    colleague = client_of(server, "colleague")
    removed = team.owner.remove_member("colleague")
    assert removed.id in removed.notice
    assert colleague.call("brief").status == 403
    assert team.owner.add_member(removed.id, "reader").name == "colleague"
    assert team.owner.add_member("colleague", "contributor").id == removed.id
    assert colleague.call("brief").status == 200


@sqlite_only
def test_every_way_of_using_a_name_again_makes_someone_new(store, team):
    ids = set()
    for use in (lambda name: team.owner.invite(name, "reader"), team.owner.invite, store.create_token):
        ids.add(team.owner.remove_member("reader").id)
        use("reader")
        ids.add(team.owner.add_member("reader", "reader").id)
    assert len(ids) == 4
    assert store.acting_as("reader.former-3").whoami().roles == {}


def test_an_agents_name_used_again_has_none_of_its_memory(store, team):
    team.bot.remember("A walnut of my own.", to="agent")
    team.owner.remove_member("bot")
    assert team.owner.add_member("bot", "contributor").kind == "agent"
    assert store.acting_as("bot").space("acme").list() == []
    assert len(store.space("acme/@bot.former").list(within="acme/@bot.former")) == 1


@sqlite_only
def test_losing_a_space_is_not_being_removed(store, team):
    (before,) = [it for it in team.owner.members() if it.name == "reader"]
    team.owner.delete_space()
    after = store.space("shop", create=True).add_member("reader", "reader")
    assert (after.id, "the reader who was here before" in after.notice) == (before.id, True)


@pytest.mark.stores("sqlite", "server")
def test_a_change_of_role_says_what_is_kept_from_above_and_below(store, team, quick):
    pay = store.space("acme/pay", create=True)
    pay.add_member("reviewer", "owner")
    lowered = pay.add_member("reviewer", "reader")
    assert (lowered.role, lowered.effective_role) == ("reader", "reviewer")
    assert "still has the reviewer role in acme" in lowered.notice
    assert "still has the reviewer role in acme" in quick.text("member", "remove", "reviewer", "--space", "acme/pay")
    with pytest.raises(wellkept.NotFound, match="still has the reviewer role in acme"):
        pay.remove_member("reviewer")

    raised = pay.add_member("reader", "reviewer")
    assert (raised.effective_role, raised.notice) == ("reviewer", None)
    removed = team.owner.remove_member("reader")
    assert (removed.effective_role, "the reviewer role in acme/pay" in removed.notice) == (None, True)
    assert "the owner role in the whole store" in team.owner.add_member(OWNER, "reader").notice


def test_history_tells_a_write_with_a_token_that_another_made_from_ones_own(server, team, olive, cli):
    borrowed = olive.using(olive.do("create_token", principal="contributor")["token"])
    borrowed.do("write", path="hours", body="Opens at six.")
    (proposal,) = team.owner.pending()
    team.owner.confirm("hours")
    own = olive.using(server.local.acting_as("contributor").create_token("contributor").token)
    own.do("write", path="hours", body="Opens at seven.")
    olive.using(olive.do("create_token", principal="reviewer")["token"]).do("amend", target="hours", body="At eight.")

    assert proposal.token_maker == "olive"
    versions = [(it.author, it.token_maker) for it in team.owner.history("hours")]
    assert versions == [("reviewer", "olive"), ("contributor", None), ("contributor", "olive")]
    events = [(it.action, it.token_maker) for it in team.owner.audit(path="hours")]
    assert events == [("confirm", "olive"), ("propose", None), ("confirm", None), ("propose", "olive")]
    for command in (["history", "hours"], ["audit"]):
        assert "contributor (token made by olive)" in cli.text(*command, "--space", "acme")
