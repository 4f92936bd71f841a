"""The first sync of a repository's memory folder, which in a clone may hold the team's notes already."""

from dataclasses import replace
from pathlib import Path

from wellkept.local.folder.mirror import AUTHOR, Mirror
from wellkept.memory.access import spaces
from wellkept.memory.core.client import BaseClient
from wellkept.memory.notes import review
from wellkept.model.results import Outcome, Report


def sync_at_setup(client: BaseClient, root: Path, *, adopt: bool) -> Report:
    """Sync the memory folder and return the outcomes. With `adopt`, a reviewer also confirms its unflagged notes."""
    report = Mirror(client, root).sync()
    outcomes = {it.path: it for it in report.items}
    adopt = adopt and client.call(spaces.info).role in ("reviewer", "owner")
    # In rounds, since only so many of the folder's proposals can wait at once.
    while adopt and (unflagged := [it for it in client.call(review.pending) if it.author == AUTHOR and not it.flags]):
        for it in client.call(review.confirm, [f"{it.id}@{it.revision}" for it in unflagged]):
            outcomes[it.path] = Outcome(space=it.space, path=it.path, status="live", archived=it.archived)
        outcomes |= {it.path: it for it in Mirror(client, root).sync().items}
    return replace(report, items=tuple(outcomes.values()))
