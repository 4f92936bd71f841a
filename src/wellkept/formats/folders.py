"""The formats that are Markdown files: one function for each, from a source to its entries."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import islice, pairwise
from math import inf
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from wellkept.formats import dates, export, frontmatter, headings, importer, markdown
from wellkept.formats.frontmatter import Field
from wellkept.formats.importer import Entry, Source
from wellkept.guards.credentials import mask_credentials
from wellkept.model import metadata, paths
from wellkept.model.content import KINDS, MAX_DESCRIPTION, MAX_REFS, MAX_TITLE, Draft
from wellkept.model.errors import WellkeptError
from wellkept.system import roots

INSTRUCTIONS = ("CLAUDE.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md")
INDEX = "MEMORY.md"

_MANY_TOPICS = {it.lower() for it in (*INSTRUCTIONS, INDEX, "CLAUDE.local.md", "AGENTS.local.md")}
_ALL_RULES = (".cursorrules", ".clinerules", ".windsurfrules", "global_rules.md", "copilot-instructions.md")
_INDEX_LINE = re.compile(r"[-*] +\[([^\]]+)\]\((?:\./)?([^)]+)\)[ :–—-]*(.*)")
_TYPE = re.compile(r"""[\s{,]type: *["']?(\w+)""", re.IGNORECASE)
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,\n])+")
_BRACES = re.compile(r"\{([^{},]*+,[^{}]*+)\}")


def has_many_topics(file: Path) -> bool:
    """Whether a file is one, such as CLAUDE.md, that holds many topics and so is worth splitting at any size."""
    return file.name.lower() in _MANY_TOPICS


def plain(source: Source) -> list[Entry]:
    """Read Markdown in Wellkept's own format, and the files that an export writes byte for byte."""
    export_around = cache(lambda folder: roots.nearest(folder, export.MANIFEST))
    positions = cache(lambda root: {it: at for at, it in enumerate(export.read_listing(root / export.MANIFEST, str))})
    raw_metadata = cache(lambda root: export.read_listing(root / export.RAW_METADATA, dict[str, Any]))

    def listed(file: Path, listing: Callable[[Path], dict[str, Any]]) -> Any:
        """Return what a listing of the export that a file is in says of it, or None."""
        root = export_around(file.parent)
        return root and listing(Path(root)).get(file.relative_to(root).as_posix())

    def order(file: Path) -> tuple[bool, float]:
        """Put an export's messages in the order in which they were logged, which their names need not tell."""
        at = listed(file, positions) if "chat" in file.parts else None
        return importer.defaults_at(source.name(file)).propose, inf if at is None else at

    def load(file: Path) -> list[Draft]:
        defaults = importer.defaults_for(file) if file == source.asked else importer.defaults_at(source.name(file))
        if markdown.is_raw(defaults.path) and (found := listed(file, raw_metadata)):
            metadata.encode(found)
            defaults = replace(defaults, metadata=found)
        draft = markdown.parse(source.read(file), defaults)
        if draft.refs is None and draft.front_matter:
            draft = replace(draft, refs=_refs(frontmatter.parse_fields(draft.front_matter)))
        # A file that says where in knowledge/ it belongs, as an export's does, goes there.
        is_placed = draft.path != defaults.path or paths.section_of(draft.path) == "knowledge"
        return [draft if is_placed else dates.as_log(draft)]

    files = source.files(lambda name: markdown.is_markdown(name) or markdown.is_raw(importer.defaults_at(name).path))
    return [source.entry(it, load, has_many_topics(it)) for it in sorted(files, key=order)]


def instructions(source: Source) -> list[Entry]:
    """Read files such as `AGENTS.md`. One in a subfolder that is not hidden gets a ref to that folder."""

    def load(file: Path) -> list[Draft]:
        draft, folder = _note(source, file)[0], source.name(file).rpartition("/")[0]
        return [replace(draft, refs=[f"file:{folder}/**"]) if folder and not folder.startswith(".") else draft]

    return [source.entry(it, load, many_topics=True) for it in source.files()]


def claude(source: Source, folder: str = "claude") -> list[Entry]:
    """Read Claude's or Gemini's memory. `MEMORY.md` gives titles and summaries, and is a note too if it says more."""
    listed, only_links = _index(source)
    if source.root.parent.name.startswith("agent-memory"):  # Each of Claude's subagents has a MEMORY.md.
        folder = f"{folder}/agents/{source.root.name}"

    def load(file: Path) -> list[Draft]:
        draft, fields = _note(source, file, folder)
        listed_title, summary = listed.get(source.name(file), ("", ""))
        title = draft.title or (listed_title or _text(fields, "name"))[:MAX_TITLE]
        typed = _TYPE.search("".join(f"\n{fields[key].source}" for key in ("metadata", "type") if key in fields))
        kind = typed and (typed[1].lower() if typed[1].lower() in KINDS else "fact")
        return [replace(draft, title=title or None, description=draft.description or summary or None, kind=kind)]

    index = source.root / INDEX if only_links and source.root / INDEX != source.asked else None
    reason = "it only lists the other files, which take their titles and descriptions from it."
    return [
        source.skip(it, reason) if it == index else source.entry(it, load, has_many_topics(it)) for it in source.files()
    ]


def codex(source: Source) -> list[Entry]:
    """Read Codex's memories, with a note for each task group in `MEMORY.md`."""

    def load(file: Path) -> list[Draft]:
        draft = _note(source, file, "codex")[0]
        found = headings.find(draft.body) if file.name == INDEX else []
        groups = [it for it in found if it.title.lower().startswith("task group:")]
        edges = [*(it.start for it in groups), len(draft.body)]
        notes = [replace(draft, body=before)] if (before := draft.body[: edges[0]]).strip() or not groups else []
        # Codex reorders its groups, so each is named after its heading and none after its position.
        taken: Counter[str] = Counter()
        for group, (start, end) in zip(groups, pairwise(edges), strict=True):
            title = group.title.partition(":")[2].strip()
            path = headings.free_path(f"knowledge/codex/tasks/{paths.slugify(mask_credentials(title))}", taken)
            notes.append(Draft(path, draft.body[start:end], title or None))
        return notes

    return [source.entry(it, load) for it in source.files()]


def rules(source: Source, folder: str) -> list[Entry]:
    """Read a coding agent's rules. One that is marked as always applying is pinned."""

    def load(file: Path) -> list[Draft]:
        draft, fields = _note(source, file, folder)
        marks = [_text(fields, key).lower() for key in ("alwaysapply", "trigger") if key in fields]
        return [replace(draft, pinned=not {"true", "always_on"}.isdisjoint(marks) if marks else None)]

    return [source.entry(it, load, it.name in _ALL_RULES) for it in source.files()]


def cline(source: Source) -> list[Entry]:
    return rules(source, "cline/rules" if source.root.name.lower() in (".clinerules", "rules") else "cline")


def serena(source: Source) -> list[Entry]:
    return [source.entry(it, partial(_as_written, source, "serena")) for it in source.files()]


def vault(source: Source) -> list[Entry]:
    """Read Obsidian or basic-memory, where a file's name is its title. Links, tags and observations stay as written."""

    def load(file: Path) -> list[Draft]:
        draft = _note(source, file)[0]
        return [replace(draft, title=draft.title or file.stem)]

    return [source.entry(it, load, has_many_topics(it)) for it in source.files()]


def journal(source: Source) -> list[Entry]:
    """Read `MEMORY.md`, and the dated or topical notes in `memory/` beside it."""
    parts = [source.root / INDEX, source.root / "memory"] if source.part == source.root else [source.part]
    files = [file for part in parts if part.exists() for file in replace(source, part=part).files()]
    return [source.entry(it, partial(_as_written, source, ""), has_many_topics(it)) for it in files]


def agw(source: Source) -> list[Entry]:
    """Read `.agw/memory`, where `<name>_description.md` holds the description of `<name>.md`."""

    def load(file: Path) -> list[Draft]:
        draft = _note(source, file, "agw")[0]
        if not (beside := _description_of(file)).exists():
            return [draft]
        try:
            description = markdown.split(source.read(beside))[1].decode().strip()
        except WellkeptError as error:
            raise type(error)(f"{beside.name}: {error}") from None
        if len(description) > MAX_DESCRIPTION:
            return [replace(draft, body=f"{description}\n\n".encode() + draft.body)]
        return [replace(draft, description=description)]

    files = source.files()
    companions = {source.root / "memories.md", *map(_description_of, files)} - {source.asked}
    reason = "it only lists or describes other files, and is no note of its own."
    return [source.skip(it, reason) if it in companions else source.entry(it, load) for it in files]


def _description_of(file: Path) -> Path:
    return file.with_name(f"{file.stem}_description.md")


def _as_written(source: Source, folder: str, file: Path) -> list[Draft]:
    return [_note(source, file, folder)[0]]


def _note(source: Source, file: Path, folder: str = "") -> tuple[Draft, dict[str, Field]]:
    """Return another tool's file as a draft under `knowledge/<folder>/`, and the fields of its front matter."""
    # Always under knowledge/, since that tool's folder called `soul` or `files` is not one of Wellkept's sections.
    path = "/".join(filter(None, ["knowledge", folder, importer.note_path(source.name(file))]))
    draft, fields = markdown.parse_foreign(source.read(file), path)
    return dates.as_log(replace(draft, refs=_refs(fields.values()))), fields


def _text(fields: dict[str, Field], key: str) -> str:
    value = fields[key].value if key in fields else None
    return " ".join(value.split()) if isinstance(value, str) else ""


def _index(source: Source) -> tuple[dict[str, tuple[str, str]], bool]:
    """Return the title and the summary that `MEMORY.md` gives each file, and whether it says nothing else."""
    with suppress(WellkeptError, OSError):  # It is then read as a note, and refused by name.
        lines = markdown.split(source.read(source.root / INDEX))[1].decode().splitlines()
        found = [_INDEX_LINE.fullmatch(it.strip()) for it in lines if it.strip() and not it.startswith("#")]
        there = set(map(source.name, replace(source, part=source.root).files()))
        links = [it for it in found if it and unquote(it[2]) in there and len(it[3]) <= MAX_DESCRIPTION]
        return {unquote(it[2]): (it[1], it[3]) for it in links}, len(links) == len(found)
    return {}, False


def _refs(fields: Iterable[Field]) -> list[str] | None:
    """Return the `file:` refs for a rule's `globs`, `paths` or `applyTo`, but not negated ones. None if it has none."""
    values = [it.value for it in fields if it.key.lower() in ("globs", "paths", "applyto") and it.value is not None]
    if not values:
        return None
    listed = [text for it in values for text in (it if isinstance(it, list) else [re.sub(r"^\[(.*)\]$", r"\1", it)])]
    patterns = [it.strip(" \"'") for text in listed for it in _GLOB.findall(text)]
    found = (f"file:{one}" for it in patterns if it and not it.startswith("!") for one in _expand_braces(it))
    return list(islice(found, MAX_REFS + 1))  # One too many is enough for the gate to refuse.


def _expand_braces(pattern: str) -> Iterator[str]:
    """Yield the patterns that braces stand for, as two for `*.{js,ts}`. A ref has no braces."""
    waiting = [pattern]
    while waiting:
        if found := _BRACES.search(pattern := waiting.pop()):
            before, after = pattern[: found.start()], pattern[found.end() :]
            waiting += [f"{before}{it.strip()}{after}" for it in reversed(found[1].split(","))]
        else:
            yield pattern
