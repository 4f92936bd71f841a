"""What things cost with 100,000 notes in one space: python -m benchmarks.large_space [POSTGRESQL-ADDRESS]

Each version fills stores of its own: 1,000 notes through the API, and then copies of those in SQL, a day apart. After
that, 100 of the oldest are edited. Search is by keyword. `--only` picks among the parts. `folder` and `hung`
need Linux. A large folder takes minutes to write, so it is measured only with `--only folder`. The release cannot sync
one of over 100,000 files, indexes included: give `--notes 99000` for a fair comparison.
"""

import argparse
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from pathlib import Path
from random import Random
from urllib.parse import urlsplit

import wellkept
from benchmarks.hooks import empty_store
from benchmarks.versions import before_and_now, compare

SEED, APPENDS, UNDONE = 1000, 10_000, 3000
DAY = 86_400_000_000
GIVE_UP = 30
"""Seconds after which a run that lingers is killed, and counted as having taken that long."""
WELLKEPT = [sys.executable, "-m", "wellkept"]
WAITING = [sys.executable, "-c", "import os, sys; print(os.environ['WELLKEPT_FOLDER'], flush=True); sys.stdin.read()"]
PAGES = ("/?", "/?q=word17", "/note?path=note-7", "/note/history?path=note-7", "/activity?", "/audit?", "/brief?")
PAGES += ("/review?", "/refs?", "/health?", "/settings?")
_TIMES = {"events": "at", "notes": "dated", "revisions": "created_at", "runs": "started_at"}
_NUMBERED = {"id", "note_id", "passage_id", "run_id", "seq", "published", "touched"}
_COPIED = {"runs": "TRUE", "events": "note IS NOT NULL"}
_COPIED |= dict.fromkeys(["notes", "revisions", "passages", "postings"], "TRUE")

Figures = dict[str, tuple[float, str]]


def fill(place: str, notes: int) -> None:
    random = Random(0)
    with wellkept.open(place) as store:
        memory = store.space("bench", create=True)
        for start in range(0, SEED, 50):
            with memory.batch() as batch:
                for number in range(start, start + 50):
                    batch.write(f"note-{number}", " ".join(f"word{random.randrange(5000)}" for _ in range(12)))
    multiply(place, notes // SEED)
    with wellkept.open(place) as store, store.space("bench").batch() as batch:
        for number in range(100):
            batch.append(f"note-{number}", " Edited.")


def multiply(place: str, copies: int) -> None:
    def copied(table: str, column: str) -> str:
        if column in _NUMBERED:
            return f"{column} + k * {2 * SEED}"
        if column in ("uuid", "note"):
            start = f"substr({column}, 1, 5) || substr(CAST(1000 + k AS TEXT), 2)"
            return f"{start} || substr({column}, 9, 6) || '5' || substr({column}, 16)"  # No real one has version 5.
        if column in ("key", "path"):
            return f"replace({column}, 'note-', 'copy' || k || '-')"
        return f"{column} + k * {DAY}" if _TIMES.get(table) == column else column

    if postgres := "://" in place:
        import psycopg
    with closing(psycopg.connect(place) if postgres else sqlite3.connect(Path(place, "wellkept.db"))) as db:
        db.execute("SET session_replication_role = replica" if postgres else "PRAGMA cache_size = -500000")
        for table, column in _TIMES.items():
            db.execute(f"UPDATE {table} SET {column} = {column} - {copies * DAY}")
        numbers = " UNION ALL ".join(f"SELECT CAST({k} AS BIGINT) AS k" for k in range(copies))
        for table, condition in _COPIED.items():
            names = [it[0] for it in db.execute(f"SELECT * FROM {table} LIMIT 0").description]
            values = f"SELECT {', '.join(copied(table, it) for it in names)} FROM ({numbers}) copy CROSS JOIN {table}"
            db.execute(f"INSERT INTO {table} ({', '.join(names)}) {values} WHERE k > 0 AND {condition}")
            for name in {"id", "seq"}.intersection(names) if postgres else ():
                db.execute(f"SELECT setval(pg_get_serial_sequence('{table}', '{name}'), max({name})) FROM {table}")
        db.execute(f"UPDATE folders SET notes = notes * {copies}")
        db.execute(f"UPDATE spaces SET passages = passages * {copies}")
        db.commit()
        if postgres:
            db.autocommit = True
            db.execute(f"VACUUM ANALYZE {', '.join(_COPIED)}")


def milliseconds(call: Callable[[int], object]) -> tuple[float, str]:
    """Return the quickest of 15 calls, or of as many as 2 seconds hold: other work on the machine only adds."""
    times: list[float] = []
    while len(times) < 15 and sum(times) < 2:
        started = time.perf_counter()
        call(len(times))
        times.append(time.perf_counter() - started)
    return 1000 * min(times), "ms"


def environment(place: str) -> dict[str, str]:
    return os.environ | {"WELLKEPT_DATABASE_URL" if "://" in place else "WELLKEPT_HOME": place}


@contextmanager
def served(place: str) -> Iterator[tuple[subprocess.Popen, str, str]]:
    """Yield a server's process, its address and a token."""
    with wellkept.open(place) as store:
        token = store.create_token(store.whoami().name).token
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([*WELLKEPT, "serve", "--port", "0"], env=environment(place), **pipes) as server:
        try:
            yield server, server.stdout.readline().split()[-1], token
        finally:
            server.kill()


def visit(url: str, token: str, page: str) -> bytes:
    with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        cookie = {"Cookie": f"wellkept_session_{urlsplit(url).port}={token}"}
        connection.request("GET", f"{page}&space=bench", headers=cookie)
        response = connection.getresponse()
        assert response.status == 200, page
        return response.read()


def everyday(place: str) -> Figures:
    with wellkept.open(place) as store:
        memory = store.space("bench")
        calls = {
            "brief": lambda _: memory.brief(),
            "search": lambda n: memory.search(f"word{n + 10} word{n + 20}"),
            "list, a page": lambda _: memory.list(limit=50),
            "list, by prefix": lambda _: memory.list("knowledge/ops", limit=50),
            "read": lambda n: memory.read(f"note-{n}"),
            "write": lambda n: memory.write(f"written-{n}", f"word{n} word{n + 50} is new."),
            "remember": lambda n: memory.remember(f"Use word{n + 100} for word{n + 200}."),
            "history": lambda n: memory.history(f"note-{n}"),
            "activity": lambda _: memory.activity(),
            "info": lambda _: memory.info(),
        }
        if hasattr(memory, "recall"):
            calls["recall"] = lambda n: memory.recall(f"What about word{n + 10} and word{n + 20}?")
        figures = {name: milliseconds(call) for name, call in calls.items()}
    with served(place) as (_, url, token):
        return figures | {f"web {it.rstrip('?')}": milliseconds(lambda _, it=it: visit(url, token, it)) for it in PAGES}


def past(place: str) -> Figures:
    with wellkept.open(place) as store:
        memory = store.space("bench")
        then = (datetime.now(UTC) - timedelta(memory.info().notes // SEED / 2)).isoformat()
        return {
            "as-of read": milliseconds(lambda n: memory.read(f"note-{n}", as_of=then)),
            "as-of list, a page": milliseconds(lambda _: memory.list(as_of=then, limit=50)),
            "as-of brief": milliseconds(lambda _: memory.brief(as_of=then)),
        }


def history(place: str) -> Figures:
    with wellkept.open(place) as store:
        memory = store.space("bench")
        with memory.batch() as batch:
            for number in range(APPENDS):
                batch.append("kv/log.md", f"step {number} of the job is done\n")
        figures = {
            f"history of {APPENDS:,} appends": milliseconds(lambda _: memory.history("kv/log.md")),
            "its oldest page of 20": milliseconds(lambda _: memory.history("kv/log.md", limit=20, cursor="21")),
        }
        tracemalloc.start()
        memory.history("kv/log.md")
        return figures | {"its peak of memory": (tracemalloc.get_traced_memory()[1] / 2**20, "MB")}


def undo(place: str) -> Figures:
    with wellkept.open(place) as store, store.space("bench").batch() as batch:
        for number in range(UNDONE):
            batch.write(f"kv/undone-{number}", f"Number {number}.")
    with served(place) as (_, url, token):
        page, sizes = f"/run/undo?run={batch.results[0].run}", []
        took = milliseconds(lambda _: sizes.append(len(visit(url, token, page))))
    return {f"preview of undoing {UNDONE:,} notes": took, "its size": (sizes[0] / 1024, "KB")}


@contextmanager
def running(variables: dict[str, str]) -> Iterator[subprocess.Popen]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([*WELLKEPT, "run", "--space", "bench", "--", *WAITING], env=variables, **pipes) as run:
        try:
            yield run
        finally:
            run.kill()


def seconds_until(condition: Callable[[], object]) -> tuple[float, str]:
    started = time.perf_counter()
    while not condition() and time.perf_counter() - started < GIVE_UP:
        time.sleep(0.02)
    return time.perf_counter() - started, "s"


def cpu_seconds(process: subprocess.Popen) -> float:
    ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def folder(place: str) -> Figures:
    with wellkept.open(place) as store, running(environment(place)) as run:
        memory, root = store.space("bench"), Path(run.stdout.readline().strip())
        figures = {"CPU to start a run": (cpu_seconds(run), "s")}
        time.sleep(15)  # For its first looks, which read every file.
        before = cpu_seconds(run)
        time.sleep(15)
        figures["CPU of an idle run"] = (1000 * max(cpu_seconds(run) - before, 0.01) / 15, "ms a s")
        before, filed, fetched = cpu_seconds(run), [], []
        for number in range(500, 503):
            (root / f"knowledge/note-{number}.md").write_text("Edited on disk.")
            filed.append(seconds_until(lambda it=number: memory.read(f"note-{it}").revision == 2))
            time.sleep(2)
            memory.write(f"note-{number}", "Edited in the store.")
            fetched.append(seconds_until(lambda it=root / f"knowledge/note-{number}.md": "store" in it.read_text()))
            time.sleep(2)
        figures["CPU for one change"] = ((cpu_seconds(run) - before) / 6, "s")
        return figures | {"disk to memory": sorted(filed)[1], "memory to disk": sorted(fetched)[1]}


def hung(place: str) -> Figures:
    """Stop the server while a run's command works. The system still accepts connections for it."""
    figures = {}
    with served(place) as (server, url, token), socket.create_server(("127.0.0.1", 0)) as silent:
        variables = os.environ | {"WELLKEPT_SERVER": url, "WELLKEPT_TOKEN": token}
        for name, end in {"its command": lambda it: it.stdin.close(), "SIGTERM": subprocess.Popen.terminate}.items():
            with running(variables) as run:
                root = Path(run.stdout.readline().strip())
                server.send_signal(signal.SIGSTOP)
                (root / "kv/edit.md").write_text("Made while the server hangs.")
                time.sleep(1)
                end(run)
                figures[f"hung server: end after {name}"] = seconds_until(lambda run=run: run.poll() is not None)
                server.send_signal(signal.SIGCONT)
        with running(variables | {"WELLKEPT_SERVER": f"http://127.0.0.1:{silent.getsockname()[1]}"}) as run:
            return figures | {"hung from the start: end": seconds_until(lambda: run.poll() is not None)}


# With the sizes at which each is measured. Those that add many notes come last.
PARTS = {past: "both", everyday: "both", folder: "small", hung: "small", history: "small", undo: "small"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", nargs="?")
    parser.add_argument("--notes", type=int, default=100_000)
    parser.add_argument("--only", nargs="+", choices=[it.__name__ for it in PARTS])
    options = parser.parse_args()
    os.environ["WELLKEPT_EMBEDDINGS"] = "off"
    parts = [it for it in PARTS if it.__name__ in (options.only or [it.__name__])]
    with before_and_now() as versions:
        for notes in (SEED, options.notes):
            if not (wanted := [it for it in parts if notes == SEED or PARTS[it] == "both" or parts == [folder]]):
                continue
            with ExitStack() as stack:
                scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                places = [stack.enter_context(empty_store(scratch / it, options.address)) for it in ("old", "new")]
                for version, place in zip(versions, places, strict=True):
                    version.call(fill, place, notes)
                for part in wanted:
                    before, now = (it.call(part, place) for it, place in zip(versions, places, strict=True))
                    for name, (figure, unit) in now.items():
                        compare(f"{notes:,} notes: {name}", before.get(name, [float("nan")])[0], figure, unit)


if __name__ == "__main__":
    main()
