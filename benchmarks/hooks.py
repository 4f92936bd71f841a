"""Time the hooks against `python -c "import json, sqlite3"`, from a wheel installed with its bytecode compiled.

Run from the repository's root: python -m benchmarks.hooks [POSTGRESQL-ADDRESS]
With an address, the times are for PostgreSQL, in a schema that is made for the purpose and dropped afterwards.
The commands take turns, so that a machine's load falls on all of them alike.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from random import Random
from statistics import median
from urllib.parse import quote
from uuid import uuid4

import wellkept

ROUNDS = 21
SIZES = (1_000, 10_000)
BATCH = 200
BASELINE = "python, json and sqlite3"
QUESTION = "Which port does the staging database listen on?"


def install(folder: Path) -> Path:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run([programs / "python", "-m", "pip", "install", "--quiet", "--compile", ".[postgres]"], check=True)
    return programs


@contextmanager
def empty_store(folder: Path, address: str | None) -> Iterator[str]:
    if address is None:
        yield str(folder)
        return
    import psycopg

    schema = f"benchmark_{uuid4().hex}"
    with psycopg.connect(address, autocommit=True) as admin:
        admin.execute(f"CREATE SCHEMA {schema}")
        try:
            yield f"{address}{'&' if '?' in address else '?'}options={quote(f'-csearch_path={schema}')}"
        finally:
            admin.execute(f"DROP SCHEMA {schema} CASCADE")


def fill(memory: wellkept.Memory, size: int) -> list[str]:
    """Notes of 30 made-up words, some far commoner than others. One in ten has a ref. Returns the words."""
    random = Random(size)
    words = ["".join(random.choices("bdfgklmnprstaeiou", k=7)) for _ in range(20_000)]
    frequency = list(accumulate(1 / rank for rank in range(10, len(words) + 10)))
    memory.write("staging", "The staging database listens on port 5433.")
    for first in range(1, size, BATCH):
        with memory.batch() as batch:
            for number in range(first, min(first + BATCH, size)):
                body = " ".join(random.choices(words, cum_weights=frequency, k=30))
                batch.write(f"note-{number}", body, refs=[f"file:src/part{number}/**"] * (number % 10 == 0))
    return words


def measure(programs: Path, repository: Path, environment: dict[str, str], words: list[str]) -> dict[str, float]:
    read = {"tool_name": "Read", "tool_input": {"file_path": "src/app/main.py"}}
    cases = {
        BASELINE: None,
        "start": ("SessionStart", {}, "# Wellkept memory"),
        "prompt, a note found": ("UserPromptSubmit", {"prompt": QUESTION}, "5433"),
        "prompt, 200 words": ("UserPromptSubmit", {"prompt": " ".join(words[:2000:10])}, ""),
        "tool, nothing to say": ("PostToolUse", {"tool_name": "Bash", "tool_input": {"command": "true"}}, "{}"),
        "tool on a file, nothing to say": ("PostToolUse", read, "{}"),
    }
    times: dict[str, list[float]] = {name: [] for name in cases}
    for round in range(ROUNDS):
        for name, case in cases.items():
            command = (
                [programs / "wellkept", "hook", "claude"]
                if case
                else [programs / "python", "-c", "import json, sqlite3"]
            )
            kind, fields, expected = case or ("", {}, "")
            event = json.dumps({"hook_event_name": kind, "session_id": f"c{round}", "cwd": str(repository), **fields})
            started = time.perf_counter()
            done = subprocess.run(command, input=event, env=environment, capture_output=True, text=True, check=True)
            times[name].append(time.perf_counter() - started)
            if expected not in done.stdout or "unavailable" in done.stdout:
                print(f"  {name} gave the wrong answer: {done.stdout[:100]}")
    return {name: median(each) for name, each in times.items()}


def main(address: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        programs, repository = install(Path(scratch, "venv")), Path(scratch, "shop")
        # With no config file the space comes from git, which is the slower way.
        subprocess.run(["git", "init", "--quiet", repository], check=True)
        subprocess.run(["git", "-C", repository, "remote", "add", "origin", "https://example.com/shop"], check=True)
        for size in SIZES:
            home = Path(scratch, f"home-{size}")
            with empty_store(home, address) as location:
                with wellkept.open(location) as store:
                    words = fill(store.space("example.com/shop", create=True), size)
                environment = {name: value for name, value in os.environ.items() if not name.startswith("WELLKEPT_")}
                environment |= {"WELLKEPT_HOME": str(home), "WELLKEPT_DATABASE_URL": location if address else ""}
                times = measure(programs, repository, environment, words)
            print(f"{'PostgreSQL' if address else 'SQLite'}, {size:,} notes, median of {ROUNDS}")
            for name, seconds in times.items():
                print(f"  {name:<32}{seconds * 1000:6.0f} ms {seconds / times[BASELINE]:6.2f}×")


if __name__ == "__main__":
    main(*sys.argv[1:])
