"""The Python API for asyncio. Each call runs the synchronous method of the same name in a worker thread."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, AbstractContextManager, ExitStack, asynccontextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar

import wellkept
from wellkept.api.memory import Memory, Run
from wellkept.api.store import Store

__all__ = ["AsyncMemory", "AsyncRun", "AsyncStore", "open"]

_P = ParamSpec("_P")
_R = TypeVar("_R")
_T = TypeVar("_T")

if TYPE_CHECKING:
    # These lend a method's signature to type checkers. At run time, `__getattr__` serves every method.
    def _awaited(method: Callable[Concatenate[Any, _P], _R]) -> Callable[Concatenate[Any, _P], Coroutine[Any, Any, _R]]:
        raise NotImplementedError

    def _awaited_as(
        method: Callable[Concatenate[Any, _P], object], result: type[_R]
    ) -> Callable[Concatenate[Any, _P], Coroutine[Any, Any, _R]]:
        raise NotImplementedError


def _async_context(
    method: Callable[Concatenate[Any, _P], AbstractContextManager[Any]], wrap: Callable[[Any], _R]
) -> Callable[Concatenate[Any, _P], AbstractAsyncContextManager[_R]]:
    @wraps(method)
    def block(self: Any, /, *args: _P.args, **kwargs: _P.kwargs) -> AbstractAsyncContextManager[_R]:
        return _in_thread(lambda: method(self.sync, *args, **kwargs), wrap)

    return block


@asynccontextmanager
async def _in_thread(make: Callable[[], AbstractContextManager[_T]], wrap: Callable[[_T], _R]) -> AsyncIterator[_R]:
    """Enter and exit a context manager in a thread. If the task is cancelled, wait for the entry and still exit."""
    stack = ExitStack()
    entering = asyncio.ensure_future(asyncio.to_thread(lambda: stack.enter_context(make())))
    try:
        yield wrap(await asyncio.shield(entering))
    except BaseException as error:
        await asyncio.wait([entering])
        await asyncio.shield(asyncio.to_thread(stack.__exit__, type(error), error, error.__traceback__))
        raise
    await asyncio.shield(asyncio.to_thread(stack.close))


class _Threaded(Generic[_T]):
    """A proxy whose public methods run those of `sync` in a thread."""

    def __init__(self, sync: _T) -> None:
        self.sync = sync

    def __getattr__(self, name: str) -> Callable[..., Coroutine[Any, Any, Any]]:
        if name.startswith("_") or name == "sync":
            raise AttributeError(name)
        method = getattr(self.sync, name)

        @wraps(method)
        async def threaded(*args: Any, **kwargs: Any) -> Any:
            result = await asyncio.to_thread(method, *args, **kwargs)
            if isinstance(result, Store):
                return AsyncStore(result)
            return AsyncMemory(result) if isinstance(result, Memory) else result

        return threaded

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *(name for name in dir(self.sync) if not name.startswith("_"))})


class AsyncMemory(_Threaded[Memory]):
    """A `Memory` whose methods are awaited, and whose `run` and `batch` take `async with`. `sync` is that `Memory`."""

    run = _async_context(Memory.run, lambda run: AsyncRun(run))
    batch = _async_context(Memory.batch, lambda batch: batch)  # It only collects changes: nothing to await.

    if TYPE_CHECKING:
        remember = _awaited(Memory.remember)
        write = _awaited(Memory.write)
        append = _awaited(Memory.append)
        edit = _awaited(Memory.edit)
        move = _awaited(Memory.move)
        delete = _awaited(Memory.delete)
        settle = _awaited(Memory.settle)
        log = _awaited(Memory.log)
        read = _awaited(Memory.read)
        list = _awaited(Memory.list)
        search = _awaited(Memory.search)
        recall = _awaited(Memory.recall)
        context = _awaited(Memory.context)
        users = _awaited(Memory.users)
        user_token = _awaited(Memory.user_token)
        forget_user = _awaited(Memory.forget_user)
        brief = _awaited(Memory.brief)
        pending = _awaited(Memory.pending)
        confirm = _awaited(Memory.confirm)
        reject = _awaited(Memory.reject)
        history = _awaited(Memory.history)
        activity = _awaited(Memory.activity)
        undo = _awaited(Memory.undo)

        async def user(self, id: str) -> "AsyncMemory": ...


class AsyncRun(AsyncMemory):
    """An `AsyncMemory` whose writes all belong to one run."""

    sync: Run

    @property
    def id(self) -> str:
        return self.sync.id


class AsyncStore(_Threaded[Store]):
    """A `Store` whose methods are awaited. `sync` is that `Store`."""

    if TYPE_CHECKING:
        space = _awaited_as(Store.space, AsyncMemory)

        async def acting_as(self, principal: str) -> "AsyncStore": ...


def open(
    location: str | os.PathLike[str] | None = None, *, token: str | None = None
) -> AbstractAsyncContextManager[AsyncStore]:
    """`wellkept.open`, for `async with`."""
    return _in_thread(lambda: wellkept.open(location, token=token), AsyncStore)
