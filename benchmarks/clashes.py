"""Measure how well a write finds the notes that it clashes with, and how often it finds one where there is none.

Run from the repository's root: python -m benchmarks.clashes [NOTES], where NOTES is a file with a JSON object on each
line that has a real note's `title` and `body`.
"""

import argparse
import json
import os
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import wellkept
from benchmarks.overlap import PAIRS as OVERLAP, share, space

DATA = Path(__file__).parent / "data"
PAIRS = tomllib.loads((DATA / "clashes.toml").read_text(encoding="utf-8"))


def found(memory: wellkept.Memory, pairs: list[list[str]]) -> int:
    """Count the pairs whose second note is told that it clashes with the first. Each pair is then taken away again."""
    count = 0
    for old, new in pairs:
        first, second = memory.write("first", old), memory.write("second", new)
        count += first.id in {it.id for it in second.clashes}
        memory.delete("first"), memory.delete("second")
    return count


def alarms(label: str, notes: Iterable[tuple[str | None, str]]) -> None:
    """Write notes that are taken to agree, each a title and a body, into one space."""
    told = []
    with space() as memory:
        for number, (title, body) in enumerate(notes):
            with suppress(wellkept.WellkeptError):
                told.append(bool(memory.write(f"n{number}", body, title=title).clashes))
    print(f"{label}: {share(sum(told), len(told))} are told of a clash")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", nargs="?", type=Path)
    arguments = parser.parse_args()
    os.environ["WELLKEPT_EMBEDDINGS"] = "off"
    facts = {it.stem: tomllib.loads(it.read_text("utf-8"))["facts"].values() for it in sorted(DATA.glob("facts-*"))}
    with space() as memory:
        print("Model-labelled pairs, each among all the one-line facts")
        for fact in (it for some in facts.values() for it in some):
            memory.remember(fact)
        for name, pairs in PAIRS.items():
            right, wrong = found(memory, pairs["clashing"]), found(memory, pairs["compatible"])
            recall, precision = share(right, len(pairs["clashing"])), share(right, right + wrong)
            print(f"  {name}: recall {recall}, precision {precision}, with {len(pairs['compatible'])} compatible pairs")
        updates, unrelated = (OVERLAP[it][1::2] for it in ("updates", "unrelated"))
        print(
            f"  overlap's held-out half: {share(found(memory, updates), len(updates))} of free rewordings, some of "
            f"which only repeat, and {share(found(memory, unrelated), len(unrelated))} of unrelated pairs"
        )
    for name, some in facts.items():
        alarms(name, ((None, it) for it in some))
    if arguments.notes:
        notes = [json.loads(line) for line in arguments.notes.read_text("utf-8").splitlines()]
        alarms("Real notes", ((it["title"], it["body"]) for it in notes))
        lines = dict.fromkeys(line.strip() for it in notes for line in it["body"].splitlines())
        alarms("Their lines, a note each", ((None, it) for it in lines if len(it) >= 30))


if __name__ == "__main__":
    main()
