import io
import sys
from subprocess import CompletedProcess

import pytest

from tests.support import Cli
from wellkept.cli import main


@pytest.fixture
def quick(location, capfd, monkeypatch):
    """The command's own entry point within this process, for tests that are not about the process."""

    class Quick(Cli):
        def run(self, *arguments, input=""):
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(input.encode())))
            status = main.run(list(map(str, arguments)))
            return CompletedProcess(arguments, status, *capfd.readouterr())

    return Quick()


@pytest.fixture
def shop(memory, monkeypatch):
    monkeypatch.setenv("WELLKEPT_SPACE", "shop")
    return memory


@pytest.fixture
def acme(team, monkeypatch):
    monkeypatch.setenv("WELLKEPT_SPACE", "acme")
    return team
