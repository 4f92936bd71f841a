"""The command lines that are written for Windows, as far as another system can check them."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest

import wellkept
from tests.clients.agents import write
from wellkept.clients.commands import Commands, parse_hook, windows_line
from wellkept.system.programs import batch_line

SHELLS = {name: shutil.which(name) for name in ("bash", "pwsh")}
FOLDERS = ["plain", "Dana Smith", "O'Brien", "O’Brien", "José (x86)", "$HOME & `more`; @a,b {c} #d"]


def test_a_hooks_line_never_starts_with_a_quote_and_leaves_no_at_sign_bare():
    commands = Commands("codex", ("C:/Program Files/bin/wellkept.exe",), space="@dana")
    assert windows_line(commands.hook) == "C:/'Program Files'/bin/wellkept.exe hook codex --space '@dana'"
    assert windows_line(["wellkept", "hook", "claude"]) == "wellkept hook claude"


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_hooks_line_is_recognised_again(folder):
    commands = Commands("gemini", (f"//host/{folder}/python.exe", "-P", "-m", "wellkept"), True, "acme/@bot")
    assert parse_hook(shlex.split(windows_line(commands.hook))) == commands


@pytest.mark.parametrize("shell", SHELLS)
def test_both_shells_read_a_hooks_line_alike(shell, tmp_path):
    if not SHELLS[shell]:
        pytest.skip(f"{shell} is not on PATH")
    arguments, script = ["-P", "--space", "@dana", "1e3", "面包"], "import json, sys; print(json.dumps(sys.argv[1:]))"
    programs = [write(tmp_path / folder / "wellkept", f"#!{sys.executable}\n{script}") for folder in FOLDERS]
    for program in programs:
        program.chmod(0o755)
    lines = "\n".join(windows_line([str(program), *arguments]) for program in programs)
    printed = subprocess.check_output([SHELLS[shell], "-c", lines], timeout=120)
    assert [json.loads(line) for line in printed.splitlines()] == [arguments] * len(FOLDERS)


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("", '""'),
        ("fix a & b | c", '"fix a & b | c"'),
        ('say "hi" & go', '"say ""hi"" & go"'),
        ("C:\\a b\\", '"C:\\a b\\\\"'),
        ('a\\"b', '"a\\\\""b"'),
        ("%PATH%", '"%%cd:~,%PATH%%cd:~,%"'),
    ],
)
def test_a_batch_files_arguments_stay_text(word, quoted, monkeypatch):
    monkeypatch.setenv("SYSTEMROOT", "C:/Windows")
    assert batch_line(["claude.cmd", word]).endswith(f'cmd.exe" /d /e:on /v:off /s /c ""claude.cmd" {quoted}"')


def test_a_line_break_is_refused_and_not_cut_off():
    with pytest.raises(wellkept.Invalid, match="line break"):
        batch_line(["claude.cmd", "-p", "one\ntwo"])
