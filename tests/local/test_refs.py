"""Hooks, `list --ref` and `check` agree on where a project's root is, and on which files a pattern covers."""

import subprocess
from pathlib import Path

import pytest

import wellkept
from wellkept.api.wrapper import client_of
from wellkept.hooks import touched
from wellkept.local import cited, project
from wellkept.memory.upkeep import staleness
from wellkept.store import change_check

pytestmark = pytest.mark.stores("sqlite")


def test_outside_git_a_ref_is_from_the_folder_with_the_settings_file(memory, monkeypatch):
    root = Path.cwd()
    project.write_config(root, project.Project("shop"))
    (root / "src").mkdir()
    (root / "src/tax.py").write_text("RATE = 19\n")
    monkeypatch.chdir("src")
    (file,) = touched.files("Read", {"file_path": "tax.py"}, str(Path.cwd()))
    memory.write("rate", "The rate is 19.", refs=[f"file:{file}"])
    assert (file, memory.check().items) == ("src/tax.py", ())
    Path("tax.py").write_text("RATE = 21\n")
    assert [it.reason for it in memory.check().items] == ["changed"]


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("*.py", True),
        ("ta?.py", True),
        ("tax.[pj]y", True),
        ("src/**", True),
        ("**/billing/*.py", True),
        ("src/**/**/tax.py", True),
        ("src/*", True),
        ("src/*.py", False),
        ("lib/**", False),
        ("**/billing/*.js", False),
    ],
)
def test_a_pattern_covers_a_file_exactly_when_a_check_finds_it_there(memory, pattern, matches):
    Path("src/billing").mkdir(parents=True)
    Path("src/billing/tax.py").touch()
    memory.write("rate", "The rate is 19.", refs=[f"file:{pattern}"])
    assert bool(memory.list(ref="file:src/billing/tax.py")) is matches
    assert (memory.check().items == ()) is matches


@pytest.mark.parametrize(
    ("pattern", "file", "matches"),
    [
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
        ("app/[id]/page.tsx", "app/d/page.tsx", False),
        ("app/[...slug]/**", "app/[...slug]/edit/page.tsx", True),
        ("app/[...slug]/**", "app/s/page.tsx", False),
        ("**/[[...slug]]/*.tsx", "app/(shop)/[[...slug]]/page.tsx", True),
        ("app/(shop)/**/[post-id].*", "app/(shop)/blog/[post-id].tsx", True),
        ("[id].tsx", "pages/[id].tsx", True),
        ("app/[city]/page.tsx", "app/[city]/page.tsx", True),
        ("logs/[ab]/*.txt", "logs/b/today.txt", True),
        ("logs/[a-z]/*.txt", "logs/q/today.txt", True),
        ("logs/[!a]/*.txt", "logs/a/today.txt", False),
        ("[mM]akefile", "Makefile", True),
        ("app/[[]id]/page.tsx", "app/[id]/page.tsx", True),
        (r"app\[id]\page.tsx", "app/[id]/page.tsx", True),
        (r".\src\tax.py", "src/tax.py", True),
    ],
)
def test_brackets_are_a_routes_parameter_or_else_a_class(memory, location, pattern, file, matches):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).touch()
    memory.write("page", "It is cached.", refs=[f"file:{pattern}"])
    assert bool(memory.list(ref=f"file:{file}")) is matches
    assert bool(memory.list(ref=f"file:{file}", as_of="2999-01-01")) is matches
    assert (memory.check().items == ()) is matches
    cursor = memory.audit()[0].seq
    quiet = change_check.quiet_until(f"{location}/wellkept.db", cursor, ["shop"], [file], [], "", [])
    assert (quiet is None) is matches


@pytest.mark.parametrize("folder", ["[id]", "[city]", "[[...slug]]", "(shop)"])
def test_a_file_in_a_bracketed_folder_is_compared_like_any_other(memory, folder):
    (file := Path("app", folder, "page.tsx")).parent.mkdir(parents=True)
    file.write_text("export const revalidate = 60;\n")
    memory.write("page", "`revalidate` is 60.", refs=[f"file:{file.as_posix()}", "file:app/**"])
    file.write_text("export const revalidate = 5;\n")
    cited.quick_check(client_of(memory))
    assert memory.read("page").stale
    file.parent.rename("app/i")
    assert [it.reason for it in memory.check().items] == ["vanished"]


@pytest.mark.parametrize(
    "word", ["'app/(shop)/[id]/page.tsx'", r"app/\(shop\)/\[id\]/page.tsx", "app/(shop)/[id]/page.tsx"]
)
def test_a_shell_command_may_quote_or_escape_brackets(word):
    (file := Path("app/(shop)/[id]/page.tsx")).parent.mkdir(parents=True)
    file.touch()
    assert touched.files("Bash", {"command": f"cat {word} | head"}, str(Path.cwd())) == [file.as_posix()]


@pytest.mark.parametrize("in_git", [False, True])
def test_a_check_from_a_subfolder_finds_what_one_from_the_root_does(memory, monkeypatch, in_git):
    if in_git:
        subprocess.run(["git", "init", "-q"], check=True)
    Path("src/billing").mkdir(parents=True)
    (tax := Path("src/tax.py").absolute()).write_text("RATE = 19\n")
    memory.write("rate", "The rate is 19.", refs=["file:src/tax.py", "file:src/**"])
    monkeypatch.chdir("src/billing")
    assert memory.check().items == ()
    tax.write_text("RATE = 21\n")
    assert [it.reason for it in memory.check().items] == ["changed"]


def test_no_file_is_read_while_git_cannot_say_which_it_ignores(memory):
    subprocess.run(["git", "init", "-q"], check=True)
    Path(".gitignore").write_text(".env\n")
    Path(".env").write_text("MODE=test\n")
    Path(".git/config").write_text("[broken")
    memory.write("mode", "The mode is set there.", refs=["file:.env"])
    with pytest.raises(wellkept.Unavailable, match="git cannot say which files"):
        memory.check()
    assert [it.taken for it in client_of(memory).call(staleness.notes_to_check).citations] == [""]


@pytest.mark.stores("sqlite", "postgres", "server")
def test_a_ref_finds_the_same_notes_now_and_as_of_now(store):
    memory = store.space("sales", create=True, kind="resource")
    memory.write("carries", "It is rounded.", refs=["file:src/**", "table:sales.orders"])
    memory.write("names", "Read tax.py, and join orders by day.")
    memory.write("neither", "Read syntax.py, and mind the borders.")
    for ref in ("file:src/tax.py", "table:sales.orders"):
        for as_of in (None, "2999-01-01"):
            first = memory.list(ref=ref, as_of=as_of, limit=1)
            rest = memory.list(ref=ref, as_of=as_of, cursor=first.next_cursor)
            assert [it.title for it in [*first, *rest]] == ["Names", "Carries"]
