"""Measure how well a write names the notes that it overlaps, and what that costs.

Run from the repository's root: python -m benchmarks.overlap [FOLDER], with the public memory files in FOLDER.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import wellkept
from wellkept.formats import markdown
from wellkept.memory.core.operation import reads
from wellkept.memory.core.session import Session
from wellkept.memory.notes.transfer import import_drafts
from wellkept.model.content import Content, Draft
from wellkept.recall.similarity.overlap import similar

PAIRS = tomllib.loads((Path(__file__).parent / "data/overlap.toml").read_text(encoding="utf-8"))
HALVES = {"tuning": slice(0, None, 2), "held out": slice(1, None, 2)}


@contextmanager
def space() -> Iterator[wellkept.Memory]:
    with tempfile.TemporaryDirectory() as folder, wellkept.open(folder) as store:
        yield store.space("notes", create=True)


def named_by(memory: wellkept.Memory, text: str) -> dict[str, float]:
    """Write a text as a new note and take it away again, so that it meets the old notes only."""
    written = memory.write("new", text)
    memory.delete("new")
    return {hit.id: hit.score for hit in written.similar}


def pairs(memory: wellkept.Memory, halves: list[str]) -> None:
    ids = {old: memory.remember(old).id for old, _ in PAIRS["updates"] + PAIRS["unrelated"]}
    for half in halves:
        updates = [(ids[old], named_by(memory, new)) for old, new in PAIRS["updates"][HALVES[half]]]
        unrelated = [(None, named_by(memory, new)) for _, new in PAIRS["unrelated"][HALVES[half]]]
        print(
            f"  {half}: found {share(sum(old in hits for old, hits in updates), len(updates))} of updates, "
            f"flagged {share(sum(bool(hits) for _, hits in unrelated), len(unrelated))} of unrelated"
        )


def share(some: int, of: int) -> str:
    return f"{some}/{of} ({some / of:.0%})"


def alarms(memory: wellkept.Memory, label: str, texts: list[tuple[str, str]]) -> None:
    """The files are from different projects and have no labels: a hit on another file is counted as a false alarm."""
    source: dict[str, str] = {}
    best = []
    for file, text in texts:
        with suppress(wellkept.WellkeptError):
            written = memory.write(f"real-{len(source)}", text)
            source[written.id] = file
            others = [hit.score for hit in written.similar if source[hit.id] != file]
            best.append((bool(written.similar), max(others, default=0)))
    print(
        f"{label}: {share(sum(named for named, _ in best), len(best))} name a note, "
        f"{share(sum(score > 0 for _, score in best), len(best))} one from another file"
    )


@reads("timed", "texts")
def timed(session: Session, texts: list[str]) -> list[float]:
    seconds = []
    for text in texts:
        content, spaces = Content("knowledge/new.md", body=text.encode()), [session.home]
        start = time.thread_time()
        similar(session.db, spaces, content, None)
        seconds.append(time.thread_time() - start)
    return seconds


def cost(lines: list[str], files: list[str]) -> None:
    """Each note is two real lines, so that words are as common as in real notes and nearly every text has a hit."""
    pick, whole = random.Random(0), "\n".join(files)
    long = [(whole * 2)[at:].encode()[: 64 * 1024].decode(errors="ignore") for at in range(0, 50_000, 1000)]
    with space() as memory:
        for start, size in ((0, 1000), (1000, 10_000)):
            drafts = [Draft(f"note-{n}", "\n".join(pick.sample(lines, 2)).encode()) for n in range(start, size)]
            with patch(
                "wellkept.recall.similarity.overlap.similar", return_value=()
            ):  # Filling the space is not measured.
                memory._client.call(import_drafts, drafts)
            line, large = (statistics.median(memory._client.call(timed, it)) for it in (pick.sample(lines, 300), long))
            writes = []
            for number, text in enumerate(pick.sample(lines, 100)):
                began = time.thread_time()
                with suppress(wellkept.WellkeptError):
                    memory.write(f"timed-{size}-{number}", text)
                    writes.append(time.thread_time() - began)
            print(
                f"{size} notes, median CPU time: {line * 1000:.2f} ms for a line and {large * 1000:.2f} ms for 64 KB; "
                f"a whole write of a line takes {statistics.median(writes) * 1000:.2f} ms"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--tuning", action="store_true", help="leave the held-out half unseen")
    arguments = parser.parse_args()
    os.environ["WELLKEPT_EMBEDDINGS"] = "off"
    halves = ["tuning"] if arguments.tuning else list(HALVES)
    print("Model-labelled pairs, with all the old notes in one space")
    with space() as memory:
        pairs(memory, halves)
    if not arguments.folder:
        return
    found = sorted(arguments.folder.rglob("*.md*"))
    files = [
        (path.name, markdown.parse(path.read_bytes(), Draft("knowledge/real.md", b"")).body.decode()) for path in found
    ]
    lines = [(name, line.strip()) for name, text in files for line in text.splitlines() if len(line.strip()) >= 30]
    with space() as memory:
        alarms(memory, "Real files", files)
    with space() as memory:
        alarms(memory, "Their lines, a note each", lines)
        print("The pairs again, among those lines")
        pairs(memory, halves)
    cost([line for _, line in lines], [text for _, text in files])


if __name__ == "__main__":
    main()
