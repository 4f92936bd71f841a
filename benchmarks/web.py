"""Time each main page of the web app in a space of 100,000 notes, against the same in one of 100.

Run from the repository's root: python -m benchmarks.web [--notes N] [--store FOLDER]
Each size has a SQLite store and a server of its own. The two take turns, so a busy machine slows both alike.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from random import Random
from statistics import median
from urllib.parse import urlsplit

import wellkept
from benchmarks.server import node

SPACE = "bench"
SMALL = 100
ROUNDS = 15
PAGES = (
    *("/?", "/?prefix=knowledge", "/?kind=feedback", "/note?path={id}", "/note/history?path={id}", "/note/edit?"),
    *("/review?", "/activity?", "/audit?", "/refs?", "/refs?ref=file:src/app.py", "/brief?", "/me?", "/settings?"),
)


def prepare(folder: Path, notes: int) -> tuple[str, str]:
    """Fill the space up to its size. Gives a token, and a note to open."""
    random, size = Random(notes), min(notes // 20, 100)  # Enough runs to fill a page of activity.
    with wellkept.open(folder) as store:
        memory = store.space(SPACE, create=True)
        for start in range(memory.info().notes, notes, size):
            with memory.batch() as batch:
                for number in range(start, min(start + size, notes)):
                    batch.write(f"note-{number}", " ".join(f"word{random.randrange(5000)}" for _ in range(20)))
        return store.create_token(store.whoami().name, expires="1d").token, memory.list(limit=1)[0].id


@contextmanager
def visitor(folder: Path, notes: int) -> Iterator:
    token, id = prepare(folder, notes)
    with node(str(folder)) as url, closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        cookie = {"Cookie": f"wellkept_session_{urlsplit(url).port}={token}"}

        def seconds(page: str) -> float:
            connection.close()  # The server drops one that has been idle.
            started = time.perf_counter()
            connection.request("GET", f"{page.format(id=id)}&space={SPACE}", headers=cookie)
            (response := connection.getresponse()).read()
            if response.status != 200:
                raise SystemExit(f"{page} gave {response.status}")
            return time.perf_counter() - started

        yield seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=100_000)
    parser.add_argument("--store", type=Path, help=f"keep the large store here, and reuse what its `{SPACE}` holds")
    options = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        large = stack.enter_context(visitor(options.store or scratch / "large", options.notes))
        small = stack.enter_context(visitor(scratch / "small", SMALL))
        print(f"| Page | {SMALL} notes, ms | {options.notes:,} notes, ms | Ratio |\n|---|--:|--:|--:|")
        for page in PAGES:
            few, many = map(median, zip(*[(small(page), large(page)) for _ in range(ROUNDS)], strict=True))
            print(f"| `{page.rstrip('?')}` | {few * 1000:.1f} | {many * 1000:.1f} | {many / few:.2f} |", flush=True)


if __name__ == "__main__":
    main()
