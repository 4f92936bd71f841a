"""Whatever search says of its hits reaches every surface: their dates, and that they are weak."""

import msgspec
import pytest

from wellkept.cli import render
from wellkept.integrations.tools import bind
from wellkept.memory.core import wire
from wellkept.memory.retrieval.search import search
from wellkept.model.results import Hits
from wellkept.recall.search import pipeline


@pytest.mark.stores("sqlite", "server")
@pytest.mark.parametrize("weak", [True, False])
def test_every_surface_dates_a_hit_and_says_if_it_is_weak(memory, quick, monkeypatch, weak):
    memory.log("desk", [{"id": 1, "text": "The kiln is cold.", "time": "2020-03-02T12:00Z"}])
    rank = pipeline.search
    monkeypatch.setattr(pipeline, "search", lambda *args, **kwargs: Hits(rank(*args, **kwargs), weak=weak))
    assert memory.search("kiln").weak is quick.json("search", "kiln", "--space", "shop")["weak"] is weak
    for text in (quick.text("search", "kiln", "--space", "shop"), bind(memory)["search"].function("kiln")):
        assert ("weak matches" in text, "2020-03-0" in text) == (weak, True)


@pytest.mark.stores("sqlite")
def test_an_older_servers_hits_still_decode_and_show(memory):
    memory.remember("The kiln is cold.")
    reply = msgspec.to_builtins(wire.reply(search.signature, memory.search("kiln")))
    del reply["weak"]
    for later in ("stated_at", "handle", "clashes"):
        del reply["items"][0][later]
    hits = wire.result(search.signature, msgspec.json.encode(reply))
    assert not hits.weak
    assert render.hits(hits) == render.hits(memory.search("kiln"))
