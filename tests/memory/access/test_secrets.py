"""Secrets: kept encrypted, given only to a launcher who owns them, and refused in notes."""

import pytest

import wellkept
from wellkept.memory.access.secrets import reveal_secrets
from wellkept.memory.notes.sync import check_out

VALUE = "quiet meadow"


@pytest.mark.stores("sqlite", "postgres")  # It reads the tables.
def test_a_value_is_in_no_answer_and_no_table_and_the_key_is_private(store, memory):
    answers = [memory.set_secret("GATE_CODE", VALUE), memory.secrets(), memory.audit()]
    with store._client.backend.database.transaction() as db:
        rows = db.all("SELECT * FROM secrets")
    assert "meadow" not in repr([answers, rows])
    assert [secret.name for secret in memory.secrets()] == ["GATE_CODE"]
    assert store._client.backend.vault.key_file.stat().st_mode & 0o777 == 0o600


def test_the_nearest_space_supplies_the_value(store, team):
    project = store.space("acme/web", create=True)
    team.owner.set_secret("A", "from above")
    team.owner.set_secret("B", "from above")
    project.set_secret("B", "from here")
    assert project._client.call(reveal_secrets, ["A", "B"]) == {"A": "from above", "B": "from here"}


def test_only_an_owner_of_the_secrets_own_space_can_reach_it(store, team):
    team.owner.set_secret("A", VALUE)
    store.space("acme/web", create=True).add_member("lead", "owner")
    with team.owner.run(agent="helper") as agent:
        for memory in (team.reviewer, team.bot, agent, store.acting_as("lead").space("acme/web")):
            with pytest.raises(wellkept.Forbidden):
                memory._client.call(reveal_secrets, ["A"])
    for attempt in (
        team.reviewer.secrets,
        lambda: team.reviewer.set_secret("A", "another"),
        lambda: team.reviewer.delete_secret("A"),
    ):
        with pytest.raises(wellkept.Forbidden):
            attempt()


def test_a_stored_value_is_refused_by_every_route_until_it_is_deleted(store, team):
    team.contributor.write("earlier", f"Say {VALUE} at the door.")
    team.owner.write("half", "Say quiet")
    team.owner.set_secret("GATE_CODE", VALUE)
    for attempt in (
        lambda: team.owner.remember(f"Say {VALUE} twice."),
        lambda: team.bot.write("x", "Text.", title=VALUE),
        lambda: team.owner.write("x", VALUE, untrusted=True),
        lambda: team.owner.append("half", " meadow"),
        lambda: team.owner.attach("x.bin", b"\xff" + VALUE.encode()),
        lambda: team.reviewer.confirm("earlier"),
        lambda: store.space("acme/below", create=True).remember(VALUE),
        lambda: team.bot.remember(VALUE, to="agent"),
        lambda: team.contributor.remember(VALUE, to="person"),
    ):
        with pytest.raises(wellkept.CredentialRefused) as refusal:
            attempt()
        assert VALUE not in refusal.value.message
    team.owner.delete_secret("GATE_CODE")
    assert team.owner.remember(f"Say {VALUE} twice.").status == "live"


@pytest.mark.stores("sqlite", "postgres")  # It takes the key file away.
def test_a_lost_key_is_named_and_blocks_no_note(location, store, memory):
    memory.set_secret("A", VALUE)
    store._client.backend.vault.key_file.unlink()
    with wellkept.open(location) as again:
        shop = again.space("shop")
        for attempt in (lambda: shop._client.call(reveal_secrets, ["A"]), lambda: shop.set_secret("B", "another one")):
            with pytest.raises(wellkept.Unavailable, match=r"secrets\.key"):
                attempt()
        assert shop.remember("Still works.").status == "live"


@pytest.mark.parametrize(
    ("name", "value"), [("two words", VALUE), ("WELLKEPT_RUN", VALUE), ("A", "tiny"), ("A", "nul\0byte")]
)
def test_a_bad_name_or_value_is_refused(memory, name, value):
    with pytest.raises(wellkept.Invalid):
        memory.set_secret(name, value)
    assert memory.secrets() == []


def test_a_secret_guards_only_the_spaces_that_can_use_it(store):
    org, ours, theirs = (store.space(it, create=True) for it in ("org", "org/ours", "org/theirs"))
    earlier = [it.write("stage", "We test on production.").id for it in (org, ours, theirs)]
    ours.set_secret("STAGE", "production")
    with pytest.raises(wellkept.CredentialRefused):
        ours.remember("Never touch production.")
    assert [it.remember("Never touch production.").status for it in (org, theirs)] == ["live", "live"]
    for memory in (ours, theirs):
        assert [it.space for it in memory._client.call(check_out, earlier)] == ["org", "org/theirs"]


def test_a_stranger_cannot_try_guesses_at_a_secret_from_their_own_space(store, team):
    team.owner.set_secret("GATE_CODE", VALUE)
    assert team.reader.remember(VALUE, to="person").status == "live"


def test_setting_a_secret_names_the_notes_that_hold_it_or_did(store, team):
    value = "Zq7" + "kiln9Fire"
    team.owner.write("body", f"Say {value}.")
    team.owner.write("once", f"Say {value}.")
    team.owner.write("once", "Say nothing.")
    team.contributor.write("waiting", "Text.", description=value)
    spelled = team.owner.remember(f"{value} opens it.")
    store.space("acme/below", create=True).write("below", value)
    for unrelated in (store.space("other", create=True), store.acting_as("reader").space("@me")):
        unrelated.write("theirs", value)
    team.owner.write("clean", "Nothing here.")
    secret = team.owner.set_secret("GATE_CODE", value)
    assert secret.found_in == (
        *(f"acme:knowledge/{it}.md" for it in ("body", "once", "waiting")),
        f"acme:{spelled.id[:8]}",
        "acme/below:knowledge/below.md",
    )
    assert secret.warning is None


@pytest.mark.stores("sqlite")
def test_a_value_like_an_ordinary_word_gets_a_warning(quick):
    for value in ("production", "Staging", "eu-west-1", "postgres15", "LOCALHOST", "123456", "réservé"):
        assert "ordinary word" in quick.json("secret", "set", "STAGE", value)["warning"], value
    for value in ("Zq7kiln9Fire", "pQxRtLmNvB", "c0ffee12ab34", "purple monkey dishwasher teapot"):
        assert quick.json("secret", "set", "STAGE", value)["warning"] is None, value
    quick.text("write", "deploys", "--body", "Deploys go to production.")
    said = quick.text("secret", "set", "STAGE", "production")
    assert ("ordinary word" in said, "home:knowledge/deploys.md" in said, "production" in said) == (True, True, False)


def test_a_refusal_says_where_the_value_is(team):
    team.owner.set_secret("GATE_CODE", VALUE)
    with pytest.raises(wellkept.CredentialRefused, match=r"^line 2 of the text holds a stored secret"):
        team.owner.write("door", f"Knock.\nSay {VALUE}.")
    with pytest.raises(wellkept.CredentialRefused, match=r"^the description holds a stored secret"):
        team.owner.write("door", "Knock.", description=VALUE)
