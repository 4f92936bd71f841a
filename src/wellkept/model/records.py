"""The base of the values that operations take and return."""

from dataclasses import dataclass
from typing import dataclass_transform


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Record:
    """Each subclass is a frozen dataclass whose fields are given by keyword."""

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("wellkept."):  # An application's own subclass chooses its decorator.
            dataclass(frozen=True, kw_only=True)(cls)
