"""What the tests share, besides fixtures."""

import io
import json
import os
import subprocess
import sys
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import pytest

import wellkept
from wellkept.cli import main
from wellkept.store.db.database import Transaction

OWNER = "owner"
REPOSITORY = Path(__file__).parent.parent
WELLKEPT = str(Path(sys.executable).with_name("wellkept"))


def missing(what):
    """A component is not here: that fails in CI, and skips anywhere else."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def quick_first(first, *rest):
    """Cases for `parametrize`, of which all but the first are slow."""
    return [first, *(pytest.param(*it if isinstance(it, tuple) else [it], marks=pytest.mark.slow) for it in rest)]


def with_caller(wrapper, **changes):
    """The same store or memory as a hook or a tool has it, with an `agent` or a `run` and no check up front."""
    return type(wrapper)(wrapper._client.with_caller(**changes))


@contextmanager
def queries():
    """Gathers how many rows each query of the block returns, in any thread."""
    rows, real = [], Transaction.all

    def counting(*args, **parameters):
        rows.append(len(found := real(*args, **parameters)))
        return found

    with patch.object(Transaction, "all", counting):
        yield rows


def public_data(name):
    """Public data that may lie beside the checkout. It is not the project's to ship, so CI may lack it too."""
    path = REPOSITORY.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"needs the public data set {name} in ../shared/data")
    return path


@dataclass(frozen=True)
class Team:
    owner: wellkept.Memory
    reviewer: wellkept.Memory
    contributor: wellkept.Memory
    colleague: wellkept.Memory
    reader: wellkept.Memory
    bot: wellkept.Memory


@dataclass(frozen=True)
class Cli:
    """The real command, in a process of its own."""

    program: str = WELLKEPT

    def run(self, *arguments, **options):
        options.setdefault("input", "")
        command = [self.program, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **options)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def text(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def json(self, *arguments, **options):
        return json.loads(self.text(*arguments, "--json", **options))

    def error(self, *arguments, status=1, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout)["error"]


class Quick(Cli):
    """The command's own entry point within this process, for tests that are not about the process."""

    def run(self, *arguments, input="", cwd=".", env=None):
        stdin, out, err = (
            io.TextIOWrapper(io.BytesIO(it), "utf-8", write_through=True) for it in (input.encode(), b"", b"")
        )
        variables = patch.dict(os.environ, env or {}, clear=env is not None)
        with patch.object(sys, "stdin", stdin), redirect_stdout(out), redirect_stderr(err), variables, chdir(cwd):
            status = main.run(list(map(str, arguments)))
        return subprocess.CompletedProcess(arguments, status, *(it.buffer.getvalue().decode() for it in (out, err)))
