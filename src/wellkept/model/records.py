"""The base of the values that operations take and return."""

from dataclasses import dataclass, fields
from typing import TypeVar, dataclass_transform


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Record:
    """Each subclass is a frozen dataclass whose fields are given by keyword."""

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("wellkept."):  # An application's own subclass chooses its decorator.
            dataclass(frozen=True, kw_only=True)(cls)


R = TypeVar("R", bound=Record)


def convert(source: object, kind: type[R], /, **given: object) -> R:
    """Return a record of this `kind`. A field that is not `given` comes from the source's attribute of that name."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: getattr(source, name) for name in names if hasattr(source, name)} | given)
