"""The formats that are Markdown files: one function for each, from a source to its entries."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from urllib.parse import unquote

from wellkept.formats import headings, importer, markdown
from wellkept.formats.frontmatter import Field
from wellkept.formats.importer import Entry, Source
from wellkept.model import paths
from wellkept.model.content import KINDS, MAX_DESCRIPTION, MAX_REFS, MAX_TITLE, Draft
from wellkept.model.errors import WellkeptError

INSTRUCTIONS = ("CLAUDE.md", "AGENTS.md", "GEMINI.md")
INDEX = "MEMORY.md"

_MANY_TOPICS = {it.lower() for it in (*INSTRUCTIONS, INDEX, "CLAUDE.local.md", "AGENTS.override.md")}
_INDEX_LINE = re.compile(r"[-*] +\[([^\]]+)\]\((?:\./)?([^)]+)\)[ :–—-]*(.*)")
_TYPE = re.compile(r"""[\s{,]type: *["']?(\w+)""", re.IGNORECASE)
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,\n])+")
_BRACES = re.compile(r"\{([^{},]*+,[^{}]*+)\}")


def has_many_topics(file: Path) -> bool:
    return file.name.lower() in _MANY_TOPICS


def plain(source: Source) -> list[Entry]:
    def load(source: Source, file: Path) -> list[Draft]:
        defaults = importer.defaults_for(file) if file == source.asked else importer.placed(source.name(file))
        draft = markdown.parse(data := source.read(file), defaults)
        if file.suffix.lower() == ".mdc" and draft.refs is None and not markdown.is_raw(draft.path):
            draft = replace(draft, refs=_refs(markdown.parse_foreign(data, draft.path)[1].get("globs")))
        return [draft]

    return [source.entry(it, load, has_many_topics(it)) for it in importer.own_files(source)]


def instructions(source: Source) -> list[Entry]:
    def load(source: Source, file: Path) -> list[Draft]:
        draft, folder = _note(source, file)[0], source.name(file).rpartition("/")[0]
        return [replace(draft, refs=[f"file:{folder}/**"]) if folder and not folder.startswith(".") else draft]

    return [source.entry(it, load, many_topics=True) for it in source.files()]


def claude(source: Source, folder: str = "claude") -> list[Entry]:
    listed, only_links = _index(source)

    def load(source: Source, file: Path) -> list[Draft]:
        draft, fields = _note(source, file, folder)
        title, hook = listed.get(source.name(file), ("", ""))
        typed = _TYPE.search("".join(f"\n{fields[key].source}" for key in ("metadata", "type") if key in fields))
        return [
            replace(
                draft,
                title=draft.title or (title or _text(fields, "name"))[:MAX_TITLE] or None,
                description=draft.description or hook or None,
                kind=typed and (typed[1].lower() if typed[1].lower() in KINDS else "fact"),
            )
        ]

    files = [it for it in source.files() if not (only_links and it == source.root / INDEX and it != source.asked)]
    return [source.entry(it, load, has_many_topics(it)) for it in files]


def gemini(source: Source) -> list[Entry]:
    return claude(source, "gemini")


def codex(source: Source) -> list[Entry]:
    def load(source: Source, file: Path) -> list[Draft]:
        draft = _note(source, file, "codex")[0]
        found = headings.find(draft.body) if file.name == INDEX else []
        groups = [it for it in found if it.title.lower().startswith("task group:")]
        edges = [*(it.start for it in groups), len(draft.body)]
        notes = [replace(draft, body=before)] if (before := draft.body[: edges[0]]).strip() or not groups else []
        # Codex reorders its groups, so each is named after its heading and none after its position.
        taken: Counter[str] = Counter()
        for group, (start, end) in zip(groups, pairwise(edges), strict=True):
            title = group.title.partition(":")[2].strip()
            path = headings.free_path(f"knowledge/codex/tasks/{paths.slugify(title)}", taken)
            notes.append(Draft(path, draft.body[start:end], title or None))
        return notes

    return [source.entry(it, load) for it in source.files()]


def cursor(source: Source) -> list[Entry]:
    def load(source: Source, file: Path) -> list[Draft]:
        draft, fields = _note(source, file, "cursor")
        pinned = _text(fields, "alwaysapply").lower() == "true" if "alwaysapply" in fields else None
        return [replace(draft, refs=_refs(fields.get("globs")), pinned=pinned)]

    return [source.entry(it, load, it.name == ".cursorrules") for it in source.files()]


def cline(source: Source) -> list[Entry]:
    folder = "cline/rules" if source.root.name == ".clinerules" else "cline"

    def load(source: Source, file: Path) -> list[Draft]:
        return [_note(source, file, folder)[0]]

    return [source.entry(it, load, it.name == ".clinerules") for it in source.files()]


def serena(source: Source) -> list[Entry]:
    return [source.entry(it, lambda source, file: [_note(source, file, "serena")[0]]) for it in source.files()]


def vault(source: Source) -> list[Entry]:
    """Obsidian and basic-memory, where a file's name is its title. Links, tags and observations stay as written."""

    def load(source: Source, file: Path) -> list[Draft]:
        draft = _note(source, file)[0]
        return [replace(draft, title=draft.title or file.stem)]

    return [source.entry(it, load, has_many_topics(it)) for it in source.files()]


def journal(source: Source) -> list[Entry]:
    """`MEMORY.md`, with dated or topical notes in `memory/` beside it."""
    parts = [source.root / INDEX, source.root / "memory"] if source.part == source.root else [source.part]
    files = [file for part in parts if part.exists() for file in replace(source, part=part).files()]
    return [source.entry(it, lambda source, file: [_note(source, file)[0]], has_many_topics(it)) for it in files]


def agw(source: Source) -> list[Entry]:
    def load(source: Source, file: Path) -> list[Draft]:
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
    return [source.entry(it, load) for it in files if it not in companions]


def _description_of(file: Path) -> Path:
    return file.with_name(f"{file.stem}_description.md")


def _note(source: Source, file: Path, folder: str = "") -> tuple[Draft, dict[str, Field]]:
    """Always under `knowledge/`: another tool's folder called `soul` or `files` is not one of our sections."""
    names = [paths.escape(it, keep="%").strip(". ") for it in source.name(file).split("/")]
    return markdown.parse_foreign(source.read(file), "/".join(filter(None, ["knowledge", folder, *names])))


def _text(fields: dict[str, Field], key: str) -> str:
    value = fields[key].value if key in fields else None
    return " ".join(value.split()) if isinstance(value, str) else ""


def _index(source: Source) -> tuple[dict[str, tuple[str, str]], bool]:
    """The title and the summary that `MEMORY.md` gives each file, and whether it says nothing else."""
    with suppress(WellkeptError, OSError):  # It is then read as a note, and refused by name.
        lines = markdown.split(source.read(source.root / INDEX))[1].decode().splitlines()
        found = [_INDEX_LINE.fullmatch(it.strip()) for it in lines if it.strip() and not it.startswith("#")]
        there = set(map(source.name, replace(source, part=source.root).files()))
        links = [it for it in found if it and unquote(it[2]) in there and len(it[3]) <= MAX_DESCRIPTION]
        return {unquote(it[2]): (it[1], it[3]) for it in links}, len(links) == len(found)
    return {}, False


def _refs(globs: Field | None) -> list[str] | None:
    if globs is None:
        return None
    listed = globs.value if isinstance(globs.value, list) else [re.sub(r"^\[(.*)\]$", r"\1", globs.value or "")]
    patterns = [it.strip(" \"'") for text in listed for it in _GLOB.findall(text)]
    found = (f"file:{one}" for it in patterns if it and not it.startswith("!") for one in _alternatives(it))
    return list(islice(found, MAX_REFS + 1))  # One too many is enough for the gate to refuse.


def _alternatives(pattern: str) -> Iterator[str]:
    """A ref has no braces, so `*.{js,ts}` becomes two."""
    waiting = [pattern]
    while waiting:
        if found := _BRACES.search(pattern := waiting.pop()):
            before, after = pattern[: found.start()], pattern[found.end() :]
            waiting += [f"{before}{it.strip()}{after}" for it in reversed(found[1].split(","))]
        else:
            yield pattern
