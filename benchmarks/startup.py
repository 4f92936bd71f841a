"""Time the commands of daily use, from start to exit, against a release and against bare Python.

Run from the repository's root: python -m benchmarks.startup [COMMIT]
The working tree and the commit are each installed with their bytecode compiled, over this environment's dependencies,
and each gets a store of its own. The commands take turns, so that a machine's load falls on all of them alike.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import median

from benchmarks.versions import RELEASE, Version, before_and_now

ROUNDS = 21
NOTES = 200
FACT = "The staging database listens on port 5433."
COMMANDS = {
    "--version": (["--version"], "wellkept "),
    "list": (["list"], "staging.md"),
    "show": (["show", "staging"], FACT),
    "remember": (["remember", "Order {round} ships from bay {round}."], "Saved"),
    "search": (["search", "Which port does the staging database listen on?", "--json"], '"mode":"hybrid"'),
}
"""Each command's arguments, and what its output must hold."""


@dataclass(frozen=True)
class Installed:
    """One version with its store, used from `repository`."""

    version: Version
    repository: Path

    def run(self, program: str, *arguments: str, expected: str = "") -> float:
        """Run one of the environment's programs, and return how many seconds it took."""
        command = [self.version.program(program), *arguments]
        variables = {name: it for name, it in os.environ.items() if not name.startswith(("WELLKEPT_", "PYTHON"))}
        variables["WELLKEPT_HOME"] = str(self.version.folder / "home")
        started = time.perf_counter()
        done = subprocess.run(command, cwd=self.repository, env=variables, capture_output=True, text=True)
        seconds = time.perf_counter() - started
        if done.returncode or expected not in done.stdout:
            raise SystemExit(f"{command} gave the wrong answer: {done.stdout[:300]}{done.stderr}")
        return seconds


def with_store(version: Version, repository: Path) -> Installed:
    """Fill a version's store with the repository's notes and their vectors."""
    installed = Installed(version, repository)
    installed.run("wellkept", "import", "notes")
    installed.run("wellkept", "reindex")
    return installed


def make_repository(folder: Path) -> Path:
    """Make a repository with a folder of notes, each of 30 made-up words, but for one fact."""
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    # With no config file the space comes from git, which is the slower way.
    subprocess.run(["git", "-C", folder, "remote", "add", "origin", "https://example.com/shop"], check=True)
    random = Random(0)
    words = ["".join(random.choices("bdfgklmnprstaeiou", k=7)) for _ in range(2000)]
    (folder / "notes").mkdir()
    (folder / "notes/staging.md").write_text(FACT)
    for number in range(1, NOTES):
        (folder / f"notes/note-{number}.md").write_text(" ".join(random.choices(words, k=30)))
    return folder


def compare(before: Installed, now: Installed, rounds: int = ROUNDS) -> None:
    """Print each command's median times, and the medians of its ratios within a round."""
    bare, times = [], defaultdict(list)
    for round in range(rounds):
        bare.append(now.run("python", "-c", "import json, sqlite3"))
        for name, (arguments, expected) in COMMANDS.items():
            given = [it.format(round=round) for it in arguments]
            times[name].append([it.run("wellkept", *given, expected=expected) for it in (before, now)])
            if name == "remember":  # So that each search finds every note embedded.
                for it in (before, now):
                    it.run("wellkept", "reindex")
    print(f"{NOTES} notes, median of {rounds}. Bare Python, importing json and sqlite3: {median(bare) * 1000:.0f} ms")
    print(f"{'':<12}{'before':>9}{'now':>9}{'of before':>11}{'of Python':>11}")
    for name, pairs in times.items():
        old, new = (median(it) * 1000 for it in zip(*pairs, strict=True))
        share = median(new / old for old, new in pairs)
        multiple = median(new / python for (_, new), python in zip(pairs, bare, strict=True))
        print(f"{name:<12}{old:6.0f} ms{new:6.0f} ms{share:11.2f}{multiple:10.1f}×")


def main(commit: str = RELEASE) -> None:
    with tempfile.TemporaryDirectory() as scratch, before_and_now(commit) as (before, now):
        repository = make_repository(Path(scratch, "shop"))
        compare(with_store(before, repository), with_store(now, repository))


if __name__ == "__main__":
    main(*sys.argv[1:])
