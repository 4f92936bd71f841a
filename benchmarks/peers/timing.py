"""The timed measures. Every query and every note is used once, so that no cache answers for a system."""

import time
from collections.abc import Callable, Sequence
from statistics import median

from benchmarks.peers.clients import Client
from benchmarks.peers.corpus import PARAPHRASES
from benchmarks.peers.rpc import Failure

WARM_UP = 10
CALLS = 100
STARTS = 5
PATIENCE = 10
"""Seconds for which a note is sought by meaning."""


def start(connect: Callable[[], Client], queries: Sequence[str]) -> float:
    """Seconds from starting the process to its first hits. One start before these warms the page cache."""
    times = []
    for query in queries[: 4 * STARTS]:
        started = time.perf_counter()
        client = connect()
        with client.process:
            if client.search(query)[0]:
                times.append(time.perf_counter() - started)
        if len(times) > STARTS:
            return median(times[1:])
    raise Failure("too few first searches found anything")


def search(client: Client, queries: Sequence[str]) -> tuple[float, int]:
    """The median seconds of searches with hits, and how many had none: finding nothing may be cheap."""
    for query in queries[:WARM_UP]:
        client.search(query)
    times, empty = [], 0
    for query in queries[WARM_UP:]:
        hits, seconds = client.search(query)
        if hits:
            times.append(seconds)
        else:
            empty += 1
        if len(times) == CALLS:
            return median(times), empty
    raise Failure(f"only {len(times)} searches found anything, and {empty} found nothing")


def write(client: Client, notes: Sequence[str]) -> float:
    return median([client.write(note) for note in notes[: WARM_UP + CALLS]][WARM_UP:])


def until_found(client: Client) -> tuple[float, int]:
    """The median seconds from sending a note until its paraphrase finds it, and how many were never found."""
    times = [_until_found(client, note, query) for note, query in PARAPHRASES]
    missed = times.count(float("inf"))
    if missed > len(times) // 2:
        raise Failure(f"{missed} of {len(times)} notes were not found by meaning within {PATIENCE} s")
    return median(times), missed


def _until_found(client: Client, note: str, query: str) -> float:
    started = time.perf_counter()
    client.write(note)
    while time.perf_counter() - started < PATIENCE:
        if any(note in hit for hit in client.search(query)[0]):
            return time.perf_counter() - started
        time.sleep(0.005)
    return float("inf")
