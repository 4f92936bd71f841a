"""Real processes at little cost: forks of this one, which has imported everything. No store may be open across one."""

import os
import signal
import traceback
import warnings
from contextlib import contextmanager, suppress
from multiprocessing import Pipe


class Child:
    def __init__(self, pid, pipe):
        self.pid, self.pipe = pid, pipe

    def hear(self):
        assert self.pipe.poll(120), "the child has gone quiet"
        said = self.pipe.recv()
        if isinstance(said, AssertionError):
            raise said
        return said

    def kill(self):
        """Gives what it had said that was not yet heard."""
        os.kill(self.pid, signal.SIGKILL)
        said = []
        with suppress(EOFError, ConnectionResetError):
            while True:
                said.append(self.hear())
        return said


@contextmanager
def forked(work):
    """Calls `work` with its end of a pipe. The child says "done" after that, or sends its failure."""
    ours, theirs = Pipe()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # The runner has idle threads.
        pid = os.fork()
    if not pid:
        try:
            ours.close()
            work(theirs)
            theirs.send("done")
        except BaseException:
            theirs.send(AssertionError(traceback.format_exc()))
        finally:
            os._exit(0)
    theirs.close()
    try:
        yield Child(pid, ours)
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        ours.close()


def apart(work):
    """Run checks that change the process itself, such as its user or its limits."""
    with forked(lambda _: work()) as child:
        assert child.hear() == "done"
