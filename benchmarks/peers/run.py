"""One run: first everything that can be cached, then the timing, with one system at work at a time."""

import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.peers import timing
from benchmarks.peers.cache import disk_bytes, phase
from benchmarks.peers.clients import Library
from benchmarks.peers.corpus import Corpus
from benchmarks.peers.install import Package
from benchmarks.peers.recall import mean_recall
from benchmarks.peers.rpc import Failure
from benchmarks.peers.stores import filled, scratch
from benchmarks.peers.systems import System

MEASURES = ("recall", "search", "write", "start", "meaning", "scale", "size")


@dataclass
class Run:
    cache: Path
    corpus: Corpus
    packages: dict[str, Package]
    measures: Collection[str]
    notes: int
    large: int
    reuse: bool
    figures: dict[str, dict[str, float]] = field(default_factory=dict)
    """By figure and then by system, in seconds and bytes."""
    failures: list[str] = field(default_factory=list)
    stores: dict[tuple[str, int], Path] = field(default_factory=dict)

    def prepare(self, systems: Sequence[System]) -> None:
        for system in systems:
            # Wellkept logs a conversation through its library, and has no MCP tool for that.
            if "recall" in self.measures and (system.is_peer or system.client is Library):
                with self._attempt(system, "recall"):
                    self._recall(system)
            for size in self._sizes(system):
                with self._attempt(system, f"a store of {size:,}"):
                    package, notes = self.packages[system.package], self.corpus.notes(size)
                    self.stores[system.name, size] = filled(self.cache, package, notes, reuse=self.reuse)

    def time(self, systems: Sequence[System]) -> None:
        for system in systems:
            if store := self.stores.get((system.name, self.notes)):
                with self._attempt(system, "timing"), phase(f"timing {system.name} at {self.notes:,}"):
                    self._time(system, store)
            if store := self.stores.get((system.name, self.large)):
                with self._attempt(system, "scale"), phase(f"timing {system.name} at {self.large:,}"):
                    self._time_large(system, store)

    def _sizes(self, system: System) -> list[int]:
        if "scale" in self.measures and not system.is_peer:
            return [self.notes, self.large]
        return [self.notes] if set(self.measures) - {"recall"} else []

    def _recall(self, system: System) -> None:
        arguments = (self.cache, system, self.packages[system.package], self.corpus.conversations)
        self._record(system, recall=mean_recall(*arguments))
        if not system.is_peer:
            self._record(system, recall_no_model=mean_recall(*arguments, model=False))

    def _time(self, system: System, original: Path) -> None:
        package, queries = self.packages[system.package], self.corpus.queries()
        if "size" in self.measures:
            self._record(system, disk=disk_bytes(original) / self.notes, install=disk_bytes(package.environment))
        scale = "scale" in self.measures and not system.is_peer
        with scratch(self.cache, original) as store:
            if "start" in self.measures:
                self._record(system, start=timing.start(lambda: system.client(package, store), queries[::-1]))
            client = system.client(package, store)
            with client.process:
                if "search" in self.measures or scale:
                    seconds, empty = timing.search(client, queries)
                    self._record(system, search=seconds, empty_searches=empty, memory=client.process.resident_bytes())
                # Before the timed writes, whose vectors would be ahead of these in the queue.
                if "meaning" in self.measures and not system.is_peer:
                    with self._attempt(system, "meaning"):
                        client.search(queries[0])
                        seconds, missed = timing.until_found(client)
                        self._record(system, meaning=seconds, missed_by_meaning=missed)
                if "write" in self.measures or scale:
                    self._record(system, write=timing.write(client, self.corpus.new_notes()))

    def _time_large(self, system: System, original: Path) -> None:
        with scratch(self.cache, original) as store:
            client = system.client(self.packages[system.package], store)
            with client.process:
                search, empty = timing.search(client, self.corpus.queries())
                write = timing.write(client, self.corpus.new_notes())
        self._record(system, search_large=search, write_large=write, empty_searches_large=empty)
        for name, seconds in [("search", search), ("write", write)]:
            if small := self.figures.get(name, {}).get(system.name):
                self._record(system, **{f"{name}_growth": seconds / small})

    def _record(self, system: System, **figures: float) -> None:
        for name, value in figures.items():
            self.figures.setdefault(name, {})[system.name] = value

    @contextmanager
    def _attempt(self, system: System, what: str) -> Iterator[None]:
        """A failure leaves a gap in the table, and the rest of a long run goes on."""
        try:
            yield
        except Failure as failure:
            self.failures.append(f"{system.name}, {what}: {failure}")
            print(self.failures[-1], file=sys.stderr)
