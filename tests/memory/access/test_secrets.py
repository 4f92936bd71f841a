"""Secrets: kept encrypted, given only to a launcher who owns them, and refused in notes."""

import pytest

import wellkept
from wellkept.memory.access.secrets import reveal_secrets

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
        lambda: store.space("elsewhere", create=True).remember(VALUE),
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
