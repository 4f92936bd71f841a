"""A peer on the team's prompts: python -m benchmarks.peers.prompts PEER...

No peer decides when to stay silent, so each gives the top three of its best search mode for every prompt.
"""

import sys

from benchmarks import prompt_sets as sets
from benchmarks.peers.cache import CACHE
from benchmarks.peers.install import Installer, find_python
from benchmarks.peers.stores import fill, scratch
from benchmarks.peers.systems import SYSTEMS


def measure(name: str, data: sets.PromptSet) -> sets.Figures:
    system, package = SYSTEMS[name], Installer(CACHE, "uv", find_python()).install(name)
    # A peer has no titles. One prints the query and then a line for each hit, so no text may have a second line.
    ids = {one_line(f"{note.title}: {note.body}"): note.id for note in data.notes}
    with scratch(CACHE) as store:
        fill(package, store, list(ids))
        client = system.client(package, store)
        with client.process:
            found = [client.search(one_line(prompt.text), best=True)[0][:3] for prompt in data.prompts]
    # A hit may be only part of a long note.
    given = [[ids.get(hit) or next(id for text, id in ids.items() if hit in text) for hit in hits] for hits in found]
    return sets.figures(data.prompts, given)


def one_line(text: str) -> str:
    return " ".join(text.split())


if __name__ == "__main__":
    for peer in sys.argv[1:]:
        print(f"{peer}: {measure(peer, sets.team())}", flush=True)
