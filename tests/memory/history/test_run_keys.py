"""Naming a run with an application's own key."""

import pytest

import wellkept
from tests.support import with_caller
from wellkept.memory.history.undo import undo
from wellkept.memory.notes.write import write

KEYS = ["3f2a9c1e-7b4d-4c1a-9e2f-5a6b7c8d9e0f", "12345678", "20261229-0001", "1234567890123", "7"]


@pytest.mark.parametrize("key", KEYS)
def test_a_key_may_be_a_uuid_or_a_number(team, key):
    ours, theirs = (with_caller(it, run=key) for it in (team.reviewer, team.owner))
    assert ours.list() == []
    runs = [memory.write(name, "Text.").run for memory, name in ((ours, "a"), (ours, "b"), (theirs, "c"))]
    assert runs[0] == runs[1] != runs[2]
    assert [it.label for it in team.reviewer.activity(key)] == [key]
    assert len(team.reviewer.undo(key).items) == 2


def test_an_id_still_names_its_run_and_a_mistyped_one_is_refused(memory):
    run = memory.write("a", "Text.").run
    assert [with_caller(memory, run=it).append("a", " More.").run for it in (run, run[:8])] == [run, run]
    with pytest.raises(wellkept.NotFound, match="no single run"):
        with_caller(memory, run="deadbeef").list()


@pytest.mark.parametrize("key", [None, "job-7"])
def test_a_batch_goes_on_after_an_undo_that_is_only_tried(memory, key):
    run = memory.write("a", "Text.").run
    tried = undo(run, dry_run=True)
    calls = [tried, write("b", "Text."), tried, write("c", "Text.")]
    first, b, second, c = with_caller(memory, run=key)._client.execute(calls)
    assert (first, b.run, len(memory.list())) == (second, c.run, 3)
