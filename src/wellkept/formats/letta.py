"""Letta's agent files. Each block of an agent's memory is a note."""

from functools import partial

from msgspec import Raw, Struct

from wellkept.formats import frontmatter, records
from wellkept.formats.importer import Entry, Source
from wellkept.model.content import MAX_DESCRIPTION, MAX_TITLE, Draft
from wellkept.model.errors import Invalid


class _Block(Struct):
    value: str | None = None
    label: str | None = None
    id: str | None = None
    description: str | None = None
    updated_at: str | None = None
    is_deleted: bool = False


class _Agent(Struct):
    name: str | None = None
    block_ids: list[str] | None = None
    memory_blocks: list[_Block] | None = None
    core_memory: list[_Block] | None = None
    messages: list[Raw] | None = None
    system: str | None = None


class _File(_Agent):
    """The first version of the format is one agent. The second lists agents beside the blocks that they share."""

    agents: list[_Agent] | None = None
    blocks: list[_Block] = []
    tools: list[Raw] | None = None
    files: list[Raw] | None = None


def read(source: Source) -> list[Entry]:
    file = source.part
    found = records.document(records.read(file), file, _File | str)
    if isinstance(found, str):  # Some exports are the JSON of a string that holds the JSON.
        found = records.document(found.encode(), file, _File)
    if found.agents is None and found.core_memory is None:
        raise Invalid(f"{file.name} has neither agents nor core_memory, so it is not Letta's. Check the format.")
    agents = [found] if found.agents is None else found.agents
    owners = {id: agent.name for agent in reversed(agents) for id in agent.block_ids or ()}
    blocks = [(agent.name, it) for agent in agents for it in [*(agent.core_memory or ()), *(agent.memory_blocks or ())]]
    blocks += [(owners.get(it.id), it) for it in found.blocks]
    records.check_count(file, len(blocks))
    entries = []
    for agent, block in blocks:
        name = f"{file.name}: {block.label} of {agent or 'no agent'}"
        why = "it was deleted." if block.is_deleted else "" if (block.value or "").strip() else "it is empty."
        entries.append(Entry(name, file, partial(_note, agent, block), skipped=why))
    others = {
        "messages": sum(len(it.messages or ()) for it in agents),
        "system prompts": sum(bool(it.system) for it in agents),
        "tools": len(found.tools or ()),
        "files": len(found.files or ()),
    }
    reason = "only an agent's memory blocks become notes."
    return entries + [Entry(f"{file.name}: {it} ({n})", file, list, skipped=reason) for it, n in others.items() if n]


def _note(agent: str | None, block: _Block) -> list[Draft]:
    label, body, description = block.label or block.id or "block", block.value or "", block.description or ""
    if len(description) > MAX_DESCRIPTION:
        body, description = f"{description}\n\n{body}", ""
    path = "/".join(["knowledge/letta", *(records.file_name(it) for it in (agent, label) if it)])
    title = " ".join(f"{label} ({agent})".split() if agent else label.split())[:MAX_TITLE]
    dates = frontmatter.dump({"updated": block.updated_at}) if block.updated_at else ""
    return [Draft(f"{path}.md", body.encode(), title, description, front_matter=dates)]
