"""Imports are most of a short command's time, so each loads only what it uses. The times are in `benchmarks/`."""

import json
import sys

import pytest

from tests.support import Cli

pytestmark = pytest.mark.stores("sqlite")

REPORT = """
import atexit, json, sys
from wellkept.__main__ import main
atexit.register(lambda: print(json.dumps(list(sys.modules)), file=sys.stderr))
main()
"""
MODEL = {"numpy", "onnxruntime", "tokenizers"}
LARGE = {"asyncio", "http.client", "huggingface_hub.file_download", "pydantic", "rich.console", "starlette", "yaml"}
OTHERS = ["api.memory", "cli.commands.history", "clients", "formats", "local.backup", "local.cited", "local.folder"]
NEVER = {*LARGE, *(f"wellkept.{it}" for it in OTHERS)}


def modules(*arguments):
    """The modules that a command has loaded by its end, in the order in which their imports ended."""
    done = Cli(sys.executable).run("-c", REPORT, *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stderr.splitlines()[-1])


def test_the_version_needs_none_of_the_core():
    assert not {*modules("--version")} & {*NEVER, *MODEL, "sqlite3", "wellkept.memory", "wellkept.cli.commands"}


@pytest.mark.parametrize("command", ["list", "show oven", "remember Knead."])
def test_a_daily_command_loads_no_other_command_and_no_large_library(shop, command):
    shop.write("oven", "Preheat.")
    assert not {*modules(*command.split())} & (NEVER | MODEL)


def test_a_search_starts_the_model_before_it_imports_the_core(default_model, shop):
    loaded = modules("search", "oven")
    assert loaded.index("onnxruntime") < loaded.index("wellkept.model.content")
    assert not {*loaded} & NEVER


def test_a_search_through_a_server_leaves_the_model_to_the_server(default_model, server, monkeypatch):
    monkeypatch.setenv("WELLKEPT_SERVER", server.url)
    monkeypatch.setenv("WELLKEPT_TOKEN", server.token())
    assert not {*modules("search", "oven")} & MODEL
