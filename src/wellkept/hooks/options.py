"""The hook's arguments, read by hand because a parser would double its time."""

import os

from wellkept.hooks.clients import AGENTS


class BadInput(Exception):
    """The client gave the hook something that it cannot use. The message never repeats it."""


class Options:
    """The parsed arguments of `wellkept hook`, and its `variables` if it is another process. Raises `BadInput`."""

    def __init__(self, arguments: list[str], variables: dict[str, str] | None = None) -> None:
        self.environment = os.environ if variables is None else variables
        values: dict[str, str] = {}
        clients = []
        words = iter(word for word in arguments if word not in ("--read-only", "--json"))
        for word in words:
            name, equals, value = word.partition("=")
            if name in ("--space", "--as", "--run"):
                values[name] = value if equals else next(words, "")
            elif name == "--user":
                raise BadInput("a hook takes no --user, but follows that of `wellkept run`")
            else:
                clients.append(word)
        if len(clients) != 1 or clients[0] not in AGENTS or not all(values.values()):
            raise BadInput("the hook's arguments are wrong")
        self.agent = clients[0]
        self.read_only = "--read-only" in arguments
        self.space = values.get("--space")
        self.acting_as = values.get("--as")
        self.run = values.get("--run") or self.environment.get("WELLKEPT_RUN") or None
        """A run that encloses the conversation, and takes the place of its own."""

    def scope(self, cwd: str) -> list[str | None]:
        """Return all that decides which spaces are in view, besides the store itself, for use as a cache key."""
        return [cwd, self.space, self.acting_as, self.run, self.environment.get("WELLKEPT_SPACE") or None]
