"""Completion at the Tab key: each shell's script, installing it, and answering it.

Scripts stay installed across upgrades, so the variables that they set and the answers that they expect never change.
"""

import os
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

import click
import shellingham
from click.shell_completion import ShellComplete, split_arg_string

from wellkept.cli import terminal
from wellkept.model.errors import Invalid

_BASH = """\
_wellkept_completion() {
    local IFS=$'\\n'
    COMPREPLY=($(COMP_WORDS="${COMP_WORDS[*]}" COMP_CWORD=$COMP_CWORD _WELLKEPT_COMPLETE=complete_bash "$1"))
}
complete -o default -F _wellkept_completion wellkept
"""
_ZSH = """\
#compdef wellkept
_wellkept() {
    eval "$(_TYPER_COMPLETE_ARGS="${words[1,CURRENT]}" _WELLKEPT_COMPLETE=complete_zsh wellkept)"
}
if [[ $funcstack[1] == _wellkept ]]; then _wellkept; else compdef _wellkept wellkept; fi
"""
_FISH = """\
function __wellkept_completion
    env _TYPER_COMPLETE_ARGS=(commandline -cp | string collect) _WELLKEPT_COMPLETE=complete_fish wellkept
end
complete --command wellkept --no-files --condition '__wellkept_completion >/dev/null' -a '(__wellkept_completion)'
"""
_POWERSHELL = """\
Register-ArgumentCompleter -Native -CommandName wellkept -ScriptBlock {
    param($word, $line, $cursor)
    $Env:_WELLKEPT_COMPLETE = "complete_powershell"
    $Env:_TYPER_COMPLETE_ARGS = "$line"
    $Env:_TYPER_COMPLETE_WORD_TO_COMPLETE = $word
    wellkept | ForEach-Object {
        $value, $help = $_ -split ":::"
        [System.Management.Automation.CompletionResult]::new($value, $value, "ParameterValue", $help)
    }
    $Env:_WELLKEPT_COMPLETE = $null
}
"""
SCRIPTS = {"bash": _BASH, "zsh": _ZSH, "fish": _FISH, "powershell": _POWERSHELL, "pwsh": _POWERSHELL}


def current_shell() -> str:
    """Return the name of the shell that started this process, or raise `Invalid` if it has no script."""
    with suppress(shellingham.ShellDetectionFailure):
        if (name := str(shellingham.detect_shell()[0])) in SCRIPTS:
            return name
    raise Invalid("completion is for bash, zsh, fish and PowerShell. Run this from one of them.")


def install(shell: str) -> Path:
    """Put a shell's script where the shell will load it, and return that file. Doing it again changes nothing."""
    home = Path.home()
    if shell == "bash":
        file = home / ".bash_completions/wellkept.sh"
        _add(home / ".bashrc", f"source '{file}'\n")
    elif shell == "zsh":
        file = home / ".zfunc/_wellkept"
        _add(home / ".zshrc", "fpath+=~/.zfunc; autoload -Uz compinit; compinit\n")
    elif shell == "fish":
        file = home / ".config/fish/completions/wellkept.fish"
    else:
        asked = [shell, "-NoProfile", "-Command", "[Console]::OutputEncoding = [Text.UTF8Encoding]::new(); $PROFILE"]
        _add(file := Path(subprocess.check_output(asked, encoding="utf-8-sig").strip()), SCRIPTS[shell])
        return file
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(SCRIPTS[shell], "utf-8")
    return file


def _add(file: Path, lines: str) -> None:
    """Append lines to a file of the user's, unless it has them."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("ab") as opened:
        if os.fsencode(lines.strip()) not in file.read_bytes():
            opened.write(os.fsencode(f"\n{lines}"))


def answer(program: click.Group, request: str) -> int:
    """Print the completions that a script asked for, in its shell's form, and return the exit status."""
    shell = request.removeprefix("complete_")
    items = ShellComplete(program, {}, "wellkept", "").get_completions(*_typed(shell))
    found = {it.value: " ".join((it.help or "").split()) for it in items if it.type == "plain"}
    if shell == "zsh":
        described = shlex.join(f"{value}:{help}" if help else value for value, help in found.items())
        lines = [f"local -a found; found=({described}); _describe wellkept found" if found else "_files"]
    elif shell == "bash":
        lines = list(found)
    else:
        separator = "\t" if shell == "fish" else ":::"
        lines = [f"{value}{separator}{help or ' '}" for value, help in found.items()]
    for line in lines:
        terminal.print_text(line)
    return int(shell == "fish" and not found)  # On failure, fish offers files.


def _typed(shell: str) -> tuple[list[str], str]:
    """Return the finished words after the program's name, and the start of the word at the cursor."""
    if shell == "bash":
        words, at = split_arg_string(os.environ["COMP_WORDS"]), int(os.environ["COMP_CWORD"])
        return words[1:at], "".join(words[at : at + 1])
    line = os.environ.get("_TYPER_COMPLETE_ARGS", "")
    words = split_arg_string(line)[1:]
    between = line.endswith(" ") if shell in ("zsh", "fish") else not os.environ.get("_TYPER_COMPLETE_WORD_TO_COMPLETE")
    return (words, "") if between or not words else (words[:-1], words[-1])
