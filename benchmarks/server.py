"""Time the server on loopback, against the first release: a mixed load, one search, and the feed between nodes.

Run from the repository's root: python -m benchmarks.server [POSTGRESQL-ADDRESS]
With an address, the store is a schema that is made for the purpose and dropped afterwards; without one, SQLite.
Search uses the default model, unless WELLKEPT_EMBEDDINGS says otherwise. The clients share the server's cores.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from random import Random
from statistics import median
from urllib.parse import urlsplit

import wellkept
from benchmarks.hooks import empty_store, fill
from benchmarks.versions import RELEASE, before_and_now, compare

SPACE = "shop"
SEARCHES = 200
CONFIRMS = 20
MIX = {"brief": 2, "search": 6, "write": 2}
WARM_UP = 4
FIGURES = {
    "rate": ("requests", "a second"),
    "p95": ("p95", "s"),
    "in all": ("requests, until the last vector is made", "a second"),
}


@contextmanager
def node(location: str, *options: str) -> Iterator[str]:
    command = [Path(sys.executable).with_name("wellkept"), "serve", "--json", "--port", "0", "--rate", "100000"]
    environment = {name: it for name, it in os.environ.items() if name not in ("WELLKEPT_URL", "WELLKEPT_DATABASE_URL")}
    environment["WELLKEPT_DATABASE_URL" if "://" in location else "WELLKEPT_HOME"] = location
    with tempfile.TemporaryFile() as log:
        child = subprocess.Popen([*command, *options], stdout=subprocess.PIPE, stderr=log, env=environment)
        try:
            yield json.loads(child.stdout.readline())["url"]
        finally:
            child.terminate()
            child.communicate()


def phrase(random: Random, words: list[str], length: int) -> str:
    return " ".join(random.choices(words[:2000], k=length))


def p95(seconds: list[float]) -> float:
    return sorted(seconds)[int(0.95 * len(seconds))]


def summary(seconds: list[float]) -> str:
    return f"median {1000 * median(seconds):.1f} ms, p95 {1000 * p95(seconds):.1f} ms"


def one_search(local: wellkept.Memory, remote: wellkept.Memory, words: list[str]) -> None:
    """The two take turns to go first, so that neither gains from a cache that the other warmed."""
    random, ways = Random(1), [("in process", local), ("remote", remote)]
    times = defaultdict(list)
    for _, memory in ways:
        mode = memory.search("warm up").mode
    for _ in range(SEARCHES):
        query = phrase(random, words, 5)
        ways.reverse()
        for name, memory in ways:
            started = time.perf_counter()
            memory.search(query)
            times[name].append(time.perf_counter() - started)
    for name, seconds in times.items():
        print(f"One {mode} search, {name}: {summary(seconds)}")
    print(f"Remote over in process: {median(times['remote']) / median(times['in process']):.2f} (target: at most 2)")


def feed_delay(memory: wellkept.Memory, other_url: str, token: str) -> None:
    random, delays = Random(2), []
    memory.configure({"review": "on"})
    with closing(HTTPConnection(urlsplit(other_url).netloc, timeout=60)) as other:
        other.request("GET", f"/api/v1/events?space={SPACE}", headers={"Authorization": f"Bearer {token}"})
        stream = other.getresponse()
        for number in range(CONFIRMS):
            with memory.run(agent="scout") as run:
                proposal = run.write(f"proposal-{number}", f"Proposal {number}.")
            time.sleep(random.uniform(0, 0.5))  # Or else confirms would fall in step with the node's polling.
            started = time.perf_counter()
            memory.confirm(proposal.path)
            next(line for line in stream if b'"confirm"' in line and proposal.id.encode() in line)
            delays.append(time.perf_counter() - started)
    memory.configure({"review": "off"})
    print(f"From a confirm on one node to the feed of another: {summary(delays)} (target: under 1,000)")


def load(url: str, tokens: list[str], words: list[str], seconds: float) -> list[float]:
    """Each client sends its next request as soon as it has an answer. Returns how long each took. None may fail."""

    def client(number: int) -> list[float]:
        random, done = Random(f"{number} {seconds}"), []
        with wellkept.open(url, token=tokens[number]) as store:
            memory = store.space(SPACE)
            actions = {
                "brief": memory.brief,
                "search": lambda: memory.search(phrase(random, words, 5)),
                "write": lambda: memory.write(f"load-{number}-{seconds:.0f}-{len(done)}", phrase(random, words, 30)),
            }
            while (started := time.perf_counter()) < begun + seconds:
                actions[random.choices(list(MIX), list(MIX.values()))[0]]()
                done.append(time.perf_counter() - started)
        return done

    begun = time.perf_counter()
    with ThreadPoolExecutor(len(tokens)) as pool:
        return [it for done in pool.map(client, range(len(tokens))) for it in done]


@contextmanager
def filled(address: str | None, notes: int, clients: int) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield a store's location, the words of its notes, and the tokens of its owner and of so many contributors."""
    with tempfile.TemporaryDirectory() as folder, empty_store(Path(folder), address) as location:
        with wellkept.open(location) as store:  # Closed before the load, so that it makes none of the vectors.
            words = fill(local := store.space(SPACE, create=True), notes)
            names = [f"client-{number}" for number in range(clients)]
            for name in names:
                local.add_member(name, "contributor")
            tokens = [store.create_token(name).token for name in [store.whoami().name, *names]]
        yield location, words, tokens


def under_load(address: str | None, notes: int, clients: int, seconds: float, options: list[str]) -> dict[str, float]:
    """Return the requests a second, their p95, and the rate if the time to finish the vectors is counted too."""
    with (
        filled(address, notes, clients) as (location, words, (owner, *tokens)),
        node(location, *options) as url,
        wellkept.open(url, token=owner) as store,
    ):
        load(url, tokens, words, WARM_UP)
        (memory := store.space(SPACE)).index()
        begun, times = time.perf_counter(), load(url, tokens, words, seconds)
        loaded, _, indexed = time.perf_counter(), memory.index(), time.perf_counter()
    return {"rate": len(times) / (loaded - begun), "p95": p95(times), "in all": len(times) / (indexed - begun)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", nargs="?")
    parser.add_argument("--notes", type=int, default=1000)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=12)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--against", default=RELEASE, metavar="COMMIT")
    given = parser.parse_args()
    print(f"{'PostgreSQL' if given.address else 'SQLite'}, {given.notes} notes, {os.cpu_count()} cores")
    with before_and_now(given.against) as (before, now):
        workers = ["--workers", str(os.cpu_count())]
        ways = {"release": (before, []), "one worker": (now, []), " ".join(workers): (now, workers)}
        found = defaultdict(list)
        for name, (version, options) in [*ways.items()] * given.rounds:
            found[name].append(
                version.call(under_load, given.address, given.notes, given.clients, given.seconds, options)
            )
    for name in list(ways)[1:]:
        for figure, (what, unit) in FIGURES.items():
            old, new = (median(it[figure] for it in found[way]) for way in ("release", name))
            compare(f"{given.clients} clients, {name}: {what}", old, new, unit)
    with (
        filled(given.address, given.notes, 0) as (location, words, (owner,)),
        node(location) as url,
        wellkept.open(location) as local,
        wellkept.open(url, token=owner) as remote,
    ):
        one_search(local.space(SPACE), remote.space(SPACE), words)
        with node(location) as other:
            feed_delay(remote.space(SPACE), other, owner)


if __name__ == "__main__":
    main()
