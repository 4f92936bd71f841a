"""Completion at the Tab key."""

import os
from pathlib import Path

import pytest

from tests.support import WELLKEPT, Cli, Quick
from wellkept.cli import completion

OFFER = 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _wellkept_completion "$0"; echo "${COMPREPLY[@]}"'


@pytest.mark.slow
def test_bash_completes_once_it_is_installed_and_installing_twice_keeps_the_users_file():
    bash, settings = Cli("bash"), Path.home() / ".bashrc"
    settings.write_bytes(before := b"# caf\xe9\nalias l=ls")
    shown = bash.text(
        "-c", '"$0" --install-completion && "$0" --install-completion; "$0" --show-completion; :', WELLKEPT
    )
    script = Path.home() / ".bash_completions/wellkept.sh"
    assert shown.endswith(script.read_text())
    assert settings.read_bytes() == before + f"\nsource '{script}'\n".encode()
    for typed, offered in [("conf", "confirm"), ("write --from", "--from-file"), ("connect cl", "claude")]:
        assert bash.text("-c", f". ~/.bashrc; {OFFER}", WELLKEPT, "wellkept", *typed.split()).split() == [offered]


def ask(shell, line):
    """Ask as the scripts that are installed on users' machines do."""
    variables = {
        "_WELLKEPT_COMPLETE": f"complete_{shell}",
        "COMP_WORDS": line,
        "COMP_CWORD": str(line.count(" ")),
        "_TYPER_COMPLETE_ARGS": line,
        "_TYPER_COMPLETE_WORD_TO_COMPLETE": line.rpartition(" ")[2],
    }
    return Quick().run(env=os.environ | variables)


@pytest.mark.parametrize(
    ("shell", "answer"),
    [
        ("bash", "--json\n"),
        ("zsh", "local -a found; found=('--json:Print one JSON object.'); _describe wellkept found\n"),
        ("fish", "--json\tPrint one JSON object.\n"),
        ("powershell", "--json:::Print one JSON object.\n"),
    ],
)
def test_each_shell_is_answered_in_its_own_form(shell, answer):
    assert ask(shell, "wellkept list --js").stdout == answer
    assert "create" in ask(shell, "wellkept space ").stdout


def test_where_there_is_nothing_to_offer_the_shell_is_left_to_offer_files():
    assert ask("bash", "wellkept checkout no").stdout == ""
    assert ask("zsh", "wellkept import no").stdout == "_files\n"
    assert [ask("fish", line).returncode for line in ("wellkept import no", "wellkept imp")] == [1, 0]


def test_completing_a_line_runs_nothing_on_it():
    assert ask("bash", "wellkept --version --install-completion conf").stdout == "confirm\n"
    assert list(Path.home().iterdir()) == []


def test_a_shell_with_no_script_is_told_which_have_one(monkeypatch):
    monkeypatch.setattr(completion.shellingham, "detect_shell", lambda: ("tcsh", "/bin/tcsh"))
    done = Quick().run("--install-completion")
    assert (done.returncode, "bash, zsh, fish" in done.stderr, list(Path.home().iterdir())) == (1, True, [])
