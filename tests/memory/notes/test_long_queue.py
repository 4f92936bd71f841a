"""Deciding a proposal costs the same however many others wait."""

import pytest

from tests.support import queries

WAYS = {
    "confirm paths": lambda team, found: team.reviewer.confirm([it.path for it in found]),
    "confirm as seen": lambda team, found: team.reviewer.confirm(
        [f"{it.id}@{it.revision}" for it in found], if_match=[it.etag for it in found]
    ),
    "confirm each": lambda team, found: [team.reviewer.confirm(it.path) for it in found],
    "confirm runs": lambda team, found: team.reviewer.confirm([it.run for it in found]),
    "amend": lambda team, found: [team.reviewer.amend(it.id, it.body) for it in found],
    "reject": lambda team, found: team.reviewer.reject([it.id for it in found]),
    "withdraw": lambda team, found: team.bot.withdraw([it.path for it in found]),
}


@pytest.mark.stores("sqlite", "postgres")
@pytest.mark.parametrize("way", WAYS)
def test_the_rest_of_the_queue_is_not_read(team, way):
    team.owner.configure({"review_sections": "kv"})

    def cost(name):
        made = {team.bot.write(f"kv/{name}-{number}.md", "A value.").id for number in range(3)}
        found = [it for it in team.reviewer.pending() if it.id in made]
        with queries() as rows:
            WAYS[way](team, found)
        return rows

    cost("first")
    alone = cost("alone")
    for number in range(20):
        team.bot.write(f"kv/other-{number}.md", "Another.")
    assert cost("among") == alone
    assert len(team.reviewer.pending()) == 20


def test_a_proposal_is_found_at_its_own_path_and_wherever_its_note_is_now(team):
    team.owner.write("first", "One.")
    team.bot.move("first", "knowledge/Wanted É.md")
    team.owner.move("first", "second")
    with pytest.raises(Exception, match="nothing for you to reject"):
        team.reviewer.reject("first")
    assert len(team.reviewer.reject(["knowledge/wanted é.md", "second"])) == 1
