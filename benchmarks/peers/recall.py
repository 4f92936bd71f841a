"""Recall@10 on LoCoMo: a store for each conversation, a note for each turn, and each peer in its best mode."""

import json
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean

from benchmarks.locomo import Conversation, recall
from benchmarks.peers.cache import digest, kept
from benchmarks.peers.clients import LIMIT, Library
from benchmarks.peers.corpus import as_note
from benchmarks.peers.install import Package
from benchmarks.peers.rpc import Failure
from benchmarks.peers.stores import fill, scratch
from benchmarks.peers.systems import System


def mean_recall(
    cache: Path, system: System, package: Package, conversations: Sequence[Conversation], *, model: bool = True
) -> float:
    scores = []
    for conversation in conversations:
        found = _found(cache, system, package, conversation, model)
        scores += [recall(ids[:LIMIT], it.evidence) for ids, it in zip(found, conversation.questions, strict=True)]
    return fmean(scores)


def _found(cache: Path, system: System, package: Package, conversation: Conversation, model: bool) -> list[list[str]]:
    """The ids of the turns found for each question."""

    def make(folder: Path) -> None:
        with scratch(cache) as store:
            if system.is_peer:
                found = ask_peer(system, package, store, conversation)
            else:
                found = _ask_wellkept(package, store, conversation, model)
        (folder / "found.json").write_text(json.dumps(found))

    shelf = cache / "recall" / f"{package.name}-{conversation.name}{'' if model else '-no-model'}"
    key = digest(
        package.key, [as_note(turn) for turn in conversation.turns], [it.text for it in conversation.questions]
    )
    return json.loads((kept(shelf, key, make) / "found.json").read_text())


def ask_peer(
    system: System, package: Package, store: Path, conversation: Conversation, limit: int = LIMIT
) -> list[list[str]]:
    turns: dict[str, list[str]] = {}
    for turn in conversation.turns:
        turns.setdefault(as_note(turn), []).append(turn.id)
    fill(package, store, list(turns))
    client = system.client(package, store)
    with client.process:
        answers = [client.search(question.text, best=True, limit=limit)[0] for question in conversation.questions]
    if unknown := {hit for hits in answers for hit in hits} - turns.keys():
        raise Failure(f"a hit is not one of the turns, so it can't be scored: {unknown.pop()}")
    return [[id for hit in hits for id in turns[hit]] for hits in answers]


def _ask_wellkept(package: Package, store: Path, conversation: Conversation, model: bool) -> list[list[str]]:
    library = Library(package, store, **({} if model else {"WELLKEPT_EMBEDDINGS": "off"}))
    with library.process:
        for thread, turns in groupby(conversation.turns, lambda turn: turn.thread):
            messages = [{"id": it.id, "speaker": it.speaker, "time": it.time, "text": it.text} for it in turns]
            library.call("log", thread=thread, messages=messages)
        if model:
            library.call("index")
        return [library.search(question.text)[0] for question in conversation.questions]
