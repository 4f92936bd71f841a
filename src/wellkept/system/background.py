"""Work that goes on in a thread for as long as a block does."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def running(name: str, work: Callable[[threading.Event], object]) -> Iterator[None]:
    """Run `work` in a thread. When the block ends, set the event that it was given, and wait for it to return."""
    stopping = threading.Event()
    thread = threading.Thread(target=work, args=[stopping], name=name)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()
