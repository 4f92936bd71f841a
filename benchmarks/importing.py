"""Compare importing a folder of notes with writing the same notes through one batch in Python.

Run from the repository's root: python -m benchmarks.importing [--notes N]. It exits with 1 if the ratio is over 3.
"""

import argparse
import os
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import wellkept

MOST = 3


def made_up(count: int) -> dict[str, tuple[str, str]]:
    """Titles and bodies by path, with a few words common and most of them rare."""
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghiklmnoprstu", k=chance.randint(3, 9))) for _ in range(5000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    texts = (chance.choices(words, weights, k=45) for _ in range(count))
    return {f"topic-{n % 50}/note-{n}.md": (" ".join(it[:5]), " ".join(it[5:]) + ".\n") for n, it in enumerate(texts)}


def timed(work: Callable[[wellkept.Memory], object], notes: int) -> tuple[float, float]:
    """Seconds on the clock and of CPU, in an empty store."""
    with tempfile.TemporaryDirectory() as folder, wellkept.open(folder) as store:
        memory = store.space("notes", create=True)
        clock, cpu = time.perf_counter(), time.process_time()
        work(memory)
        taken = time.perf_counter() - clock, time.process_time() - cpu
        assert memory.info().notes == notes
        return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000)
    notes = made_up(parser.parse_args().notes)
    os.environ["WELLKEPT_EMBEDDINGS"] = "off"  # Vectors are made in the background, and are the same work for both.

    def in_one_batch(memory: wellkept.Memory) -> None:
        with memory.batch() as batch:
            for path, (title, body) in notes.items():
                batch.write(path, body, title=title, kind="project")

    with tempfile.TemporaryDirectory() as folder:
        for path, (title, body) in notes.items():
            (file := Path(folder, path)).parent.mkdir(exist_ok=True)
            file.write_text(f"---\ntitle: {title}\nkind: project\n---\n{body}", "utf-8")
        batch = timed(in_one_batch, len(notes))
        imported = timed(lambda memory: memory.import_notes(folder), len(notes))
    print(f"{len(notes)} notes  {'clock':>8} {'CPU':>8}")
    ratio = imported[0] / batch[0], imported[1] / batch[1]
    for label, (clock, cpu) in {"batch, s": batch, "import, s": imported, "ratio": ratio}.items():
        print(f"{label:<11} {clock:8.2f} {cpu:8.2f}")
    raise SystemExit(ratio[0] > MOST)


if __name__ == "__main__":
    main()
