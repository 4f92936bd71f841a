"""A peer's hits on LoCoMo, cut to the sizes of `benchmarks.context`: python -m benchmarks.peers.context PEER...

Each gives its best hundred, which are kept in order while they fit. Wellkept's estimate of tokens measures them too.
"""

import json
import sys
from pathlib import Path
from statistics import fmean

from benchmarks import locomo
from benchmarks.context import BUDGETS
from benchmarks.peers.cache import CACHE, digest, kept
from benchmarks.peers.corpus import as_note
from benchmarks.peers.install import Installer, Package, find_python
from benchmarks.peers.recall import ask_peer
from benchmarks.peers.stores import scratch
from benchmarks.peers.systems import SYSTEMS
from wellkept.text import tokens

HITS = 100


def found(name: str, package: Package, conversation: locomo.Conversation) -> list[list[str]]:
    def make(folder: Path) -> None:
        with scratch(CACHE) as store:
            (folder / "found.json").write_text(json.dumps(ask_peer(SYSTEMS[name], package, store, conversation, HITS)))

    key = digest(package.key, list(map(as_note, conversation.turns)), [it.text for it in conversation.questions])
    return json.loads((kept(CACHE / "context" / f"{name}-{conversation.name}", key, make) / "found.json").read_text())


def within(ids: list[str], sizes: dict[str, int], room: int) -> list[str]:
    fitting = []
    for id in ids:
        if sizes[id] <= room:
            room -= sizes[id]
            fitting.append(id)
    return fitting


def measure(name: str) -> None:
    package, rows = Installer(CACHE, "uv", find_python()).install(name), []
    for conversation in locomo.load():
        sizes = {it.id: tokens.count(f"{as_note(it)}\n") for it in conversation.turns}
        hits = found(name, package, conversation)
        rows += [(ids, sizes, it.evidence) for ids, it in zip(hits, conversation.questions, strict=True)]
    for budget in BUDGETS:
        cut = [(within(ids, sizes, budget), evidence) for ids, sizes, evidence in rows]
        share, turns = fmean(locomo.recall(*it) for it in cut), fmean(len(ids) for ids, _ in cut)
        print(f"{name}, {budget} tokens: evidence {share:.3f} in {turns:.0f} turns", flush=True)


if __name__ == "__main__":
    for peer in sys.argv[1:]:
        measure(peer)
