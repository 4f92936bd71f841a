"""Matching a shell's command line against a pattern such as `terraform apply*`. Nothing is run or expanded."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

_MAX_PREFIX = 20
"""Words that may come before a program's name, as `sudo -u deploy` does."""
_MAX_DEPTH = 3
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "fish"})
_KEYWORDS = frozenset({"!", "{", "if", "then", "elif", "else", "while", "until", "do"})
_WRAPPERS = frozenset({"sudo", "doas", "env", "time", "timeout", "nohup", "nice", "command", "exec", "xargs", "watch"})
_RUNNERS = frozenset({"npx", "bunx", "uvx", "run"})

_PIECE = r"""'([^']*+)'?|"((?:[^"\\]|\\.)*+)"?|\\(.?)"""
_TOKEN = re.compile(
    rf"""(?sx) \\\n | \#[^\n]*+
    | <<-?[ \t]*+\\?['"]?(?P<heredoc>[A-Za-z_][\w.-]*+)['"]?
    | (?P<redirection>\d{{0,2}}(?:&>|[<>])[<>&|]*+)
    | (?P<separator>[;&|()`\n])
    | (?P<word>(?:[^\s;&|()`<>'"\\]++|{_PIECE})++)"""
)

Words = tuple[str, ...]


def names_a_command(pattern: str) -> bool:
    """Whether a pattern holds more than `*`, operators and comments."""
    return any(word.strip("*") for words in _split(pattern) for word in words)


def matches(pattern: str, line: str) -> bool:
    """Whether a command of a line starts with a pattern's words, in which `*` stands for any text.

    The commands of a pattern such as `curl * | sh` must each match one of the line's, in that order.
    """
    wanted = [" ".join(words).split("*") for words in _split(pattern)]
    commands = iter(_readings(line))
    return bool(wanted) and all(any(_starts(parts, it) for forms in commands for it in forms) for parts in wanted)


def _starts(parts: list[str], command: str) -> bool:
    """Whether a command, which ends in a space, starts with these parts with anything between, up to a word's end."""
    first, *rest = [*parts[:-1], parts[-1] and f"{parts[-1]} "]
    at = len(first)
    if not command.startswith(first):
        return False
    for part in rest:  # The earliest place for each part is always the best, so nothing is tried twice.
        if (found := command.find(part, at)) < 0:
            return False
        at = found + len(part)
    return True


@lru_cache(maxsize=1)
def _readings(line: str) -> list[list[str]]:
    """Return, for each command of a line, its text with and without each wrapper and its program's folder."""
    return list(_commands(line, _MAX_DEPTH))


def _commands(line: str, depth: int) -> Iterator[list[str]]:
    for words in _split(line):
        starts = list(_unwrapped(words))
        yield [" ".join([name, *it[1:], ""]) for it in starts for name in {it[0], _program(it[0])}]
        if depth and (script := next(filter(None, map(_script, starts)), None)):
            yield from _commands(script, depth - 1)


def _unwrapped(words: Words) -> Iterator[Words]:
    """Yield a command, and what is left after each word that may only lead up to another program."""
    for at, word in enumerate(words[:_MAX_PREFIX]):
        yield words[at:]
        is_wrapper = word in _KEYWORDS or _program(word) in _WRAPPERS or word in _RUNNERS or "=" in word
        is_runner = words[at + 1 : at + 2] in (("run",), ("exec",))  # As in `uv run` and `bundle exec`.
        is_option = at > 0 and (word.startswith("-") or word[:1].isdigit() or words[at - 1].startswith("-"))
        if not (is_wrapper or is_runner or is_option):
            return


def _script(words: Words) -> str | None:
    """Return the script of a command such as `bash -lc SCRIPT`, or None for any other."""
    if _program(words[0]) not in _SHELLS:
        return None
    return next((it for option, it in pairwise(words) if re.fullmatch("-[a-z]*c", option)), None)


def _program(word: str) -> str:
    return word.rpartition("/")[2]


def _split(line: str) -> Iterator[Words]:
    """Yield the unquoted words of each command in a line, without comments, redirections and here-documents."""
    words: list[str] = []
    endings: list[str] = []
    at, is_target, line = 0, False, f"{line}\n"
    while token := _TOKEN.search(line, at):
        at = token.end()
        if token["word"] and not is_target:
            words.append(re.sub(f"(?s){_PIECE}", _unquote, token["word"]))
        elif token["heredoc"]:
            endings.append(token["heredoc"])
        elif token["separator"] and words:
            yield tuple(words)
            words = []
        while token[0] == "\n" and endings and at < len(line):
            end = line.index("\n", at)
            at, endings = end + 1, endings[line[at:end].strip() == endings[0] :]
        is_target = bool(token["redirection"])
    if words:  # A quote was left open.
        yield tuple(words)


def _unquote(piece: re.Match[str]) -> str:
    single, double, escaped = piece.groups("")
    return single + re.sub(r'\\(["\\$`])', r"\1", double) + escaped.strip("\n")
