"""Reading a model's files, which a command starts before it needs them."""

import os
import zlib

import pytest

from tests.support import Cli, Quick
from wellkept.embeddings import hub, loading


def test_the_checksum_is_the_one_that_stores_hold(tiny_model):
    files = hub.find(str(tiny_model("model")))[:2]
    assert loading.load(*files)[2] == "-".join(f"{zlib.crc32(it.read_bytes()):08x}" for it in files)


def test_a_model_that_was_started_and_never_used_is_not_kept(tiny_model):
    files = hub.find(folder := str(tiny_model("model")))[:2]
    before = loading.load(*files)[2]
    with loading.ahead(folder):
        started = loading._started[files]
    started.session.result(), started.tokenizer.result(), started.checksum.result()
    tiny_model("model", seed=1)
    assert loading.load(*files)[2] != before


@pytest.mark.parametrize("file", ["model.onnx", "tokenizer.json"])
def test_a_command_whose_model_is_damaged_searches_by_keyword_and_says_why(tiny_model, monkeypatch, file):
    monkeypatch.setenv("WELLKEPT_EMBEDDINGS", str(folder := tiny_model("model")))
    (folder / file).write_bytes(b"")
    Quick().text("remember", "Invoices close at noon.")
    result = Quick().json("search", "invoices")
    assert (result["mode"], len(result["items"]), "cannot be used" in result["notice"]) == ("keyword", 1, True)


def test_a_command_whose_runtime_fails_to_import_searches_by_keyword_and_says_why(tiny_model, tmp_path):
    (tmp_path / "onnxruntime.py").write_text("raise ImportError('a library is missing')")
    variables = {"WELLKEPT_EMBEDDINGS": str(tiny_model("model")), "PYTHONPATH": str(tmp_path)}
    assert "a library is missing" in Cli().json("search", "invoices", env=os.environ | variables)["notice"]
