"""Anthropic's memory tool, with `/memories` kept in a folder of one space."""

import asyncio
import posixpath
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, TypeVar, cast

from wellkept.api.memory import Memory
from wellkept.integrations._agent import Agent
from wellkept.integrations.aio import AsyncMemory
from wellkept.model import names, paths
from wellkept.model.errors import WellkeptError
from wellkept.model.lines import DISPUTED, plain
from wellkept.model.results import Clash, Written
from wellkept.system.install import missing_extra

try:
    from anthropic.lib.tools import ToolError
    from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool
    from anthropic.types import beta
    from pydantic import TypeAdapter, ValidationError
except ImportError as error:
    raise ImportError(missing_extra("the memory tool", "anthropic")) from error

__all__ = ["AsyncMemoryTool", "MemoryTool"]

_Method = TypeVar("_Method", bound=Callable[..., str])

_ROOT = "/memories"
_WAITS = "your change waits for review"
_COMMAND: TypeAdapter[beta.BetaMemoryTool20250818Command] = TypeAdapter(beta.BetaMemoryTool20250818Command)


@dataclass(frozen=True)
class _File:
    path: str
    size: int
    revision: int
    clashes: tuple[Clash, ...] = ()
    pending: bool = False
    proposed: str | None = None
    """The text that the agent has proposed for it."""


def _as_tool_errors(method: _Method) -> _Method:
    @wraps(method)
    def refusing(self: "MemoryTool", *args: Any, **kwargs: Any) -> Any:
        try:
            return method(self, *args, **kwargs)
        except WellkeptError as error:
            raise ToolError(self._agent.refusal(error)) from error

    return cast(_Method, refusing)


class MemoryTool(BetaAbstractMemoryTool):
    """The memory tool for one conversation. It acts as `agent`, unless `memory` is an agent's already.

    Its writes belong to the run that `memory` is, or else to one new run.
    """

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        *,
        agent: str = "claude",
        folder: str = "knowledge",
        cache_control: beta.BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._agent = Agent(memory, agent, one_run=True)
        self._folder = paths.normalise_prefix(folder)

    def call(self, input: object) -> Any:
        return self.execute(_parse_command(input))

    @_as_tool_errors
    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        path = self._note_path(command.path)
        if isinstance(found := self._find(path), list):
            return self._listing(command.path, path, found)
        file, text = self._read(command.path, found)
        lines, span = text.split("\n"), command.view_range or ()
        first, last = span if len(span) == 2 else (1, -1)
        shown = _numbered(lines, max(first, 1) - 1, len(lines) if last == -1 else last)
        waits = f" ({_WAITS})" if file.pending else ""
        return f"Here's the content of {command.path} with line numbers{waits}:\n{shown}{_clashing(file.clashes)}"

    @_as_tool_errors
    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        written = self._agent.memory.write(self._unused_path(command.path), command.file_text, if_revision=0)
        return _outcome([written], f"File created successfully at: {self._tool_path(written.path)}")

    @_as_tool_errors
    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        file, text = self._read(command.path, self._find(self._note_path(command.path)))
        old = command.old_str
        if old not in text:
            raise ToolError(f"No replacement was performed, old_str `{old}` did not appear verbatim in {command.path}.")
        if text.count(old) > 1:
            found = [str(line) for line in _lines_containing(old, text)]
            raise ToolError(
                f"No replacement was performed. Multiple occurrences of old_str `{old}` in lines: {', '.join(found)}. "
                "Please ensure it is unique"
            )
        new, line = text.replace(old, command.new_str or ""), text.count("\n", 0, text.find(old))
        snippet = _numbered(new.split("\n"), max(line - 2, 0), line + 3)
        done = "The memory file has been edited. Here is the snippet showing the change (with line numbers):"
        return _outcome([self._agent.memory.write(file.path, new, if_revision=file.revision)], f"{done}\n{snippet}")

    @_as_tool_errors
    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        file, text = self._read(command.path, self._find(self._note_path(command.path)))
        lines = text.removesuffix("\n").split("\n") if text else []
        if not 0 <= command.insert_line <= len(lines):
            raise ToolError(
                f"Invalid `insert_line` parameter: {command.insert_line}. "
                f"It should be within the range [0, {len(lines)}]."
            )
        lines.insert(command.insert_line, command.insert_text.rstrip("\n"))
        new = "\n".join(lines).removesuffix("\n") + "\n"
        written = self._agent.memory.write(file.path, new, if_revision=file.revision)
        return _outcome([written], f"The file {command.path} has been edited.")

    @_as_tool_errors
    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        return _outcome(self._delete(self._existing_files(command.path)), f"Successfully deleted {command.path}")

    @_as_tool_errors
    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        files = self._existing_files(command.old_path)
        old, new = self._note_path(command.old_path), self._unused_path(command.new_path)
        if paths.fold(new).startswith(paths.fold(f"{old}/")):
            raise ToolError(f"{command.old_path} cannot be moved into itself. Choose another path.")
        with self._agent.memory.batch() as batch:
            for file in files:
                batch.move(file.path, "/".join([new, *_parts_below(old, file.path)]))
        return _outcome(batch.results, f"Successfully renamed {command.old_path} to {command.new_path}")

    @_as_tool_errors
    def clear_all_memory(self) -> str:
        """Archive every note in the folder or, where that needs review, propose it."""
        return _outcome(self._delete(self._files(self._folder)), "All memory cleared")

    def _note_path(self, given: str) -> str:
        if not f"{given}/".startswith(f"{_ROOT}/"):
            raise ToolError(f"Path must start with {_ROOT}, got: {given}")
        rest = posixpath.normpath(given.removeprefix(_ROOT).lstrip("/"))
        if rest.partition("/")[0] == "..":
            raise ToolError(f"The path {given} leads outside {_ROOT}. Give one inside it.")
        return self._folder if rest == "." else paths.normalise_prefix(f"{self._folder}/{rest}")

    def _tool_path(self, path: str) -> str:
        return "/".join([_ROOT, *_parts_below(self._folder, path)])

    def _files(self, path: str) -> list[_File]:
        """Return this space's notes at or under a path, with the agent's proposals, on which its next change builds."""
        live = self._agent.memory.list(path, within=self._agent.space)
        files = {it.id: _File(it.path, it.size, it.revision, it.clashes) for it in live}
        for it in self._agent.proposals():
            file = files.get(it.id)
            if file and it.change == "delete":
                files[it.id] = replace(file, pending=True)
            elif file or (it.change == "create" and paths.fold(f"{it.path}/").startswith(paths.fold(f"{path}/"))):
                files[it.id] = _File((file or it).path, len(it.body.encode()), it.revision, (), True, it.body)
        return list(files.values())

    def _find(self, path: str) -> _File | list[_File] | None:
        """Return the file at a path, a directory's files, or None. In `knowledge/`, a name's `.md` may be left off."""
        found = self._files(path)
        inside = [it for it in found if _parts_below(path, it.path)]
        if inside or path == self._folder:
            return inside
        if not found and (full := paths.normalise(path)) != path:
            file = self._find(full)
            return file if isinstance(file, _File) else None
        return next(iter(found), None)

    def _existing_files(self, given: str) -> list[_File]:
        if (path := self._note_path(given)) == self._folder:
            raise ToolError(f"{_ROOT} itself cannot be deleted or renamed. Name something inside it.")
        if (found := self._find(path)) is None:
            raise ToolError(f"The path {given} does not exist")
        return found if isinstance(found, list) else [found]

    def _unused_path(self, given: str) -> str:
        if (path := self._note_path(given)) == self._folder or self._find(path):
            raise ToolError(f"The path {given} already exists. Change it, or choose another path.")
        return path

    def _read(self, given: str, file: _File | list[_File] | None) -> tuple[_File, str]:
        """Return the file that `_find` found at the path `given`, and its text. Anything else is a `ToolError`."""
        if isinstance(file, list):
            raise ToolError(f"The path {given} is a directory. Name a file inside it.")
        if file is None:
            raise ToolError(f"The path {given} does not exist. Please provide a valid path.")
        if file.proposed is not None:
            return file, file.proposed
        note = self._agent.memory.read(file.path)
        if note.data is not None:
            raise ToolError(f"The file {given} is not text, so it cannot be viewed or edited.")
        return replace(file, revision=note.revision), note.body

    def _delete(self, files: list[_File]) -> Sequence[Written]:
        with self._agent.memory.batch() as batch:
            for file in files:
                batch.delete(file.path)
        return batch.results

    def _listing(self, given: str, path: str, files: list[_File]) -> str:
        sizes: Counter[tuple[str, ...]] = Counter()
        for file in files:
            parts = _parts_below(path, file.path)
            sizes.update({parts[:depth]: file.size for depth in (1, 2)})
        marks = {_parts_below(path, it.path): _mark(it) for it in files}
        lines = [f"{_format_size(sum(it.size for it in files))}\t{given}"]
        for parts, size in sorted(sizes.items()):
            lines.append(f"{_format_size(size)}\t{self._tool_path(path)}/{'/'.join(parts)}{marks.get(parts, '/')}")
        heading = f"Here're the files and directories up to 2 levels deep in {given}, excluding hidden items:"
        return "\n".join([heading, *lines])


class AsyncMemoryTool(BetaAsyncAbstractMemoryTool):
    """A `MemoryTool` for `AsyncAnthropic`, with the same arguments."""

    def __init__(self, memory: Memory | AsyncMemory, **options: Any) -> None:
        super().__init__(cache_control=options.get("cache_control"))
        self._tool = MemoryTool(memory, **options)

    async def call(self, input: object) -> Any:
        return await self.execute(_parse_command(input))

    async def execute(self, command: beta.BetaMemoryTool20250818Command) -> Any:
        return await asyncio.to_thread(self._tool.execute, command)

    view = create = str_replace = insert = delete = rename = execute

    async def clear_all_memory(self) -> str:
        return await asyncio.to_thread(self._tool.clear_all_memory)


def _parse_command(input: object) -> beta.BetaMemoryTool20250818Command:
    """Return a model's input as a command, or raise `ToolError`. The SDK hands it on unchecked."""
    if isinstance(input, dict) and input.get("command") == "str_replace" and input.get("new_str") is None:
        input = {**input, "new_str": ""}  # The API makes it optional, though the SDK's type does not.
    try:
        return _COMMAND.validate_python(input)
    except ValidationError as error:
        problems = "; ".join(f"{(it['loc'] or ['command'])[-1]}: {it['msg']}" for it in error.errors())
        raise ToolError(f"The command is malformed ({problems}). Correct it.") from None


def _outcome(results: Sequence[Written], done: str) -> str:
    """Return `done`, with any clashes and any notes archived for room. For a held write, return what it waits for."""
    if any(it.status == "quarantined" for it in results):
        return "Not saved to memory: the text is in quarantine, and no agent sees it unless a person promotes it."
    if waiting := [it.confirm_command for it in results if it.status == "pending" and it.confirm_command]:
        commands = "" if names.is_user(results[0].space) else f" A reviewer can run: {'; '.join(waiting[:5])}"
        return (
            "Proposed, and not yet in effect: the change waits for a person's review, and no other agent sees it. "
            f"Do not repeat it.{commands}"
        )
    done += _clashing([clash for it in results for clash in it.clashes])
    archived = [path for it in results for path in it.archived]
    return f"{done}\nArchived to make room: {', '.join(archived)}" if archived else done


def _mark(file: _File) -> str:
    if file.pending:
        return f"\t({_WAITS})"
    return f"\t({DISPUTED})" if any(it.newer for it in file.clashes) else ""


def _clashing(clashes: Sequence[Clash]) -> str:
    """Return a line for each note that clashes with a file, to follow what is said of that file."""
    return "".join(
        f"\n({DISPUTED if it.newer else 'an older note disagrees'}, from {it.stated_at:%Y-%m-%d}: {plain(it.text)})"
        for it in clashes
    )


def _lines_containing(part: str, text: str) -> Iterator[int]:
    line, start, at = 1, 0, text.find(part)
    while at >= 0:
        line += text.count("\n", start, at)
        yield line
        start, at = at, text.find(part, at + 1)


def _parts_below(folder: str, path: str) -> tuple[str, ...]:
    return tuple(path.split("/")[folder.count("/") + 1 :])


def _numbered(lines: list[str], start: int, stop: int) -> str:
    return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(lines[start:stop], start + 1))


def _format_size(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 3)
    return f"{size / 1024**power:.{1 if size % 1024**power else 0}f}{'BKMG'[power]}"
