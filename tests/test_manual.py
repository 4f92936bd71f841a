"""The manual's commands and examples work, and it leaves nothing out."""

import dataclasses
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

import wellkept
from tests.promises import declared
from tests.support import REPOSITORY, WELLKEPT
from wellkept.cli import main

PAGES = [REPOSITORY / "README.md", REPOSITORY / "CONTRIBUTING.md", *sorted(REPOSITORY.glob("docs/**/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page, language):
    return re.findall(rf"(?ms)^```(?:{language})\n(.*?)^```", page.read_text("utf-8"))


def text_of(name):
    return (REPOSITORY / "docs/reference" / name).read_text("utf-8")


def test_the_readme_takes_a_stranger_to_an_agent_that_remembers(monkeypatch):
    (script,) = [it for it in blocks(PAGES[0], "sh") if "wellkept connect" in it]
    lines = [line for line in script.splitlines() if line.startswith("wellkept")]
    subprocess.run(["git", "init", "-q"], check=True)
    monkeypatch.setenv("PATH", f"{Path(WELLKEPT).parent}{os.pathsep}{os.environ['PATH']}")
    shown = subprocess.check_output(["bash", "-ec", "\n".join(lines)], stdin=subprocess.DEVNULL, text=True)
    assert "Deploys happen on Tuesdays" in shown.splitlines()[-1]

    event = f'{{"hook_event_name": "SessionStart", "session_id": "new", "cwd": "{Path.cwd()}"}}'
    assert "wellkept" in "".join(it.read_text() for it in Path(".claude").glob("settings*.json"))
    assert "Deploys happen on Tuesdays" in subprocess.check_output([WELLKEPT, "hook", "claude"], input=event, text=True)


def test_the_python_examples_run(capsys):
    for example in blocks(REPOSITORY / "docs/reference/python.md", "python"):
        exec(example, {})
    assert "deploy" in capsys.readouterr().out.lower()


@every_page
def test_every_command_shown_has_real_names_and_flags(page):
    lines = [line for block in blocks(page, "sh|console") for line in block.replace("\\\n", " ").splitlines()]
    shown = [found[1] for line in lines if (found := re.match(r"(?:\w*\$ )?(?:\w+=\S+ )*wellkept (.*)", line))]
    main.load()
    for line in [*shown, *re.findall(r"`wellkept ([a-z][^`\n]*)`", page.read_text("utf-8"))]:
        command, words = main.program, shlex.split(line.partition(" -- ")[0], comments=True)
        while words and hasattr(command, "commands") and not words[0].startswith("-"):
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        flags = {flag for option in command.params for flag in option.opts + option.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= {*flags, "--help"}, line


@every_page
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings], (target, anchor)


def test_every_page_command_method_and_setting_is_in_the_manual():
    def absent(names, text):
        return sorted(name for name in names if not re.search(rf"[`/]{re.escape(name)}[` )]", text))

    commands = {
        line.removeprefix("wellkept ").partition(" needs")[0] for line in declared.commands() if " needs" in line
    }
    methods = {name for it in (wellkept.Store, wellkept.Memory) for name in vars(it) if not name.startswith("_")}
    source = "".join(it.read_text("utf-8") for it in REPOSITORY.glob("src/wellkept/**/*.py"))
    readme, manual = PAGES[0].read_text("utf-8"), "".join(it.read_text("utf-8") for it in PAGES)
    assert [it for it in PAGES[2:] if f"]({it.relative_to(REPOSITORY).as_posix()})" not in readme] == []
    assert absent(commands - {"needs nothing"}, text_of("cli.md")) == []
    assert absent(methods, text_of("python.md")) == []
    assert absent([it.name for it in dataclasses.fields(wellkept.Policy)], text_of("concepts.md")) == []
    assert absent(set(re.findall(r'"(WELLKEPT_[A-Z_]+)"', source)), manual) == []
