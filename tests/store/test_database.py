import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

import wellkept

APPENDER = """
import sys, wellkept
opener = wellkept.open
print(flush=True)
sys.stdin.read()
with opener() as store:
    memory = store.space("shop", create=True)
    for n in range(25):
        memory.append("tally", f"{sys.argv[1]}.{n}\\n")
"""


@pytest.mark.slow
def test_eight_processes_make_one_store_together_and_lose_no_append(location):
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        workers = [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", APPENDER, str(n)], **pipes)) for n in range(8)
        ]
        for worker in workers:
            worker.stdout.readline()
        for worker in workers:
            worker.stdin.close()
    assert [worker.returncode for worker in workers] == [0] * 8
    with wellkept.open(location) as store:
        memory = store.space("shop")
        assert sorted(memory.read("tally").body.split()) == sorted(f"{w}.{n}" for w in range(8) for n in range(25))
        assert [event.revision for event in memory.audit("tally")] == list(range(200, 0, -1))


def test_of_threads_that_saw_one_revision_exactly_one_replaces_it(memory):
    memory.write("plan", "First.")

    def replace(n):
        try:
            return memory.write("plan", f"By thread {n}.", if_revision=1).status
        except wellkept.Conflict:
            return memory.search("thread") and "conflict"

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(replace, range(8))) == ["conflict"] * 7 + ["live"]


def test_a_reader_and_a_writer_do_not_wait_for_each_other(store, memory, location):
    with store._client.backend.database.transaction() as db:
        db.all("SELECT * FROM notes")
        memory.write("note", "Text.")
    with store._client.backend.database.transaction(write=True), wellkept.open(location) as other:
        assert other.space("shop").read("note").body == "Text."
