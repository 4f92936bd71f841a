"""The store against a model of its rules.

For a longer run, set WELLKEPT_TEST_HISTORIES (of 40 steps each) and WELLKEPT_TEST_SEED. After each step,
WELLKEPT_TEST_WATCHERS of the nine callers read by every route, in turn.
"""

import os
from collections import Counter

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.proofs.machine import Machine
from wellkept.memory.access import visibility
from wellkept.memory.history import undo
from wellkept.memory.notes import gate
from wellkept.model import paths, roles
from wellkept.model.nouns import Role
from wellkept.store import events

HISTORIES = int(os.environ.get("WELLKEPT_TEST_HISTORIES", 2))
WATCHERS = int(os.environ.get("WELLKEPT_TEST_WATCHERS", 2))
SEED = int(os.environ.get("WELLKEPT_TEST_SEED", 1))


def explore(new_location, histories, watchers):
    tally = Counter()
    limits = settings(
        max_examples=histories,
        stateful_step_count=40,
        phases=[Phase.generate],
        derandomize=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(SEED)(lambda: Machine(new_location(), tally, watchers)), settings=limits)
    return tally


def test_the_store_keeps_its_rules(new_location):
    tally = explore(new_location, HISTORIES, WATCHERS)
    print(f"\n{tally.total()} changes: {dict(sorted(tally.items()))}")


def held_text_shows_to_every_reader(patch):
    patch.setattr(visibility, "_OWN_PROPOSAL", "TRUE")


def the_owner_reads_personal_notes(patch):
    role = roles.Actor.role
    patch.setattr(roles.Actor, "role", lambda who, space: max(role(who, space), who.grants.get("/", Role.NONE)))


def a_user_gets_all_of_the_applications_notes(patch):
    patch.setattr(paths, "SHARED_SECTIONS", paths.SECTIONS)


def review_is_skipped(patch):
    patch.setattr(gate, "verdict", lambda _, target, __: "quarantined" if target.untrusted else "live")


def a_change_goes_live_under_another_name(patch):
    add = events.add
    patch.setattr(events, "add", lambda db, action, *rest: add(db, action.replace("edit", "propose"), *rest))


def undo_leaves_what_the_run_wrote(patch):
    patch.setattr(undo, "_reversal", lambda *_: None)


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize(
    ("plant", "finding"),
    [
        (held_text_shows_to_every_reader, "leak|pending|verdict"),
        (the_owner_reads_personal_notes, "leak|list|verdict"),
        (a_user_gets_all_of_the_applications_notes, "leak|list"),
        (review_is_skipped, "verdict"),
        (a_change_goes_live_under_another_name, "replay"),
        (undo_leaves_what_the_run_wrote, "replay|verdict"),
    ],
)
@pytest.mark.slow
def test_a_planted_fault_is_caught(new_location, monkeypatch, plant, finding):
    plant(monkeypatch)
    with pytest.raises(AssertionError, match=f"^({finding})"):
        explore(new_location, 10, 1)
