"""What to call an application's user and their space, whose name is a digest that says nothing to a reader."""

from wellkept.model import names

SPACE = r"(?<![\w./-])(?P<application>[\w./-]+)/~[0-9a-f]{24}"
"""A pattern for the name of a user's space within a message, with a group for its application's."""


def place(space: str, id: str | None = None) -> str:
    """Return what to call a space. A user's is called by their `id` if that is known, and any other by its name."""
    if not names.is_user(space):
        return space
    who = "a forgotten user" if names.is_forgotten(space) else "a user" if id is None else f"user {shown(id)}"
    return f"{who} of {names.before_holder(space)}"


def shown(id: str) -> str:
    """Return a user's id as it is or, if any of it would not show, in quotes and with escapes."""
    return id if id.isprintable() and id == " ".join(id.split()) else repr(id)
