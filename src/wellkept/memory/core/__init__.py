"""What every operation stands on: its declaration, its caller, its transaction and its form on the wire."""

from wellkept.memory.core.operation import Cursor, Limit, Number, PageSize, Position, reads, writes
from wellkept.memory.core.session import Session

__all__ = ["Cursor", "Limit", "Number", "PageSize", "Position", "Session", "reads", "writes"]
