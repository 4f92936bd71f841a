"""What every form of an export keeps: metadata, and all of one user's data."""

import json
import shutil
from dataclasses import fields
from pathlib import Path

import pytest
from hypothesis import example, given, strategies as st

import wellkept
from tests.local.test_import_export import folder
from wellkept.formats import markdown
from wellkept.model import metadata
from wellkept.model.content import MAX_FRONT_MATTER, Draft

sqlite = pytest.mark.stores("sqlite")
every_form = pytest.mark.parametrize("target", ["out", "out.zip", "out.json"])

AWKWARD = {"no": "no", "1.10": "1.10", "n": [1, 2.0, 10**20, None, True], "deep": {"": " it's\n---\n\x85é "}}
CLAUDE = "metadata:\n  type: feedback\n  modified: 2026-03-01\n"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=9),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=5,
)


def everything_in(target):
    if target.endswith(".zip"):
        shutil.unpack_archive(target, target := "unpacked")
    return "".join(it.read_text() for it in [Path(target), *Path(target).rglob("*")] if it.is_file())


@given(st.dictionaries(st.text(max_size=9), JSON, min_size=1, max_size=4))
@example({"k" * 2000: "a  b\x7f\u2028 c"})
@example({"k": "\x7f" * 4080})
def test_a_file_gives_back_any_metadata_exactly_beside_long_front_matter(given):
    front_matter = f"other: {'x' * (MAX_FRONT_MATTER - 200)}\n"
    blank = dict.fromkeys((it.name for it in fields(wellkept.Note)), "")
    note = wellkept.Note(**blank | {"path": "knowledge/a.md", "metadata": given, "front_matter": front_matter})
    read = markdown.parse(markdown.render(note).replace(b"pinned: ''\n", b""), Draft("a.md", b""))
    assert (metadata.encode(read.metadata), read.front_matter) == (metadata.encode(given), front_matter)


@sqlite
@every_form
def test_metadata_comes_back_exactly_and_another_tools_key_stays_its_own(memory, store, target):
    memory.import_notes(folder({"salt.md": f"---\n{CLAUDE}---\nLess salt."}))
    assert memory.read("salt").metadata == {}
    memory.write("salt", "Less salt.", metadata=AWKWARD)
    memory.write("kv/state.json", "{}", metadata=AWKWARD)
    memory.log("t", [{"id": "1", "speaker": "ines", "text": "Hi.", "metadata": AWKWARD}])
    memory.export(target)
    copy = store.space("copy", create=True)
    assert [it.status for it in copy.import_notes(target).items] == ["live"] * 3
    assert [metadata.encode(it.metadata) for it in copy.list()] == [metadata.encode(AWKWARD)] * 3
    assert copy.read("salt").front_matter == CLAUDE
    for again in (copy.import_notes(target), memory.import_notes(target)):
        assert ({it.status for it in again.items}, again.skipped) == ({"unchanged"}, ())


@sqlite
def test_metadata_in_a_file_may_be_bare_json_and_a_bad_one_stops_only_its_note(memory):
    values = {"bare": '{"a": 1}', "list": "[1]", "yaml": "\n  a: 1", "big": json.dumps({"a": "x" * 5000})}
    source = folder({f"{name}.md": f"---\nwellkept_metadata: {it}\n---\nText." for name, it in values.items()})
    refused = {it.path: it.code for it in memory.import_notes(source).refused}
    assert refused == {"big.md": "too_large", "list.md": "invalid", "yaml.md": "invalid"}
    assert memory.read("bare").metadata == {"a": 1}


@sqlite
@every_form
def test_a_user_is_handed_their_own_data_and_it_imports_into_a_user_again(memory, store, target):
    memory.remember("Refunds take a week.")
    memory.user("omar").remember("Likes spelt.")
    user = memory.user("auth0|65f1AbC")
    user.remember("Prefers German.", metadata={"source": "ticket-17"})
    said = [{"id": id, "speaker": id.upper(), "text": f"Turn {id}.\r\n"} for id in ("z", "a", "m")]
    user.log("ticket-17", [said[0] | {"time": "2026-03-01T10:00:00Z"}, *said[1:]])
    assert (user.export(target).notes, user.export(target).notice) == (4, None)
    text = everything_in(target)
    assert ["auth0|65f1AbC" in text, "Refunds" in text, "spelt" in text, "omar" in text] == [True, False, False, False]

    with pytest.raises(wellkept.Invalid, match="one user's personal notes"):
        memory.import_notes(target)
    restored = store.space("copy", create=True).user("auth0|65f1AbC")
    assert restored.import_notes(target).skipped == ()

    def exported(it):
        it.export("compared.json")
        items = json.loads(Path("compared.json").read_text())["items"]
        kept = [[it[key] for key in ("path", "body", "speaker", "time", "stated_at", "metadata")] for it in items]
        return sorted(kept, key=lambda it: it[0].startswith("chat/"))

    assert exported(restored) == exported(user)
    assert [it[2] for it in exported(user)] == ["", "Z", "A", "M"]


def test_a_bot_and_a_users_own_token_export_that_user_and_are_told_what_is_held(server, memory):
    memory.add_member("bot", "contributor", agent=True)
    with server.open("bot") as bot:
        user = (shop := bot.space("shop")).user("ines")
        user.log("t", [{"role": "user", "content": "Hi."}])
        assert user.export("by-bot").notice is None
        user.delete(user.remember("Lived in Oldtown.").id)
        assert "1 deleted or replaced note" in user.export("again").notice
        user.remember("Seen on a web page.", untrusted=True)
        assert "Users' notes and messages are left out" in shop.export("shop.json").notice
        with wellkept.open(server.url, token=shop.user_token("ines").token) as theirs:
            assert "leaves out 1 note" in theirs.space("shop").export("by-user").notice
    assert json.loads(Path("shop.json").read_text())["items"] == []
    for name in ("by-bot", "by-user"):
        about = json.loads(Path(name, "wellkept-user.json").read_text())
        assert about == {"user": "ines", "threads": {"t": ["chat/t/turn-0001.md"]}}


@sqlite
def test_a_persons_export_enters_a_user_only_if_shared(memory, store):
    store.space("@me").remember("I like tabs.")
    store.space("@me").export("mine")
    with pytest.raises(wellkept.Invalid, match="the contributors of shop"):
        memory.user("ines").import_notes("mine")
    assert [it.status for it in memory.user("ines").import_notes("mine", share=True).items] == ["live"]
