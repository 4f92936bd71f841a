"""What capture takes from a conversation."""

from datetime import timedelta
from enum import IntEnum
from typing import Annotated

from msgspec import Meta

from wellkept.model.records import Record

AGENT = "capture"
"""The author of captured facts, and the label of their runs."""
MAX_FACT = 500
MAX_FACTS = 10
MAX_FILES = 5

MAX_MESSAGE = 64 * 1024
"""The bytes past which a logged message is not read for facts."""
BULK_MESSAGES = 50
"""More messages than this, logged within seconds of each other, are an import and not a conversation."""
FRESH = timedelta(days=1)
"""A message that is older than this when it is logged counts as imported too."""


class Reach(IntEnum):
    """Whose logged messages the model of a store's operator reads."""

    NOBODY = 0
    USERS = 1
    EVERYONE = 2
    """Applications' users, and members who log through a server."""


class Fact(Record):
    """A statement, with a `quote` of the person's own words to support it. One that `corrects` may replace a note."""

    text: Annotated[str, Meta(min_length=1, max_length=MAX_FACT)]
    quote: Annotated[str, Meta(min_length=1, max_length=MAX_FACT)]
    corrects: bool = False
    personal: bool = False
    files: Annotated[tuple[Annotated[str, Meta(max_length=200)], ...], Meta(max_length=MAX_FILES)] = ()
