"""Keeping a survey up to date in a process that syncs a folder many times, by asking only for what has changed."""

from collections.abc import Sequence
from dataclasses import replace

from wellkept.memory.core.client import BaseClient
from wellkept.memory.notes.sync import WHOLE_PREFIXES, Stamp, Survey, survey


class Surveyor:
    """Calls `survey` for a client, and remembers the last answer."""

    def __init__(self, client: BaseClient) -> None:
        self._client = client
        self._last: Survey | None = None

    def has_news(self, cursor: int | None) -> bool:
        """Whether anything has happened that bears on a folder which is in step as of `cursor`."""
        if cursor is None:
            return True
        found = self._client.call(survey, cursor, view=self._last.view if self._last else None)
        return found is not None and (found.changed is None or found.cursor != cursor)

    def take(self, cursor: int | None, held: Sequence[Stamp], fetched: Sequence[str]) -> Survey | None:
        """Return a whole survey, or None if nothing has happened since `cursor`."""
        last = self._last
        if not (last and last.view):  # An older server gives no `view`.
            found = self._client.call(survey, cursor, held, fetched)
        elif (found := self._client.call(survey, last.cursor, held, fetched, last.view)) and found.changed is not None:
            if cursor == found.cursor == last.cursor:
                return None
            found = _merged(last, found) or self._client.call(survey, None, held, fetched)
        self._last = found or last
        return found


def _merged(last: Survey, news: Survey) -> Survey | None:
    """Return a survey with the changes since applied, or None if one touches a clash, which marks other notes too."""
    changed = {*(news.changed or ()), *(it.id for it in news.entries)}
    if any(it.clashes for it in news.entries) or any(it.id in changed for it in last.entries if it.clashes):
        return None
    kept = [it for it in last.entries if it.id not in changed and it.path.startswith(WHOLE_PREFIXES)]
    return replace(news, entries=(*kept, *news.entries), indexed=news.indexed if news.changed else last.indexed)
