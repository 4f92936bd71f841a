import inspect

import pytest

import wellkept

ODD = [None, 7, -1, 2**70, 1.5, b"\xff", [], ["\x00"], {"a": object()}, "", "a\x00b", "file:\x00", "\ud800", "x" * 5000]
GOOD = {
    "value": "made-up-value",
    **dict.fromkeys(["path", "target", "targets", "prefix"], "note"),
    **dict.fromkeys(["body", "text", "query", "prompt", "old", "new", "new_path", "thread", "name", "run"], "word"),
    "new_name": "renamed",
    "data": b"1",
    "messages": [{"id": 1, "text": "Hi."}],
    "settings": {},
    "role": "reader",
    "id": "00000000",
    "url": "http://127.0.0.1/hook",
}
OPERATIONS = [
    name
    for name in vars(wellkept.Memory)
    if not name.startswith("_") and name not in ("batch", "export", "import_notes", "delete_space")
]


def test_notes_outlast_the_store_that_wrote_them(location):
    with wellkept.open() as store:
        store.space().remember("Deliveries come on Fridays.")
    with wellkept.open(location) as store:
        assert [hit.space for hit in store.space().search("when are deliveries?")] == ["home"]


def test_reading_makes_no_space(store):
    assert (store.space().list(), store.space().brief().omitted, store.spaces()) == ([], 0, [])
    with pytest.raises(wellkept.NotFound, match="create=True"):
        store.space("missing")


def test_a_block_that_raises_drops_its_batch_and_keeps_its_runs_writes(memory):
    with pytest.raises(ZeroDivisionError), memory.run() as run, run.batch() as batch:  # noqa: PT012
        run.write("kept", "Text.")
        batch.write("dropped", "Text.")
        raise ZeroDivisionError
    assert [entry.path for entry in memory.list()] == ["knowledge/kept.md"]
    assert memory.activity()[0].ended_at


def test_any_odd_argument_is_accepted_or_explained(memory):
    failures = []
    for name in OPERATIONS:
        method = getattr(memory, name)
        parameters = inspect.signature(method).parameters
        required = {key: GOOD[key] for key, it in parameters.items() if it.default is it.empty}
        for key in [it for it in parameters if it != "progress"]:
            memory.write("note", "One word.")
            for value in ODD:
                try:
                    result = method(**{**required, key: value})
                    if name == "run":
                        with result:
                            pass
                except wellkept.WellkeptError as error:
                    if error.code == "unavailable":
                        failures.append((name, key, ascii(value)[:20], error))
                    error.message.encode()
    assert failures == []


def test_an_odd_name_or_place_is_invalid(store, memory):
    for value in (7, b"shop", ["shop"], "a\x00b", "\ud800"):
        for call in (wellkept.open, store.space, store.acting_as, memory.export, memory.import_notes):
            with pytest.raises(wellkept.Invalid):
                call(value)
    for name in ("", "a//b", "../a", "@a/b"):
        with pytest.raises(wellkept.Invalid):
            store.space(name)
