"""Making dataclasses from rows."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any, TypeVar

from wellkept.store.db.database import moment

T = TypeVar("T")

_DECODERS: dict[object, Callable[[Any], object]] = {bool: bool, datetime: moment, datetime | None: moment}


def row_reader(record: type[T], **decoders: Callable[[Any], object]) -> Callable[..., T]:
    """Return a function that makes a dataclass from a row and any further values, all in the order of its fields.

    Booleans and times are decoded according to their annotations, and other fields by the `decoders` named for them.
    """
    columns = fields(record)  # type: ignore[arg-type]
    names = [it.name for it in columns]
    chosen = (decoders.get(it.name) or _DECODERS.get(it.type) for it in columns)
    steps = [(index, decode) for index, decode in enumerate(chosen) if decode]
    keywords_only = columns[0].kw_only

    def read(row: Sequence[object], *rest: object) -> T:
        values = [*row, *rest]
        for index, decode in steps:
            values[index] = decode(values[index])
        return record(**dict(zip(names, values, strict=True))) if keywords_only else record(*values)

    return read
