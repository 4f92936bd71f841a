"""Installing: the command that adds an extra, and doing without what is missing or old."""

import re
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import wellkept
from tests.support import REPOSITORY, Cli, Quick

FACT = "Invoices close on day 27."
UV = [sys.executable, "-m", "uv"]


@pytest.mark.slow
def test_the_command_for_a_missing_extra_installs_it(tmp_path, monkeypatch):
    subprocess.run([*UV, "venv", "--python", sys.executable, tmp_path / "my venv"], check=True)
    subprocess.run([*UV, "pip", "install", "--python", tmp_path / "my venv", REPOSITORY], check=True)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    monkeypatch.setenv("WELLKEPT_DATABASE_URL", "postgresql://[")
    cli = Cli(str(tmp_path / "my venv/bin/wellkept"))
    subprocess.run(cli.error("list")["message"].partition("Install it with: ")[2], shell=True, check=True)
    assert "address is malformed" in cli.error("list")["message"]  # Only the driver can tell.


def test_nothing_asks_a_registry_for_wellkept():
    by_name = re.compile(r"""(?:pipx?|tool) install (?:-\S+ )*['"]?wellkept\b|uv add ['"]?wellkept\b""")
    files = [*REPOSITORY.glob("src/**/*.py"), *REPOSITORY.glob("examples/*.py"), *REPOSITORY.glob("docs/**/*.md")]
    files.append(REPOSITORY / "README.md")
    assert [file for file in files if by_name.search(file.read_text("utf-8"))] == []


def test_without_onnxruntime_search_is_by_keyword_and_says_so(monkeypatch):
    monkeypatch.delenv("WELLKEPT_EMBEDDINGS")
    for left_out in ("onnxruntime", "tokenizers", "huggingface_hub", "huggingface_hub.constants"):
        monkeypatch.setitem(sys.modules, left_out, None)
    cli = Quick()
    cli.json("remember", FACT)
    result = cli.json("search", "invoices")
    assert (result["mode"], result["items"][0]["snippet"]) == ("keyword", FACT)
    (check,) = (it for it in cli.json("doctor")["items"] if it["name"] == "model")
    for message in (result["notice"], check["detail"], cli.error("reindex")["message"]):
        assert "onnxruntime, which runs the model, is not installed" in message


def test_an_old_sqlite_is_refused_before_a_store_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(wellkept.Unavailable, match=r"has SQLite 3\.34\.1, and Wellkept needs 3\.35"):
        wellkept.open(tmp_path / "store")
    assert not (tmp_path / "store").exists()


@pytest.mark.stores("postgres")
def test_an_old_postgresql_is_refused_before_a_table_is_made(location, monkeypatch):
    import psycopg

    monkeypatch.setattr(psycopg.ConnectionInfo, "server_version", 13_0023)
    with pytest.raises(wellkept.Unavailable, match=r"runs PostgreSQL \d+.*, and Wellkept needs 14"):
        wellkept.open(location)
    with psycopg.connect(location) as connection:
        assert not connection.execute("SELECT 1 FROM pg_tables WHERE schemaname = current_schema()").fetchall()
