"""Hooks, `list --ref` and `check` agree on where a project's root is, and on which files a pattern covers."""

from pathlib import Path

import pytest

from wellkept.hooks import touched
from wellkept.local import project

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
