"""Where the store is, and which space is meant."""

from pathlib import Path

import pytest

import wellkept
from wellkept.local import project
from wellkept.local.project import Project
from wellkept.model.errors import Invalid
from wellkept.system import settings


def configured(data):
    project.CONFIG.parent.mkdir(exist_ok=True)
    project.CONFIG.write_bytes(data)
    return project.for_folder(Path.cwd())


def test_the_flag_beats_the_variable_which_beats_the_file(quick, memory, monkeypatch):
    assert project.for_folder(Path.cwd()) == Project("home")
    configured(b'space = "filed"')
    assert quick.json("remember", "One.")["space"] == "filed"
    monkeypatch.setenv("WELLKEPT_SPACE", "varied")
    assert quick.json("remember", "Two.")["space"] == "varied"
    assert quick.json("remember", "Three.", "--space", "shop")["space"] == "shop"


def test_a_committed_config_brings_review_to_a_new_store(store):
    project.write_config(Path.cwd(), Project("mill", review=True))
    with store.space().run(agent="miller") as run:
        assert run.remember("Stones are dressed in May.").status == "pending"


def test_a_config_saved_on_windows_reads_the_same():
    assert configured(b'\xef\xbb\xbfSpace = "Mill"\r\nreview = true\r\n') == Project("mill", review=True)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"space = mill", "line 1"),
        (b"", "must name"),
        (b"space = 5", "must name"),
        (b'space = "@ines"', "shared space"),
        (b'space = "/"', "shared space"),
        (b'space = "../up"', "cannot name a space"),
        (b'space = "mill"\nreview = "true"', "true or false"),
        ('space = "mill"'.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_bad_config_is_named_with_its_cause(data, cause):
    with pytest.raises(Invalid, match=rf"config\.toml.*{cause}"):
        configured(data)


def test_a_config_never_chooses_the_store(tmp_path):
    configured(b'space = "mill"\nhome = "elsewhere"\ndatabase_url = "elsewhere"\nserver = "elsewhere"')
    assert settings.store_location() == tmp_path / "home/wellkept.db"


def test_the_default_store_is_in_the_users_data_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("WELLKEPT_HOME")
    wellkept.open().close()
    assert list((tmp_path / "user").rglob("wellkept.db"))


@pytest.mark.parametrize(
    ("name", "value"), [("WELLKEPT_DATABASE_URL", "mysql://127.0.0.1/notes"), ("WELLKEPT_HOME", "~no-such-user/notes")]
)
def test_a_place_that_cannot_be_a_store_is_refused(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(Invalid):
        settings.store_location()
