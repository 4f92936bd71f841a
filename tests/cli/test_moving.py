"""`space move` at the command line."""

import os
import pty
import subprocess

import pytest

from tests.support import WELLKEPT

pytestmark = pytest.mark.stores("sqlite", "server")


@pytest.fixture
def acme(store, memory):
    acme = store.space("acme", create=True)
    acme.add_member("dana", "reader")
    return acme


def test_without_a_terminal_it_shows_the_change_and_waits_for_nobody(quick, memory, acme):
    done = subprocess.run([WELLKEPT, "space", "move", "shop", "acme/shop"], input="y\n", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "dana  acme/shop  none    reader" in done.stderr
    assert "Add --yes" in done.stderr
    assert "dana in acme/shop goes from none to reader" in quick.error("space", "move", "shop", "acme/shop")["message"]
    assert memory.info().name == "shop"

    moved = quick.json("space", "move", "shop", "acme/shop", "--yes")
    assert (moved["name"], [it["name"] for it in moved["access"]]) == ("acme/shop", ["dana"])


@pytest.mark.parametrize("meanwhile", [False, True])
def test_a_yes_at_the_terminal_is_for_what_was_shown(memory, acme, meanwhile):
    ours, theirs = pty.openpty()
    command = [WELLKEPT, "space", "move", "shop", "acme/shop"]
    with subprocess.Popen(command, stdin=theirs, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert any(line.startswith(b"dana") for line in child.stderr)
        if meanwhile:
            acme.add_member("late", "reader")
        os.write(ours, b"y\n")
        child.communicate(timeout=60)
    os.close(ours)
    os.close(theirs)
    assert (child.returncode, memory.info().name) == ((1, "shop") if meanwhile else (0, "acme/shop"))
