"""Time the server on loopback: one search against the same in process, the feed between nodes, and a mixed load.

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
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from random import Random
from statistics import median
from urllib.parse import urlsplit

import wellkept
from benchmarks.hooks import empty_store, fill

SPACE = "shop"
SEARCHES = 200
CONFIRMS = 20
MIX = {"brief": 2, "search": 6, "write": 2}


@contextmanager
def node(location: str) -> Iterator[str]:
    command = [Path(sys.executable).with_name("wellkept"), "serve", "--json", "--port", "0", "--rate", "100000"]
    environment = {name: it for name, it in os.environ.items() if name not in ("WELLKEPT_URL", "WELLKEPT_DATABASE_URL")}
    environment["WELLKEPT_DATABASE_URL" if "://" in location else "WELLKEPT_HOME"] = location
    with tempfile.TemporaryFile() as log:
        child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=environment)
        try:
            yield json.loads(child.stdout.readline())["url"]
        finally:
            child.terminate()
            child.communicate()


def phrase(random: Random, words: list[str], length: int) -> str:
    return " ".join(random.choices(words[:2000], k=length))


def summary(seconds: list[float]) -> str:
    p95 = sorted(seconds)[int(0.95 * len(seconds))]
    return f"median {1000 * median(seconds):.1f} ms, p95 {1000 * p95:.1f} ms"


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


def load(url: str, tokens: list[str], words: list[str], seconds: float) -> int:
    """Each client sends its next request as soon as it has an answer. Returns how many failed."""

    def client(number: int) -> list[tuple[str, float, str | None]]:
        random, done = Random(number), []
        with wellkept.open(url, token=tokens[number]) as store:
            memory = store.space(SPACE)
            actions = {
                "brief": memory.brief,
                "search": lambda: memory.search(phrase(random, words, 5)),
                "write": lambda: memory.write(f"load-{number}-{len(done)}", phrase(random, words, 30)),
            }
            while (started := time.perf_counter()) < begun + seconds:
                (kind,), error = random.choices(list(MIX), list(MIX.values())), None
                try:
                    actions[kind]()
                except wellkept.WellkeptError as failure:
                    error = failure.message
                done.append((kind, time.perf_counter() - started, error))
        return done

    begun = time.perf_counter()
    with ThreadPoolExecutor(len(tokens)) as pool:
        results = [it for done in pool.map(client, range(len(tokens))) for it in done]
    rate, errors = len(results) / (time.perf_counter() - begun), Counter(error for *_, error in results if error)
    print(f"{len(tokens)} clients for {seconds:g} s: {rate:.0f} requests a second, {errors.total()} errors")
    for name in ["all", *MIX]:
        times = [took for kind, took, _ in results if name in (kind, "all")]
        print(f"  {name}: {len(times)} requests, {summary(times)}")
    for message, times_seen in errors.most_common(5):
        print(f"  {times_seen} times: {message}")
    return errors.total()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", nargs="?")
    parser.add_argument("--notes", type=int, default=1000)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    with ExitStack() as stack:
        os.environ["WELLKEPT_HOME"] = folder = stack.enter_context(tempfile.TemporaryDirectory())
        location = stack.enter_context(empty_store(Path(folder), options.address))
        with wellkept.open(location) as store:  # Closed before the load, so that it makes none of the vectors.
            local = store.space(SPACE, create=True)
            words = fill(local, options.notes)
            local.index()
            for number in range(options.clients):
                local.add_member(f"client-{number}", "contributor")
            tokens = [store.create_token(f"client-{number}").token for number in range(options.clients)]
            owner = store.create_token(store.whoami().name).token
            url = stack.enter_context(node(location))
            remote = stack.enter_context(wellkept.open(url, token=owner)).space(SPACE)
            print(f"{'PostgreSQL' if options.address else 'SQLite'}, {options.notes} notes, {os.cpu_count()} cores")
            one_search(local, remote, words)
        with node(location) as other:
            feed_delay(remote, other, owner)
        return 1 if load(url, tokens, words, options.seconds) else 0


if __name__ == "__main__":
    sys.exit(main())
