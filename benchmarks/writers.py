"""Time what writers do to each other, against the first release: refusals, long requests, vectors, and teams.

Run from the repository's root: python -m benchmarks.writers [POSTGRESQL-ADDRESS [--all]]
Without an address it measures all but the teams, on SQLite. With one it measures the teams, in a schema that is made
for the purpose and dropped afterwards, through a relay that delays each round trip. `--all` adds the rest there.
"""

import asyncio
import multiprocessing
import socket
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import count
from json import dumps
from pathlib import Path
from random import Random
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import wellkept
from benchmarks.server import SPACE, filled, node, phrase
from benchmarks.versions import before_and_now, compare

DELAY = 0.005
TEAMS = 16
SECONDS = 10
SIGN_INS = 9
MESSAGES = 6000
IMPORTED = 1500
PASSWORD = "four plain words together"

_open = build_opener(ProxyHandler({})).open


def timed(work: Callable[[], object]) -> float:
    """Return how long some work takes to succeed or to be refused."""
    started = time.perf_counter()
    with suppress(wellkept.WellkeptError):
        work()
    return time.perf_counter() - started


def beside(large: Callable[[], object], small: wellkept.Memory) -> tuple[float, float]:
    """Return how long a large request takes, and the longest that another client's writes take meanwhile."""
    with ThreadPoolExecutor(1) as pool:
        running, waits = pool.submit(timed, large), []
        while not (waits and running.done()):
            waits.append(timed(lambda: small.append("kv/turn.md", ".")))
            time.sleep(0.05)
        return running.result(), max(waits)


@contextmanager
def locked(location: str) -> Iterator[None]:
    """Hold the lock of the whole store, as either version knows it."""
    if "://" in location:
        import psycopg

        with psycopg.connect(location) as holder:
            holder.execute("SELECT pg_advisory_xact_lock(hashtext('wellkept ' || current_schema()))")
            yield
    else:
        import sqlite3

        with closing(sqlite3.connect(Path(location, "wellkept.db"), 60)) as holder:
            holder.execute("BEGIN IMMEDIATE")
            yield


def post(url: str, path: str, **fields: str) -> None:
    _open(Request(f"{url}/api/v1/{path}", dumps(fields).encode())).close()


def stalls(address: str | None) -> dict[str, float]:
    found, random = {}, Random(0)
    with filled(address, 100, 2) as (location, words, tokens), node(location) as url, ThreadPoolExecutor(20) as pool:
        with wellkept.open(location) as store:
            code = store.space(SPACE).invite("ines", "reader").code
            reader = wellkept.open(url, token=store.create_token("ines").token).space(SPACE)
        post(url, "join", code=code, password=PASSWORD)
        large, small = (wellkept.open(url, token=it).space(SPACE) for it in tokens[1:])
        refusal, wait = beside(partial(reader.remember, phrase(random, words, 2_500_000), to="person"), small)
        found |= {"A reader's note of 20 MB is refused in": refusal, "  another's write meanwhile, at worst": wait}

        with locked(location):
            waiting = [pool.submit(post, url, "sign-in", name="ines", password=PASSWORD) for _ in range(SIGN_INS)]
            time.sleep(SECONDS / 2)
            probe = pool.submit(timed, lambda: _open(f"{url}/readyz").close())
            time.sleep(SECONDS / 2)
        found[f"/readyz, with {SIGN_INS} sign-ins 5 s from getting the lock"] = probe.result()
        for it in waiting:
            it.result()

        messages = [{"id": n, "text": phrase(random, words, 10)} for n in range(MESSAGES)]
        found[f"A write beside a log of {MESSAGES:,} messages, at worst"] = beside(
            partial(large.log, "talk", messages), small
        )[1]
    return found


def vectors_after_import(address: str | None) -> dict[str, float]:
    random = Random(0)
    with filled(address, 10, 0) as (location, words, (owner,)), node(location) as url:
        (memory := wellkept.open(url, token=owner).space(SPACE)).search("warm up")
        with wellkept.open(location) as store:
            depot = store.space("depot", create=True)
            depot.log("talk", [{"id": n, "text": phrase(random, words, 60)} for n in range(IMPORTED)])
        started = time.perf_counter()
        memory.write("van", "The delivery van is repaired at the garage on Mill Lane.")
        while not any(it.path == "knowledge/van.md" for it in memory.search("who fixes our truck?")):
            time.sleep(0.1)
        return {f"A note is found by meaning, behind {IMPORTED:,} elsewhere": time.perf_counter() - started}


def relay(listener: socket.socket, host: str, port: int) -> None:
    """Carry connections to a server, with each of its answers `DELAY` late."""

    async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay: float) -> None:
        loop = asyncio.get_running_loop()
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                loop.call_later(delay, writer.write, data) if delay else writer.write(data)
        loop.call_later(2 * DELAY, writer.close)

    async def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        far_reader, far_writer = await asyncio.open_connection(host, port)
        await asyncio.gather(carry(reader, far_writer, 0), carry(far_reader, writer, DELAY))

    async def serve() -> None:
        await (await asyncio.start_server(connected, sock=listener)).serve_forever()

    asyncio.run(serve())


@contextmanager
def delayed(address: str) -> Iterator[str]:
    """Yield another address for a database, by way of a relay."""
    parts = urlsplit(address)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        arguments = [listener, parts.hostname, parts.port or 5432]
        (child := multiprocessing.get_context("spawn").Process(target=relay, args=arguments)).start()
        try:
            user = parts.netloc.rpartition("@")[0]
            yield parts._replace(netloc=f"{user}@127.0.0.1:{listener.getsockname()[1]}").geturl()
        finally:
            child.kill()


def teams(address: str) -> list[float]:
    """Return the writes a second through one node, of one writer and of a writer in each of `TEAMS` spaces."""
    with filled(address, 10, 0) as (location, words, (owner,)), delayed(location) as far, node(far) as url:
        store, numbers = wellkept.open(url, token=owner), count()
        memories = [store.space(f"team-{n}", create=True) for n in range(TEAMS)]

        def write(until: float, memory: wellkept.Memory) -> int:
            random, done = Random(next(numbers)), 0
            while time.perf_counter() < until:
                memory.write(f"note-{next(numbers)}", phrase(random, words, 30))
                done += 1
            return done

        def rate(writers: int, seconds: float) -> float:
            started = time.perf_counter()
            with ThreadPoolExecutor(writers) as pool:
                done = sum(pool.map(partial(write, started + seconds), memories[:writers]))
            return done / (time.perf_counter() - started)

        rate(TEAMS, 3)
        return [rate(1, SECONDS), rate(TEAMS, SECONDS)]


def main(address: str | None = None, option: str = "") -> None:
    with before_and_now() as versions:
        for measure in (stalls, vectors_after_import) if option == "--all" or not address else ():
            old, new = (it.call(measure, address) for it in versions)
            for name in old:
                compare(name, old[name], new[name], "s")
        if address:
            (one, many), (one_now, many_now) = (it.call(teams, address) for it in versions)
            compare(f"One writer, {DELAY * 1000:g} ms from the database", one, one_now, "a second")
            compare(f"{TEAMS} writers in {TEAMS} spaces", many, many_now, "a second")
            compare("  relative to one writer (target: 6)", many / one, many_now / one_now, "times")


if __name__ == "__main__":
    main(*sys.argv[1:])
