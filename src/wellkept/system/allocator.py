"""Handing freed memory back to the system, which glibc does only when it is asked. Other allocators need no asking."""

import ctypes
import gc
import sys
from contextlib import suppress

_M_TRIM_THRESHOLD = -1


def keep_little() -> None:
    """Stop each thread's heap from holding on to as much as its largest block, out of the reach of `give_back`."""
    _call("mallopt", _M_TRIM_THRESHOLD, 1 << 20)


def give_back() -> None:
    gc.collect()
    _call("malloc_trim", 0)


def _call(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with suppress(AttributeError):  # musl has neither.
            getattr(ctypes.CDLL(None), function)(*arguments)
