"""Getting a model, changing it, and doing without one."""

import json
import socket
from contextlib import contextmanager

import pytest

import wellkept
from tests.mcp.clients import call, exchange
from tests.support import Cli, Quick

FACT = "Invoices close on day 27."


@pytest.fixture
def using(memory, location, monkeypatch):
    """Opens the test's store again, with another model."""

    @contextmanager
    def reopen(model):
        monkeypatch.setenv("WELLKEPT_EMBEDDINGS", str(model))
        with wellkept.open(location) as store:
            yield store.space("shop")

    memory.write("invoices", FACT)
    memory.write("oven", "The oven is heated first.")
    return reopen


def model_check():
    return next((it["status"], it["detail"]) for it in Cli().json("doctor")["items"] if it["name"] == "model")


def test_the_first_search_downloads_the_model_and_neither_a_write_nor_doctor_does(default_model, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(cache := tmp_path / "cache"))
    Cli().json("remember", "The delivery van is repaired at the garage.")
    status, detail = model_check()
    assert (status, cache.exists()) == ("todo", False)
    assert "not downloaded yet" in detail
    # Over MCP, where a stray line of progress on standard output would break the stream.
    (reply,) = exchange(call("search", query="who fixes our truck?"))
    assert "garage" in reply["result"]["content"][0]["text"]
    assert model_check()[1].endswith("is present")


def test_with_embeddings_off_every_interface_says_so():
    cli = Quick()
    cli.json("remember", FACT)
    done = cli.run("search", "invoices")
    assert FACT in done.stdout
    assert done.stderr.count("\n") == done.stderr.count("keyword only") == 1
    result = cli.json("search", "invoices")
    assert (result["mode"], result["notice"]) == ("keyword", done.stderr.strip())
    for reply in exchange(call("search", query="invoices"), call("search", query="penguins")):
        assert reply["result"]["content"][0]["text"].endswith(result["notice"])
    assert cli.json("reindex")["model"] is None
    assert model_check()[1].startswith("off")


def test_with_the_hub_out_of_reach_search_is_by_keyword(monkeypatch):
    monkeypatch.delenv("WELLKEPT_EMBEDDINGS")
    Cli().json("remember", FACT)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        result = Cli().json("search", "invoices")
    assert (result["mode"], result["items"][0]["snippet"]) == ("keyword", FACT)
    assert "cannot be used" in result["notice"]


def test_each_model_in_a_folder_has_vectors_of_its_own(using, tiny_model):
    def visit(**kind):
        with using(tiny_model("same-name", **kind)) as memory:
            read, hits = memory.index().passages, memory.search("invoices close", explain=True)
        assert (hits.mode, hits.notice, hits[0].snippet) == ("hybrid", None, FACT)
        return read, hits[0].explain

    first = visit(dimensions=8)
    assert [first[0], visit(dimensions=8, seed=1)[0], visit(dimensions=100)[0]] == [2, 2, 2]
    assert visit(dimensions=8) == (0, first[1])


def test_a_model_that_is_missing_damaged_or_failing_leaves_keyword_search_and_says_so(using, tiny_model, tmp_path):
    network, tokenizer = tiny_model("network") / "model.onnx", tiny_model("tokenizer") / "tokenizer.json"
    for file in (network, tokenizer):
        file.write_bytes(file.read_bytes()[:100])
    for broken in (tmp_path / "missing", network.parent, tokenizer.parent, tiny_model("failing", vocabulary=5)):
        with using(broken) as memory:
            assert memory.write(broken.name, f"Saved beside the {broken.name} model.").status == "live"
            hits = memory.search("invoices")
            assert (hits.mode, [hit.snippet for hit in hits]) == ("keyword", [FACT])
            assert str(broken) in hits.notice
            with pytest.raises(wellkept.Unavailable, match="cannot be used"):
                memory.index()


def test_a_note_that_the_model_fails_on_is_kept_and_the_search_says_what_is_behind(using, tiny_model):
    folder = tiny_model("partial", vocabulary=11)
    assert json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]["penguins"] == 11
    with using(folder) as memory:
        memory.write("zoo", "The penguins are fed at noon.")
        hits = memory.search("noon")
    assert [hit.path for hit in hits] == ["knowledge/zoo.md"]
    assert "keyword only" in hits.notice


def test_vectors_are_not_dropped_by_someone_who_cannot_make_them_again(using, tiny_model, quick, tmp_path):
    with using(tiny_model("good")) as memory:
        memory.index()
        with using(tmp_path / "mistyped"):
            assert quick.error("reindex", "--fresh")["code"] == "unavailable"
        assert memory.index().passages == 0
