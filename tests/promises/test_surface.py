"""A program that was written against a release works with this version."""

import inspect

import pytest

import wellkept
from tests.promises.surface import SURFACES, broken, recorded


@pytest.mark.parametrize("file", SURFACES, ids=lambda file: file.stem)
def test_every_recorded_promise_is_kept(file):
    lost = broken(recorded(file), set(SURFACES[file]()))
    assert not lost, "\n".join(["a program written against an earlier release would break:", *lost])


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize(
    ("method", "required"),
    [
        ("remember", ["Releases go out on Thursday."]),
        ("write", ["kiln", "Fire quickly."]),
        ("append", ["kiln", " Cool slowly."]),
        ("edit", ["kiln", "slowly", "gently"]),
        ("move", ["kiln", "oven"]),
        ("delete", ["kiln"]),
    ],
)
def test_a_batch_has_the_arguments_and_defaults_of_the_same_call_alone(store, method, required):
    """The signatures of `Batch` do not show them, so they are held to those of `Memory`, which are recorded."""
    alone, by_position, by_name = (store.space(name, create=True) for name in ("alone", "by-position", "by-name"))
    for memory in (alone, by_position, by_name):
        memory.write("kiln", "Fire slowly.", title="Kiln", kind="reference", refs=["file:kiln.py"], pinned=True)
    named = inspect.signature(getattr(alone, method)).bind(*required)
    named.apply_defaults()

    getattr(alone, method)(*required)
    with by_position.batch() as batch:
        getattr(batch, method)(*required)
    with by_name.batch() as batch:
        getattr(batch, method)(**named.arguments)

    def notes(memory: wellkept.Memory):
        found = [memory.read(it.id) for it in memory.list(within=memory.info().name)]
        return [(it.path, it.revision, it.title, it.body, it.kind, it.refs, it.pinned, it.expires) for it in found]

    assert notes(by_position) == notes(by_name) == notes(alone)
