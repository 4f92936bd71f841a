"""The API from asyncio."""

import asyncio
import inspect
import threading

import pytest

import wellkept
from wellkept.integrations import aio, tools

pytestmark = pytest.mark.stores("sqlite")


@pytest.mark.stores("sqlite", "postgres", "server")
def test_open_run_and_batch_take_async_with(location):
    async def work():
        async with aio.open() as store:
            memory = await store.space("shop", create=True)
            async with memory.run(agent="bot") as run:
                await asyncio.gather(*(run.append("kv/log", f"{n}\n") for n in range(8)))
                async with run.batch() as batch:
                    batch.write("tea", "Tea is at four.")
                assert "by bot" in await tools.bind(run)["read"].async_function("tea")
            assert batch.results[0].run == run.id
            assert sorted((await memory.read("kv/log")).body.split()) == list("01234567")
            await memory.undo(run.id)
            with pytest.raises(wellkept.NotFound):
                await memory.read("tea")

    asyncio.run(work())


def test_every_method_is_there(store, memory):
    for wrapped in (aio.AsyncStore(store), aio.AsyncMemory(memory)):
        for name in {it for it in dir(wrapped.sync) if it[0] != "_"} - {"run", "batch"}:
            assert name in dir(wrapped)
            assert inspect.iscoroutinefunction(getattr(wrapped, name)), name
        assert not hasattr(wrapped, "absent")
    assert isinstance(asyncio.run(aio.AsyncStore(store).acting_as("owner")), aio.AsyncStore)


def test_the_loop_goes_on_while_a_write_waits_for_the_database(store, memory):
    async def work():
        with store._client.backend.database.transaction(write=True):
            writing = asyncio.create_task(aio.AsyncMemory(memory).write("tea", "Tea is at four."))
            await asyncio.sleep(0.05)
            assert not writing.done()
        return await writing

    assert asyncio.run(work()).status == "live"


@pytest.mark.parametrize("failure", [ValueError, asyncio.CancelledError])
def test_a_batch_that_is_broken_off_writes_nothing(memory, failure):
    async def work():
        async with aio.AsyncMemory(memory).batch() as batch:
            batch.write("tea", "Tea is at four.")
            raise failure

    with pytest.raises(failure):
        asyncio.run(work())
    assert memory.list() == []


def test_a_store_that_opens_after_its_task_was_cancelled_is_closed(tmp_path, monkeypatch):
    asked, cancelled, closed, close = threading.Event(), threading.Event(), [], wellkept.Store.close
    monkeypatch.setattr(wellkept.Store, "close", lambda store: closed.append(close(store)))

    class Slow:
        def __fspath__(self):
            asked.set()
            cancelled.wait(30)
            return str(tmp_path / "slow")

    async def work():
        task = asyncio.create_task(aio.open(Slow()).__aenter__())
        await asyncio.to_thread(asked.wait, 30)
        task.cancel()
        cancelled.set()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(work())
    assert len(closed) == 1
