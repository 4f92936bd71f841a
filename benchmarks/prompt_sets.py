"""Notes, and prompts labelled with the notes that they need. Every label here is a model's."""

import json
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from random import Random
from statistics import fmean

import wellkept

TEAM = Path(__file__).parents[2] / "shared/data/prompts"
OWN = Path(__file__).with_name("data")
LONG_NOTE = 2200


@dataclass(frozen=True)
class Note:
    id: str
    body: str
    title: str | None = None


@dataclass(frozen=True)
class Prompt:
    text: str
    conversation: str
    needed: frozenset[str]
    useful: frozenset[str]


@dataclass(frozen=True)
class PromptSet:
    name: str
    notes: list[Note]
    prompts: list[Prompt]


@dataclass(frozen=True)
class Figures:
    hit_rate: float
    """The share of the prompts that need a note for which one was given."""
    precision: float
    """The share of the notes given that were needed or useful."""
    notes: float

    def __str__(self) -> str:
        return f"hit rate {self.hit_rate:.3f}, precision {self.precision:.3f}, {self.notes:.2f} notes a prompt"


def team(folder: Path = TEAM) -> PromptSet:
    """The sections of one team's docs, and what it typed to its coding agent (entireio/cli, MIT)."""
    notes = [Note(it["id"], it["body"], it["title"]) for it in _rows(folder / "notes.jsonl")]
    return PromptSet("team", notes, [_prompt(it, it["conversation"]) for it in _rows(folder / "prompts.jsonl")])


def long_notes(folder: Path = TEAM) -> PromptSet:
    """The team's prompts, with neighbouring sections of each file joined into notes of a few pages."""
    notes, now_in = [], {}
    for source, sections in groupby(_rows(folder / "notes.jsonl"), lambda it: it["source"]):
        for number, section in enumerate(sections):
            if not number or len(notes[-1].body) > LONG_NOTE:
                notes.append(Note(section["id"], "", f"{Path(source).stem}: {section['title']}"))
            notes[-1] = replace(notes[-1], body=f"{notes[-1].body}## {section['title']}\n\n{section['body']}\n\n")
            now_in[section["id"]] = notes[-1].id
    prompts = [
        replace(it, needed=frozenset(map(now_in.get, it.needed)), useful=frozenset(map(now_in.get, it.useful)))
        for it in team(folder).prompts
    ]
    return PromptSet("long", notes, prompts)


def facts(name: str) -> PromptSet:
    """One-line facts about a made-up project, with prompts that avoid their words."""
    data = tomllib.loads((OWN / f"facts-{name}.toml").read_text("utf-8"))
    prompts = [_prompt(it, f"{name}{number}") for number, it in enumerate(data["prompts"])]
    return PromptSet(name, [Note(*it) for it in data["facts"].items()], prompts)


def questions(name: str) -> PromptSet:
    """A made-up project's notes, with the questions of the search benchmark as prompts."""
    data = tomllib.loads((OWN / f"{name}.toml").read_text("utf-8"))
    prompts = [_prompt(it | {"needed": it["answers"]}, f"{name}{n}") for n, it in enumerate(data["questions"])]
    return PromptSet(name, [Note(it["path"], it["body"], it["title"]) for it in data["notes"]], prompts)


def quoting(whole: PromptSet) -> PromptSet:
    """The same notes, each with a prompt of two to four of its own longer words, drawn at random."""
    random, prompts = Random(1), []
    for note in whole.notes:
        words = re.findall(r"\w{4,}", note.body)
        drawn = sorted(random.sample(range(len(words)), min(len(words), random.randint(2, 4))))
        text = f"{random.choice(['what about', 'check the', 'we need to look at'])} {' '.join(words[n] for n in drawn)}"
        prompts.append(Prompt(text, note.id, frozenset([note.id]), frozenset()))
    return PromptSet(f"{whole.name}-quoted", whole.notes, prompts)


def in_fives(whole: PromptSet) -> list[PromptSet]:
    """Deal the notes into spaces of about five. A prompt goes to one with a note that it needs, and to four more."""
    count = len(whole.notes) // 5
    spaces = [PromptSet(f"{whole.name}-{n}", whole.notes[n::count], []) for n in range(count)]
    for number, prompt in enumerate(whole.prompts):
        holding = [n for n, space in enumerate(spaces) if any(it.id in prompt.needed for it in space.notes)]
        for space in (spaces[n] for n in {*holding[:1], *((number + step) % count for step in range(4))}):
            ids = {it.id for it in space.notes}
            space.prompts.append(replace(prompt, needed=prompt.needed & ids, useful=prompt.useful & ids))
    return spaces


def fill(store: wellkept.Store, data: PromptSet) -> tuple[wellkept.Memory, dict[str, str]]:
    """Write a set's notes to a space of its name. Return that, and each note's id in the set by its id in the store."""
    memory = store.space(data.name, create=True)
    with memory.batch() as batch:
        for number, note in enumerate(data.notes):
            if note.title:
                batch.write(f"n{number}", note.body, title=note.title)
            else:
                batch.remember(note.body)
    memory.index()
    return memory, {written.id: note.id for written, note in zip(batch.results, data.notes, strict=True)}


def figures(prompts: Sequence[Prompt], given: Sequence[Sequence[str]]) -> Figures:
    """Score the ids of the notes that were given for each prompt."""
    pairs = list(zip(prompts, given, strict=True))
    right = [id in prompt.needed | prompt.useful for prompt, ids in pairs for id in ids]
    hits = [not prompt.needed.isdisjoint(ids) for prompt, ids in pairs if prompt.needed]
    return Figures(fmean(hits), fmean(right or [0]), len(right) / len(pairs))


def _rows(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def _prompt(row: dict, conversation: str) -> Prompt:
    return Prompt(row["text"], conversation, frozenset(row.get("needed", ())), frozenset(row.get("useful", ())))
