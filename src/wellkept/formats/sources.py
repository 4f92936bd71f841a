"""The table of formats, and how a path is recognised as one of them."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

from wellkept.formats import folders, graph, leftovers, letta, mem0, nesting, records
from wellkept.formats.export import MANIFEST, PERSONAL, USER
from wellkept.formats.folders import INDEX, INSTRUCTIONS
from wellkept.formats.importer import Entry, Source
from wellkept.formats.markdown import is_markdown
from wellkept.model.errors import Invalid, NotFound, quoted
from wellkept.system import git, roots

REPOSITORY = "repository"
_SIGNS_OF_CODE = (".agw", ".clinerules", ".codex", ".cursor", ".cursorrules", ".gemini", ".serena")
"""With one of these, a folder is taken for a repository even without git. Any other is read as notes first."""
_NAMED = 10
_GRAPH = (
    rb'''(?m)^[^\w\n{]*\{[^{\n]*"type"\s*:\s*"(entity|relation)"|"(entityType|relationType)"\s*:|\A[^\w"]*"entities"'''
)


@dataclass(frozen=True, slots=True)
class Format:
    read: Callable[[Source], list[Entry]]
    places: tuple[str, ...] = ()
    """Where its tool keeps it, from a repository's root or a home folder."""
    marker: str | None = None
    """Something that only its root folder holds."""
    detect: Callable[[Path], object] = lambda _: False
    """How to know it anywhere else, as when it was copied or uploaded."""

    def owns(self, path: Path) -> bool:
        return any(map(path.match, self.places)) or bool(self.marker and (path / self.marker).exists())


def _has_files(*patterns: str) -> Callable[[Path], bool]:
    return lambda path: all(any(path.glob(it)) for it in patterns)


def _start_matches(pattern: bytes) -> Callable[[Path], object]:
    return lambda path: re.search(pattern, records.start_of(path))


def _is_agent_file(path: Path) -> bool:
    keys = rb'"(core_memory|block_ids)\\?"\s*:'
    return records.is_json(path) and (path.suffix.lower() == ".af" or bool(_start_matches(keys)(path)))


def _has_only_cursor_rules(path: Path) -> bool:
    files = path.glob("*") if path.is_dir() else [path]
    return {it.suffix.lower() for it in files if is_markdown(it.name)} == {".mdc"} and not any(path.glob("*/*.md"))


def _is_journal(path: Path) -> bool:
    root = path.parent if path.name in (INDEX, "memory") and not (path / INDEX).exists() else path
    return (root / INDEX).is_file() and (root / "memory").is_dir()


def _has_permalinks(path: Path) -> bool:
    """Say whether any of a folder's first five Markdown files has basic-memory's `permalink:` and `type:` lines."""
    starts = []
    for file in islice((it for pattern in ("*.md", "*/*.md") for it in path.glob(pattern)), 5):
        if file.is_file() and not file.is_symlink() and os.access(file, os.R_OK):
            with file.open("rb") as opened:
                starts.append(opened.read(2048))
    return any(b"\npermalink:" in it and b"\ntype:" in it for it in starts)


def _repository(source: Source) -> list[Entry]:
    return [entry for name, it in in_repository(source.root) for entry in FORMATS[name].read(it)]


# The first that fits is taken.
FORMATS = {
    "wellkept": Format(records.wellkept, detect=_start_matches(rb'"format"\s*:\s*"wellkept-notes"')),
    "letta": Format(letta.read, detect=_is_agent_file),
    "mcp-memory": Format(graph.read, detect=_start_matches(_GRAPH)),
    "mem0": Format(mem0.read, detect=_start_matches(rb'"(memory|results)"\s*:')),
    "instructions": Format(folders.instructions, detect=lambda it: it.name != INDEX and folders.has_many_topics(it)),
    "codex": Format(folders.codex, (".codex/memories",), detect=_has_files(INDEX, "memory_summary.md")),
    "gemini": Format(partial(folders.claude, folder="gemini"), (".gemini/tmp/*/memory",)),
    "memory-md": Format(folders.journal, detect=_is_journal),
    "claude": Format(folders.claude, (".claude/projects/*/memory",), detect=_has_files(INDEX)),
    "claude-rules": Format(partial(folders.rules, folder="claude/rules"), (".claude/rules",)),
    "cursor": Format(
        partial(folders.rules, folder="cursor"), (".cursor/rules", ".cursorrules"), detect=_has_only_cursor_rules
    ),
    "cline": Format(
        folders.cline, ("memory-bank", ".clinerules", ".cline/rules"), detect=_has_files("projectbrief.md")
    ),
    "windsurf": Format(
        partial(folders.rules, folder="windsurf"),
        (".windsurf/rules", ".devin/rules", ".windsurfrules", ".codeium/windsurf/memories"),
    ),
    "copilot": Format(
        partial(folders.rules, folder="copilot"),
        (
            *(".github/copilot-instructions.md", ".github/instructions"),
            *(".copilot/copilot-instructions.md", ".copilot/instructions"),
        ),
    ),
    "serena": Format(folders.serena, (".serena/memories",)),
    "agw": Format(folders.agw, (".agw/memory",), detect=_has_files("memories.md", "*_description.md")),
    "basic-memory": Format(folders.vault, detect=_has_permalinks),
    "obsidian": Format(folders.vault, marker=".obsidian"),
    REPOSITORY: Format(_repository),
    "markdown": Format(folders.plain),
}


def entries(path: Path, format: str | None, project: Path | None = None) -> list[Entry]:
    """Return the entries at `path`, in the given format or the recognised one, and a skipped one for each other file.

    Refs start from the folder `project`. Raises `Invalid` if there is nothing to import.
    """
    try:
        name, sources = recognise(path, format)
        found = [entry for kind, source in sources for entry in _read(kind, source, project)]
        if path.is_dir():
            root, files = _absolute(path), {it.file for it in found}
            places = {it.part for _, it in sources if root in it.part.parents and it.part not in files}
            found += leftovers.find(leftovers.Reading(root, name, files, places, _holds_records))
    except OSError as error:
        raise Invalid(f"{error.filename or path} cannot be read: {error.strerror}. Check its permissions.") from None
    if all(it.skipped for it in found):
        raise Invalid(_nothing_in(path, name, found))
    marked = cache(lambda folder, *marks: roots.nearest(folder, *marks) is not None)
    return [
        replace(it, personal=True, of_user=it.of_user or marked(it.file.parent, USER))
        if marked(it.file.parent, PERSONAL, USER)
        else it
        for it in found
    ]


def _read(format: str, source: Source, project: Path | None) -> list[Entry]:
    """Read a source. If it is a tool's own place, its notes are about the folder that holds that place."""
    found, root = FORMATS[format].read(source), source.root
    holders = [root.parents[it.count("/")] for it in FORMATS[format].places if "*" not in it and root.match(it)]
    holder = root if format == "instructions" else next(iter(holders), None)
    return [nesting.within(it, holder, project) for it in found] if holder and project else found


def recognise(path: Path, format: str | None = None) -> tuple[str, list[tuple[str, Source]]]:
    """Return the name of the format at `path`, and the sources to read, each with the name of its own format."""
    if format is not None and (format := format.strip().lower()) not in FORMATS:
        raise Invalid(f"{quoted(format)} is not a format. The formats are {', '.join(FORMATS)}.")
    if not os.path.exists(path):  # noqa: PTH110 (pathlib raises for a name that is too long)
        raise NotFound(f"there is no file or folder {path}. Check the path.")
    path = _absolute(path)
    top = Path(root) if (root := roots.nearest(path, ".git")) else None
    around = [it for it in (path, *path.parents) if top is None or it.is_relative_to(top)]
    if format is None and not records.is_json(path) and any((it / MANIFEST).is_file() for it in around):
        format = "markdown"
    wanted = {name: it for name, it in FORMATS.items() if format in (None, name)}
    for folder in [] if records.is_json(path) else around:
        if name := next((name for name, it in wanted.items() if it.owns(folder)), None):
            return name, [(name, Source(folder, path, path))]
    if found := [it for it in _memory_files(path, top) if format in (None, REPOSITORY, it[0])]:
        kinds = {name for name, _ in found}
        return format or (kinds.pop() if len(kinds) == 1 and path != top else REPOSITORY), found
    if format and path == top and FORMATS[format].places and not FORMATS[format].detect(path):
        return format, []  # Or every README would pass for one of that tool's notes.
    name = format or (REPOSITORY if path == top else next((it for it in wanted if wanted[it].detect(path)), None))
    if name is None and records.is_json(path):
        raise Invalid(f"{path} is JSON, but in no format that import knows. See the formats: wellkept import --help")
    name = name or "markdown"
    # Its own format reads no hidden folder, so the agents' rules that are in those come beside it.
    hidden = [] if format or not path.is_dir() else in_repository(path)
    hidden = [it for it in hidden if it[1].part.relative_to(path).parts[0].startswith(".")]
    return name, [(name, Source(_root_of(path, name, top), path, path)), *hidden]


def in_repository(root: Path, asked: Path | None = None) -> list[tuple[str, Source]]:
    """Return the format and source of agents' memory in a repository, or its part `asked`, but no `CLAUDE.local.md`."""
    asked = asked or root
    here = sorted(it.name for it in root.iterdir() if it.name.lower() in map(str.lower, INSTRUCTIONS))
    named = [*here, ".claude/CLAUDE.md", ".codex/AGENTS.md", ".codex/AGENTS.override.md", ".gemini/GEMINI.md"]
    files = [root / it for it in dict.fromkeys([*named, *_nested_instructions(root)]) if (root / it).is_file()]
    # CLAUDE.md is often a link to AGENTS.md, which is then the one to take.
    real = {it.resolve() for it in files if not it.is_symlink()}
    files = [it for it in files if not (it.is_symlink() and it.resolve() in real)]
    found = [("instructions", Source(root, it, asked)) for it in files if not _behind_link(it, root, asked)]
    if (root / INDEX).is_file():
        parts = [root / INDEX, root / "memory"] if any(root.glob("memory/*.md")) else [root / INDEX]
        found += [("memory-md", Source(root, it, asked)) for it in parts]
    for name, format in FORMATS.items():
        # A pattern stands for many projects' memories, which must not be poured into one space.
        places = [root / it for it in format.places if "*" not in it]
        found += [(name, Source(it, it, asked)) for it in places if it.exists() and not _behind_link(it, root, asked)]
    return [(name, it) for name, it in found if it.part.is_relative_to(asked)]


def _memory_files(path: Path, top: Path | None) -> list[tuple[str, Source]]:
    """Return the sources in a repository, or in a tool's own folder such as `.serena`. `top` is the git root."""
    if not path.is_dir():
        return []
    hidden = {it.partition("/")[0] for format in FORMATS.values() for it in format.places if it.startswith(".")}
    if path.name in hidden:
        return in_repository(path.parent, path)
    return in_repository(path) if path == top or any((path / it).exists() for it in _SIGNS_OF_CODE) else []


def _holds_records(file: Path) -> bool:
    """Whether a file is JSON in one of the formats."""
    readable = os.access(file, os.R_OK) and records.is_json(file) and not file.is_symlink()
    return readable and any(FORMATS[it].detect(file) for it in ("wellkept", "letta", "mcp-memory", "mem0"))


def _nothing_in(path: Path, format: str, skipped: list[Entry]) -> str:
    if format == REPOSITORY:
        problem = f"{path} holds no agent's memory files. To import all of its Markdown, add --format markdown."
    else:
        problem = f"{path} holds no notes in the format {format}. Check the path, or name another with --format."
    named = "".join(f"\n  {it.source}: {it.skipped}" for it in skipped[:_NAMED])
    more = f"\n  and {len(skipped) - _NAMED} more" if len(skipped) > _NAMED else ""
    return f"{problem} Left out:{named}{more}" if skipped else problem


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (`resolve` would also follow links, and lose their names)


def _root_of(path: Path, name: str, top: Path | None) -> Path:
    """Return the root for a `Source`, such that a file has one path whether it comes alone or with its repository."""
    if name == "instructions" and path.is_file():
        return top or (path.parent.parent if path.parent.name.startswith(".") else path.parent)
    if name == "memory-md" and path.name == "memory" and not (path / INDEX).exists():
        return path.parent
    return path if path.is_dir() else path.parent


def _nested_instructions(root: Path) -> list[str]:
    listed = git.files(root, [f"*/{it}" for it in INSTRUCTIONS])
    return sorted(it for it in listed if not re.search(r"(^|/)(\.|node_modules/)", it))


def _behind_link(place: Path, root: Path, asked: Path) -> bool:
    return place.parent not in (root, asked) and place.parent.is_symlink()
