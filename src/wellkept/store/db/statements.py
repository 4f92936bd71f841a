"""Turning SQL with `:name` parameters into what a driver takes. Both keep what they make of a text, by that text."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import count

from wellkept.model.errors import Invalid

_PARAMETER = re.compile(r"((?:NOT )?IN\s+)?(?<![:\w]):([a-z]\w*)")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_SHORT_LIST, _PADDED_LIST = 4, 256
_SINGLE, _ARRAY = -1, -2
"""How a parameter is bound, where that is not as a list of so many values."""


def bind(sql: str, parameters: Mapping[str, object], *, postgres: bool) -> tuple[str, list[object]]:
    """Return a statement's text and values. Lists of about one length give one text, so that it is prepared once."""
    if postgres and "LIMIT :limit" in sql:  # It plans a statement again each time unless it knows the limit.
        sql = sql.replace("LIMIT :limit", f"LIMIT {parameters['limit']:d}")
    values: list[object] = []
    shape = []
    for name in _names(sql):
        value = parameters[name]
        if not isinstance(value, list):
            if isinstance(value, str) and "\0" in value:  # PostgreSQL's text cannot hold one.
                raise Invalid("the input holds a NUL character where none can be. Leave it out.")
            values.append(microseconds(value) if isinstance(value, datetime) else value)
            shape.append(_SINGLE)
        elif postgres and len(value) > _SHORT_LIST:  # Its planner does better with the values of a short one in sight.
            values.append(f"{{{','.join(map(str, value))}}}" if isinstance(value[0], int) else list(value))
            shape.append(_ARRAY)
        else:
            padding = -len(value) % 8 if _SHORT_LIST < len(value) <= _PADDED_LIST else 0
            values += value + value[-1:] * padding
            shape.append(len(value) + padding)
    return _text(sql, tuple(shape), postgres), values


def numbered(sql: str) -> str:
    """Return SQL with `$1`, `$2` and so on in place of each `?`."""
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql)


def microseconds(moment: datetime) -> int:
    """Return a time as it is stored: in microseconds since 1970."""
    return (moment - _EPOCH) // _MICROSECOND


def moment(microseconds: int | None) -> datetime | None:
    return None if microseconds is None else _EPOCH + microseconds * _MICROSECOND


@lru_cache(maxsize=512)
def _names(sql: str) -> tuple[str, ...]:
    return tuple(name for _, name in _PARAMETER.findall(sql))


@lru_cache(maxsize=512)
def _text(sql: str, shape: tuple[int, ...], postgres: bool) -> str:
    sizes, marks = iter(shape), (f"${number}" if postgres else "?" for number in count(1))

    def replace(found: re.Match[str]) -> str:
        operator, size = found[1] or "", next(sizes)
        if size == _ARRAY:
            return f"{'<> ALL' if operator.startswith('NOT') else '= ANY'}({next(marks)})"
        listed = ", ".join(next(marks) for _ in range(abs(size)))
        return operator + (listed if size == _SINGLE else f"({listed or 'NULL'})")

    return _PARAMETER.sub(replace, sql)
