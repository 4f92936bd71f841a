"""Zips as input from outside, and personal exports in every format."""

import stat
import zipfile
from pathlib import Path

import pytest

import wellkept
from tests.local.test_import_export import statuses
from wellkept.formats import archive

pytestmark = pytest.mark.stores("sqlite")


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile("in.zip", "w", method) as file:
        for name, text in files.items():
            file.writestr(name, text)
    return "in.zip"


def test_a_zip_is_read_as_the_folder_in_it(memory):
    link = zipfile.ZipInfo("notes/link.md")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    files = {"notes/": "", "notes\\kit\\oven.md": "Preheat.", "__MACOSX/notes/._a.md": "x", link: "../elsewhere.md"}
    report = memory.import_notes(zipped(files))
    assert (statuses(report), [it.path for it in report.skipped]) == (
        {"knowledge/kit/oven.md": "live"},
        [link.filename],
    )


@pytest.mark.parametrize("name", ["../a.md", "/a.md", "C:/a.md", "a/../../a.md", "good.md/a.md", "a/" * 200 + "a.md"])
def test_a_zip_with_a_name_that_leaves_its_folder_names_that_file_and_imports_the_rest(memory, name):
    (refused,) = memory.import_notes(zipped({"good.md": "Good.", name: "Bad."})).refused
    assert (refused.path, "Rename it" in refused.reason) == (name, True)
    assert [it.path for it in memory.list()] == ["knowledge/good.md"]


def test_gits_own_files_are_never_unpacked(tmp_path):
    (place := tmp_path / "place").mkdir()
    archive.unpack(Path(zipped({"a.md": "Text.", ".git/config": "", "b/.GIT": ""})), place)
    assert [it.name for it in place.rglob("*")] == ["a.md"]


@pytest.mark.parametrize(("limit", "value"), [("MAX_ZIP", 100), ("MAX_UNPACKED", 5000), ("MAX_FILES", 2)])
def test_a_zip_past_a_limit_is_refused(memory, monkeypatch, limit, value):
    monkeypatch.setattr(archive, limit, value)
    with pytest.raises(wellkept.TooLarge, match="Unpack it yourself"):
        memory.import_notes(zipped({f"{n}.md": "a" * 2000 for n in range(3)}))


def test_a_zip_that_cannot_be_read_says_why(memory):
    with pytest.raises(wellkept.Invalid, match="unusual"):
        memory.import_notes(zipped({"a.md": "Text."}, zipfile.ZIP_BZIP2))
    with pytest.raises(wellkept.Invalid, match=r"^in\.zip holds no notes"):
        memory.import_notes(zipped({}))
    whole = Path(zipped({"a.md": "Text."}, zipfile.ZIP_STORED)).read_bytes()
    for damaged in (whole[:40], whole.replace(b"Text.", b"Test.")):
        Path("in.zip").write_bytes(damaged)
        with pytest.raises(wellkept.Invalid, match="cannot be read as a zip"):
            memory.import_notes("in.zip")


@pytest.mark.parametrize(
    ("target", "source"),
    [
        *((it, it) for it in ("mine.json", "mine.zip", "mine")),
        ("mine", "mine/knowledge/crusts.md"),
        ("saved/mine", "saved"),
    ],
)
def test_a_personal_export_enters_a_shared_space_only_when_told_to(memory, store, target, source):
    (mine := store.space("@me")).write("crusts", "I like dark crusts.")
    mine.export(target)
    with pytest.raises(wellkept.Invalid, match=r'space\("@me"\).* `share=True`'):
        memory.import_notes(source)
    assert memory.info().notes == 0
    assert statuses(mine.import_notes(source)) == {"knowledge/crusts.md": "unchanged"}
    assert statuses(memory.import_notes(source, share=True)) == {"knowledge/crusts.md": "live"}
