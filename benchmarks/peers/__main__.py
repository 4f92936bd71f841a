"""Parse the options, run, and write the table, the JSON and the chart."""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

from benchmarks import locomo, peers
from benchmarks.peers.cache import CACHE
from benchmarks.peers.chart import chart
from benchmarks.peers.corpus import Corpus
from benchmarks.peers.install import Installer, find_python
from benchmarks.peers.rows import rows
from benchmarks.peers.rpc import Failure
from benchmarks.peers.run import MEASURES, Run
from benchmarks.peers.systems import SYSTEMS
from benchmarks.peers.table import table


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.peers", description=peers.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS), help="default: all")
    add("--measures", nargs="+", choices=MEASURES, default=MEASURES, help="default: all; memory comes with search")
    add("--notes", type=int, default=10_000, help="notes in each store (default: %(default)s)")
    add("--large", type=int, default=100_000, help="notes in Wellkept's large store (default: %(default)s)")
    add("--data", type=Path, default=locomo.DATA, help="LoCoMo's JSON file")
    add("--conversations", type=int, help="use only the first so many")
    add("--cache", type=Path, default=CACHE, help="default: %(default)s")
    add("--reuse", action="store_true", help="keep the stores that an older build of Wellkept filled")
    add("--prepare", action="store_true", help="install, fill and measure recall, but time nothing")
    add("--json", type=Path, help="where the figures go (default: results.json in the cache)")
    add("--chart", type=Path, help="where an SVG chart goes")
    add("--uv", default="uv", help="the uv program")
    add("--python", help="the Python for every system (default: the first that can load SQLite extensions)")
    options = parser.parse_args()
    options.python = options.python or find_python()
    if not options.python:
        parser.error("no Python 3.11 or later here can load SQLite extensions. Name one with --python.")
    if not shutil.which(options.uv):
        parser.error("uv was not found. Install it, or name it with --uv.")
    if not options.data.is_file():
        parser.error(f"{options.data} does not exist. Name LoCoMo's JSON file with --data.")
    if options.notes < 1 or options.large <= options.notes:
        parser.error("--notes must be 1 or more, and --large more than that.")
    return options


def record(run: Run, python: str) -> dict[str, object]:
    targets = {row.figure: row.target for row in rows(run.notes, run.large) if row.target}
    return {
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "machine": {"system": platform.system(), "architecture": platform.machine(), "cores": os.cpu_count()},
        "python": subprocess.check_output([python, "--version"], text=True).split()[1],
        "versions": {name: package.version for name, package in run.packages.items()},
        "notes": run.notes,
        "large": run.large,
        "questions": sum(len(conversation.questions) for conversation in run.corpus.conversations),
        "reuse": run.reuse,
        "units": "seconds and bytes",
        "figures": run.figures,
        "holds": {name: target.holds(run.figures.get(name, {})) for name, target in targets.items()},
        "failures": run.failures,
    }


def main() -> int:
    options = parse()
    cache = options.cache.resolve()
    systems = [system for name, system in SYSTEMS.items() if name in options.systems]
    installer = Installer(cache, options.uv, options.python)
    packages = {name: installer.install(name) for name in dict.fromkeys(system.package for system in systems)}
    corpus = Corpus(locomo.load(options.data)[: options.conversations])
    run = Run(cache, corpus, packages, options.measures, options.notes, options.large, options.reuse)
    run.prepare(systems)
    if not options.prepare:
        run.time(systems)

    reported = rows(run.notes, run.large)
    print(table(reported, systems, run.figures))
    (options.json or cache / "results.json").write_text(json.dumps(record(run, options.python), indent=2) + "\n")
    if options.chart:
        options.chart.write_text(chart(reported, run.figures), "utf-8")
    for failure in run.failures:
        print(f"Failed: {failure}", file=sys.stderr)
    return 1 if run.failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, FileNotFoundError) as failure:
        sys.exit(str(failure))
