"""The parts of a note that guards read, and the words with which a refusal points into one."""

import re
from typing import NamedTuple

from wellkept.model import metadata
from wellkept.model.content import Content

_FRONT_MATTER = "front matter"
# A top-level key, and what is under it as far as the end of the text.
_LAST_KEY = r"(?m)^(\w[\w.-]{0,39}):.*+(?:\n(?:[ \t-].*+|(?=\n)))*+\Z"


class Field(NamedTuple):
    """Some text, and what a message calls it. With a `first_line`, a message always gives a line."""

    name: str
    text: str
    first_line: int | None = None

    @property
    def is_name(self) -> bool:
        """Whether it is a name or a path, as opposed to prose."""
        return self.first_line is None and " " not in self.text

    def place(self, offset: int) -> str:
        """Return words for where `offset` is, such as "line 3 of the text". They quote nothing from `offset` on."""
        name, before = self.name, self.text[:offset]
        has_lines = self.first_line is not None or "\n" in self.text.strip()
        # Stored front matter lacks Wellkept's own keys, so its lines are not the file's, and a key is the better guide.
        if name in (_FRONT_MATTER, "metadata") and (key := re.search(_LAST_KEY, before)):
            name, before, has_lines = f"{name}'s {key[1]}", key[0], "\n" in key[0]
        line = (self.first_line or 1) + before.count("\n")
        return f"line {line} of the {name}" if has_lines else f"the {name}"


def labels_of(content: Content) -> list[Field]:
    """Return the fields that are stored beside the body."""
    return [
        Field("path", content.path),
        Field("title", content.title),
        Field("description", content.description),
        *(Field(f"refs' entry {number}", ref) for number, ref in enumerate(content.refs, 1)),
        Field("speaker", content.speaker),
        Field(_FRONT_MATTER, content.front_matter),
        Field("metadata", metadata.as_text(content.metadata)),
    ]
