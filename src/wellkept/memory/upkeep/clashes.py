"""Settling clashes between notes."""

from wellkept.memory.core import Session, writes
from wellkept.model.results import Written


@writes("settle", "path both", route="POST /settle/{path}")
def settle(session: Session, path: str, *, both: bool = False) -> list[Written]:
    """Keep this note and archive those that clash with it or, with `both`, keep them all for good."""
    return []
