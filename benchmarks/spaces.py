"""What a store of 50,000 spaces costs, against the release: event streams, listing, pruning and a long queue.

Run from the repository's root: python -m benchmarks.spaces [POSTGRESQL-ADDRESS]
With an address, each store is a schema that is made for the purpose and dropped afterwards; without one, SQLite.
Search is by keyword alone. A server's CPU time is read from /proc, so this needs Linux. It leaves out PostgreSQL's own.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection, HTTPException, HTTPResponse
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import wellkept
from benchmarks.versions import before_and_now, compare

SPACES, BELOW_WORKSPACE = 50_000, 10_000
AT_ROOT, AT_WORKSPACE, STREAMS = 4, 6, 200
WRITES, PROPOSALS, CONVERSATIONS = 2, 300, 500

Figures = dict[str, float | None]
"""By `what it is|unit`. None means that the version failed at it."""


def project(number: int) -> str:
    return f"acme/p{number}" if number < BELOW_WORKSPACE else f"team{number % 400}/p{number}"


def build(location: str) -> str:
    """Fill a store, by SQL where the API would take minutes, and return its owner's token."""
    with wellkept.open(location) as store:
        store.space("acme", create=True, kind="workspace")
        shop = store.space("shop", create=True)
        shop.configure({"review": True, "max_pending": "none"})
        shop.add_member("bot", "contributor", agent=True)
        token = store.create_token(store.whoami().name).token
    sql = """INSERT INTO spaces (name, kind, policy)
    SELECT {}, kind, '{{"inherit":true}}' FROM spaces WHERE name = 'shop'"""
    if "://" in location:
        with import_module("psycopg").connect(location) as db:
            db.execute(sql.format("unnest(CAST(%s AS text[]))"), [list(map(project, range(SPACES)))])
            db.execute("ANALYZE spaces")
    else:
        with closing(sqlite3.connect(Path(location, "wellkept.db"))) as db, db:
            db.executemany(sql.format("?"), [[project(it)] for it in range(SPACES)])
    return token


@contextmanager
def serving(location: str) -> Iterator[tuple[str, Callable[[], float]]]:
    """Yield a server's host and port, and a function that gives the seconds of CPU that it has used."""
    command = [Path(sys.executable).with_name("wellkept"), "serve", "--json", "--port", "0", "--rate", "100000"]
    environment = os.environ | {"WELLKEPT_DATABASE_URL" if "://" in location else "WELLKEPT_HOME": location}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment) as child:

        def cpu() -> float:
            fields = Path(f"/proc/{child.pid}/stat").read_text().split()
            return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

        try:
            yield urlsplit(json.loads(child.stdout.readline())["url"]).netloc, cpu
        finally:
            child.kill()


def get(host: str, token: str, path: str) -> tuple[HTTPConnection, HTTPResponse]:
    cookie = f"wellkept_session_{host.rpartition(':')[2]}={token}"
    connection = HTTPConnection(host, timeout=300)
    connection.request("GET", path, headers={"Authorization": f"Bearer {token}", "Cookie": cookie})
    return connection, connection.getresponse()


def hears(stream: HTTPResponse, note: str) -> bool:
    with suppress(HTTPException, OSError):
        return any(note.encode() in line for line in iter(stream.readline, b""))
    return False


def streams(location: str, token: str) -> Figures:
    """Every other stream is the web app's. A write in a project of the workspace concerns 11 of the 200."""
    homes = ["/"] * AT_ROOT + ["acme"] * AT_WORKSPACE + [project(it * 250) for it in range(STREAMS)]
    concerned, spent, delays, lost = AT_ROOT + AT_WORKSPACE + 1, [], [], 0
    with serving(location) as (host, cpu), wellkept.open(location) as store, ExitStack() as stack:
        opened = []
        for number, home in enumerate(homes[:STREAMS]):
            connection, stream = get(host, token, f"{'/live' if number % 2 else '/api/v1/events'}?space={home}")
            stack.callback(connection.close)
            opened.append(stream)
        memory = store.space(project(0))
        for number in range(WRITES):
            before, started = cpu(), time.perf_counter()
            note = memory.write(f"kv/{number}.md", "A value.").id
            lost = sum(not hears(it, note) for it in opened[:concerned])
            delays.append(time.perf_counter() - started)
            while cpu() + 0.02 < (time.sleep(0.3) or cpu()) and time.perf_counter() < started + 30:
                pass  # Until the streams that it did not concern have settled too.
            spent.append(cpu() - before)
    return {
        f"One write with {STREAMS} streams open: the server's CPU|ms": 1000 * median(spent),
        "  until every stream that it concerns has it|ms": None if lost else 1000 * median(delays),
    }


def page(location: str, token: str) -> Figures:
    """The mean of as many as ten requests, or of one if that takes over a second."""
    with serving(location) as (host, cpu):
        get(host, token, "/sign-in")[0].close()
        time.sleep(1)
        before, sizes = cpu(), []
        while len(sizes) < 10 and cpu() < before + 1:
            connection, response = get(host, token, "/review?space=acme")
            with closing(connection):
                sizes.append(len(response.read()))
            assert response.status == 200
        spent = (cpu() - before) / len(sizes)
    return {"The workspace's review page: the server's CPU|ms": 1000 * spent, "  its size|KB": sizes[0] / 1024}


def cost(label: str, work: Callable[[], object]) -> Figures:
    """Return the queries that some work takes, and this process's CPU."""
    modules = (sys.modules.get(f"wellkept.store.{it}") for it in ("db.database", "database"))
    transaction, count = next(filter(None, modules)).Transaction, 0
    # The release's `all` goes through its `execute`.
    methods = ["execute", "all"] if hasattr(transaction, "will_write") else ["execute"]

    def counted(real: Callable[..., Any]) -> Callable[..., Any]:
        def counting(*args: Any, **parameters: Any) -> Any:
            nonlocal count
            count += 1
            return real(*args, **parameters)

        return counting

    started = time.process_time()
    try:
        with patch.multiple(transaction, **{it: counted(getattr(transaction, it)) for it in methods}):
            work()
    except wellkept.Unavailable:
        return {f"{label}|queries": None, f"{label}: CPU|ms": None}
    return {f"{label}|queries": count, f"{label}: CPU|ms": 1000 * (time.process_time() - started)}


def listing(location: str, _: str) -> Figures:
    """The release has no pages, so its first 100 spaces cost what all of them do."""
    with wellkept.open(location) as store:
        root, figures = store.space("/"), cost("Listing every space", store.spaces)
        try:
            figures |= cost("Listing the first 100", lambda: store.spaces(limit=100))
        except TypeError:
            figures |= {name.replace("every space", "the first 100"): it for name, it in figures.items()}
        return figures | cost("`changes` at the root", lambda: root.changes(0)) | cost("`pending` there", root.pending)


def confirming(location: str, _: str) -> Figures:
    figures: Figures = {}
    with wellkept.open(location) as store:
        shop, bot = store.space("shop"), store.acting_as("bot").space("shop")

        def propose(name: str, count: int) -> list[str]:
            with bot.batch() as batch:
                for number in range(count):
                    batch.write(f"{name}-{number}", f"{name}{number}")
            return [f"{name}-{number}" for number in range(count)]

        for count in (PROPOSALS // 3, PROPOSALS):
            paths = propose(f"many{count}", count)
            figures |= cost(f"Confirming {count} proposals at once", lambda: shop.confirm(paths))  # noqa: B023
        paths = propose("each", PROPOSALS)
        return figures | cost(f"Rejecting {PROPOSALS} one by one", lambda: [shop.reject(it) for it in paths])


def pruning(location: str, _: str) -> Figures:
    """Conversations of 100 days ago, and then ordinary writes to a local store, each of which takes a step."""

    class Earlier(datetime):
        @classmethod
        def now(cls, _: object = None) -> datetime:
            return datetime.now(UTC) - timedelta(100)

    with patch("wellkept.model.times.datetime", Earlier), wellkept.open(location) as store:
        memory, made = store.space(project(1)), []
        for _number in range(CONVERSATIONS):
            with memory.run(agent="helper") as run:
                made.append(run.remember("The customer asked about a refund.", to="conversation").space)
    with wellkept.open(location) as store:
        memory, seconds = store.space(project(1)), []

        def exists(name: str) -> bool:
            with suppress(wellkept.NotFound):
                return bool(store.space(name))
            return False

        while exists(made[-1]) and len(seconds) < CONVERSATIONS:
            started = time.perf_counter()
            memory.write(f"kv/{len(seconds)}.md", "A value.")
            seconds.append(time.perf_counter() - started)
        left = sum(map(exists, made))
    return {
        f"Of {CONVERSATIONS} unused conversations, those left|spaces": left,
        "  after this many writes|writes": len(seconds),
        "  such a write, with its step: median|ms": 1000 * median(seconds),
        "  the longest|ms": 1000 * max(seconds),
    }


def main() -> None:
    from benchmarks.hooks import empty_store

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", nargs="?")
    address = parser.parse_args().address
    os.environ["WELLKEPT_EMBEDDINGS"] = "off"
    with before_and_now() as versions, ExitStack() as stack:
        folders = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in versions]
        places = [stack.enter_context(empty_store(it, address)) for it in folders]
        stores = [(it, place, it.call(build, place)) for it, place in zip(versions, places, strict=True)]
        for measure in (streams, page, listing, confirming, pruning):
            before, now = (version.call(measure, place, token) for version, place, token in stores)
            for name, figure in now.items():
                label, unit = name.split("|")
                assert figure is not None, label
                if before[name] is None:
                    print(f"{label:<64}{'fails':>10}{figure:>10.4g} {unit}", flush=True)
                else:
                    compare(label, before[name], figure, unit)


if __name__ == "__main__":
    main()
