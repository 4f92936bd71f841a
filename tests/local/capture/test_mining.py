"""Mining past conversations for suggestions."""

import json
import re
from datetime import timedelta
from uuid import uuid4

import pytest

import wellkept
from tests.local.capture.parts import cli, fact, rows
from wellkept.local.capture import usage
from wellkept.local.capture.mining import mine, plan
from wellkept.local.capture.threads import job_for
from wellkept.memory.upkeep.capture import capture_policy
from wellkept.memory.upkeep.suggestions import dismiss_suggestion, list_suggestions
from wellkept.model.times import now

pytestmark = pytest.mark.stores("sqlite")


@pytest.fixture
def client(memory):
    return memory._client


@pytest.fixture
def past(tmp_path):
    """Gives a function that writes a conversation for each number, with one rule and one order in it."""

    def write(numbers):
        for n in numbers:
            said = [*rows("pi", f"We always paint gate {n} blue.", "Noted."), *rows("pi", f"Rename it{n}", "Done.")]
            (file := tmp_path / f"{uuid4().hex}.jsonl").write_text("".join(f"{json.dumps(it)}\n" for it in said))
            yield "pi", file

    return lambda numbers: list(write(numbers))


@pytest.fixture
def model(endpoint):
    endpoint.turn_on()
    endpoint.otherwise = lambda request: list(map(fact, re.findall(r"We always paint gate \d+ blue\.", request)))
    return endpoint


def gates(client):
    return sorted(int(re.search(r"\d+", it.text)[0]) for it in client.call(list_suggestions))


@pytest.mark.stores("sqlite", "server")
def test_turns_are_batched_across_conversations_only_suggested_and_sent_once(client, memory, past, model):
    found, told = past([*range(12), 3]), []
    planned = plan(client, found)
    assert re.fullmatch(rf"sends 12 turns .* to {model.url}, in 2 calls", planned.describe())
    assert model.requests == []

    outcome = mine(client, planned, lambda *done: told.append(done))

    assert (outcome.turns, outcome.notices) == (12, ["Wellkept has 12 new suggestions. See: wellkept suggestions"])
    assert (gates(client), memory.list(), told) == (list(range(12)), [], [(10, 12), (12, 12)])
    assert plan(client, found).describe().startswith("sends nothing")
    assert (mine(client, planned).turns, len(model.requests)) == (0, 2)
    assert "Rename" not in "".join(model.requests)


def test_without_a_model_the_rules_mine_and_a_model_may_still_do_so_later(client, memory, past, model):
    memory.configure({"capture_model": None})
    found = past(range(3))
    assert "3 turns by rule alone and sends nothing" in plan(client, found).describe()
    mine(client, plan(client, found))
    assert (gates(client), plan(client, found).turns, model.requests) == ([0, 1, 2], [], [])
    memory.configure({"capture_model": "claude-haiku-5-5"})
    assert plan(client, found).calls == 1


def test_mining_stops_at_the_daily_limit_and_goes_on_from_there(client, past, model, monkeypatch):
    model.turn_on("--model", "scripted", "--daily-limit", 1)
    found = past(range(13))
    assert plan(client, found).describe().endswith("has 1 of 1 left, so the rest must wait for another day")
    assert "3 turns left until tomorrow" in mine(client, plan(client, found)).notices[-1]
    monkeypatch.setattr(usage, "now", lambda: now() + timedelta(days=1))
    assert (mine(client, plan(client, found)).turns, gates(client)) == (3, list(range(13)))


@pytest.mark.parametrize("by_model", [True, False])
def test_mining_stops_before_a_suggestion_would_be_lost(client, past, model, by_model):
    if not by_model:
        cli.json("capture", "off")
    found = past(range(65))
    assert "only 50 are kept" in mine(client, plan(client, found)).notices[-1]
    first = gates(client)
    client.execute([dismiss_suggestion(it.id) for it in client.call(list_suggestions)])
    mine(client, plan(client, found))
    assert sorted(first + gates(client)) == list(range(65))


def test_a_failure_loses_nothing_and_a_refused_turn_holds_up_no_other(client, past, model):
    found, answer = past(range(4)), model.otherwise
    model.otherwise = lambda _: 500
    outcome = mine(client, plan(client, found))
    assert ("500" in outcome.failure, "4 turns left" in outcome.notices[-1]) == (True, True)
    model.otherwise = lambda request: "No." if "gate 2 " in request else answer(request)
    assert (mine(client, plan(client, found)).dropped, gates(client)) == ({"refused": 1}, [0, 1, 2, 3])


def test_nothing_is_sent_if_the_model_was_turned_off_after_the_plan(client, past, model):
    planned = plan(client, past([1]))
    cli.json("capture", "off")
    assert (mine(client, planned).turns, model.requests) == (0, [])


def test_transcripts_that_cannot_be_read_are_counted(client, tmp_path):
    (strange := tmp_path / "strange").write_text('{"kind": "utterance", "by": "human"}\n' * 9)
    outcome = mine(client, plan(client, [("pi", strange), ("pi", tmp_path / "gone")]))
    assert outcome.notices == ["Not mined: 2 transcripts that cannot be read."]


def test_an_agent_cannot_mine_and_nobody_can_where_capture_is_off(client, memory):
    with pytest.raises(wellkept.Forbidden):
        plan(client.with_caller(agent="claude"), [])
    memory.configure({"capture_every": 0})
    with pytest.raises(wellkept.Invalid, match="capture is off in shop"):
        plan(client, [])


def test_what_has_been_read_is_not_read_again_after_the_space_moves(client, memory, past, model):
    mine(client, plan(client, found := past([1])))
    (job := job_for(client, client.call(capture_policy))).save()
    memory.move_space("bakery")
    assert plan(client, found).turns == []
    assert job_for(client, client.call(capture_policy)).name == job.name
