"""The space of a run's own conversation goes once it has long been unused, and no other space does."""

from contextlib import contextmanager
from datetime import timedelta

import pytest

import wellkept
from tests import servers
from tests.memory.upkeep.test_upgrade import back_to_format_1
from tests.promises.stored import at
from tests.support import OWNER, with_caller
from wellkept.api.wrapper import client_of
from wellkept.memory.upkeep import pruning
from wellkept.model.times import now


def talk(memory, key="chat", **options):
    """The name of the space that a conversation's note makes."""
    return with_caller(memory, agent="claude", run=key).remember("Ovens are gas.", to="conversation", **options).space


@pytest.fixture
def later(location, monkeypatch):
    """Opens the store some days from now, as a command does."""
    monkeypatch.setattr(pruning, "STEP_TIME", 600)

    @contextmanager
    def opened(days):
        with at(now() + timedelta(days)), wellkept.open(location) as store:
            yield store

    return opened


@pytest.fixture
def left(later):
    """The conversation spaces that are there after a write, some days from now."""

    def after(days):
        with later(days) as store:
            store.space("shop").write("kv/day.md", str(days))
            return [it.name for it in store.spaces(kind="conversation")]

    return after


def test_an_unused_one_goes_after_90_days_and_the_audit_trail_says_so(store, memory, left):
    name = talk(memory)
    assert (left(89), left(91)) == ([name], [])
    (event,) = memory.audit(action="space.prune")
    assert (event.space, event.principal) == (name, "claude")
    assert event.detail == f"notes=1 last_used={now():%Y-%m-%d} conversation_days=90"
    assert store.verify().items == ()
    assert talk(memory) == name  # The conversation can still go on.


@pytest.mark.parametrize("use", ["reads", "writes elsewhere", "is edited", "is served to another run"])
def test_any_use_starts_the_days_again(memory, later, left, use):
    name = talk(memory)
    with_caller(memory, agent="claude", run="chat").brief()
    client_of(memory).backend.flush_exposure()
    with later(80) as store:
        own = with_caller(store.space("shop"), agent="claude", run="chat")
        {
            "reads": own.brief,
            "writes elsewhere": lambda: own.write("kv/step.md", "2"),
            "is edited": lambda: store.space(name).write("more", "More."),
            "is served to another run": with_caller(store.space(name), run="look").brief,
        }[use]()
    assert (left(169), left(171)) == ([name], [])


def test_one_that_anybody_made_or_cared_for_stays(store, memory, left, monkeypatch):
    monkeypatch.setattr(pruning, "MAX_REVISIONS", 3)
    store.space("shop/channel", create=True, kind="conversation")
    store.space(talk(memory, "set")).configure({"max_notes": 5})
    store.space(talk(memory, "secret")).set_secret("KEY", "k3y-" * 6)
    store.space(talk(memory, "pinned")).write("keep", "Keep this.", pinned=True)
    store.space(talk(memory, "parent") + "/child", create=True)
    store.create_token(OWNER, spaces=[talk(memory, "token")])
    talk(memory, "waiting", untrusted=True)
    for number in range(3):
        store.space(talk(memory, "long")).write("log", str(number))
    store.space("off", create=True)
    talk(store.space("off"), "off")
    store.space("off").configure({"memory": False})
    kept = left(0)
    talk(memory)
    assert len(kept) == 9
    assert left(1000) == kept


def test_the_nearest_setting_decides_and_a_change_holds_for_those_that_are_there(store, memory, left, quick):
    other = talk(store.space("other", create=True), "other")
    name = talk(memory)
    assert "as above, or else 90" in quick.text("space", "show", "shop")
    assert "never" in quick.text("space", "set", "/", "conversation_days=never")
    assert left(500) == [other, name]
    memory.configure({"conversation_days": 7})
    assert (left(6), left(8)) == ([other, name], [other])
    with pytest.raises(wellkept.Invalid, match="a number of days"):
        memory.configure({"conversation_days": -1})


def test_a_step_is_bounded_and_needs_no_scrub(memory, left, monkeypatch):
    monkeypatch.setattr(pruning, "STEP", 2)
    monkeypatch.setattr(type(client_of(memory).backend.database), "scrub", lambda _: pytest.fail("it scrubbed"))
    for key in "abcdefg":
        talk(memory, key)
    assert [len(left(100)) for _ in range(2)] == [5, 3]
    monkeypatch.setattr(pruning, "STEP_TIME", -1)
    assert len(left(100)) == 2


def test_an_upgrade_removes_none_and_starts_their_days(memory, left):
    name = talk(memory)
    back_to_format_1(client_of(memory).backend.database)
    assert (left(400), left(489), left(491)) == ([name], [name], [])


@pytest.mark.slow
def test_a_server_prunes_without_being_asked_anything(store, memory, tmp_path):
    with at(now() - timedelta(100)):
        for number in range(pruning.STEP + 5):
            talk(memory, f"chat-{number}")
    with servers.as_process(tmp_path / "log"):
        servers.eventually(lambda: not store.spaces(kind="conversation"))
