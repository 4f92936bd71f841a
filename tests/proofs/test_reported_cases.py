"""Faults that users of memory tools report, where no test of a single part goes through the whole case."""

from pathlib import Path

import pytest

import wellkept
from tests.support import OWNER, Quick
from wellkept.local.backup import back_up, recover
from wellkept.local.folder.checkout import MANIFEST
from wellkept.system import settings

cli = Quick()
pytestmark = pytest.mark.stores("sqlite")


def everything_in(folder):
    return b"".join(file.read_bytes() for file in Path(folder).rglob("*") if file.is_file())


def test_an_import_gives_new_ids_authors_and_times_and_a_recovery_keeps_the_old(team, location, new_location):
    team.reviewer.write("lease", "The lease runs out.", expires="2099-01-31", pinned=True)
    team.bot.write("rumour", "From a web page.", untrusted=True)
    old = team.owner.read("lease")
    team.owner.export("out")
    with wellkept.open(new_location()) as store:
        copy = store.space("copy", create=True)
        assert [[it.status for it in copy.import_notes("out").items] for _ in range(2)] == [["live"], ["unchanged"]]
        (new,) = copy.list()
    assert (new.id != old.id, new.author, new.updated_at > old.updated_at) == (True, OWNER, True)
    assert (new.expires, new.pinned) == (old.expires, True)
    back_up(settings.store_location(location), Path("backup"))
    recover(settings.store_location(place := new_location()), Path("backup"))
    with wellkept.open(place) as store:
        assert (store.space("acme").read("lease"), len(store.space("acme").quarantine())) == (old, 1)


def test_no_path_reaches_a_file_beside_the_folder_or_its_manifest(memory):
    cli.json("checkout", "folder", "--space", "shop")
    Path("next-door.md").write_text("Not a note.")
    for path in ("../next-door.md", "../../next-door.md", MANIFEST, f"../{MANIFEST}", f"kv/../{MANIFEST}"):
        assert cli.error("write", path, "--body", "Overwritten.", "--space", "shop")["code"] == "invalid"
    memory.write("index.md", "Named like the folder's own index.")
    assert cli.json("sync", "folder")["items"] == []
    assert (Path("next-door.md").read_text(), b"Overwritten" in everything_in(".")) == ("Not a note.", False)
    assert [it.path for it in memory.list()] == ["knowledge/index.md"]


def test_one_missing_file_is_one_reversible_delete_and_spares_a_newer_note(memory):
    for n in range(12):
        memory.write(f"n{n}", f"Fact {n}.")
    cli.json("checkout", "folder", "--space", "shop")
    memory.write("newcomer", "Written meanwhile.")
    Path("folder/knowledge/n4.md").unlink()
    assert [(it["path"], it["status"]) for it in cli.json("sync", "folder")["items"]] == [
        ("knowledge/n4.md", "deleted")
    ]
    assert (len(memory.list()), memory.read("newcomer").revision) == (12, 1)
    memory.restore("n4")
    assert memory.read("n4").body == "Fact 4."


@pytest.mark.stores("sqlite", "postgres")
def test_punctuation_is_no_syntax_when_searching_by_meaning_too(default_model, memory):
    notes = {
        "red-black": "The index is a red-black tree.",
        "tox.ini": "Test settings live in tox.ini.",
        "who's opening?": "The rota says who's opening.",
        "C++": "The till is written in C++.",
        "host:port": "Give the printer as host:port.",
        '"dozen': "A baker's dozen is thirteen.",
        "NOT": "Do NOT overmix.",
    }
    for text in notes.values():
        memory.remember(text)
    memory.index()
    assert memory.search("tox.ini").mode == "hybrid"
    assert {query: memory.search(query)[0].snippet for query in notes} == notes
    assert [memory.search(query) for query in ("*", "", '"')] == [[]] * 3


def test_a_question_with_words_that_its_note_lacks_still_ranks_it_first(memory):
    for text in ("Preview runs Redis 7", "The van is serviced in May", "Use the blue bin for paper"):
        memory.remember(text)
    assert memory.search("which cache release does preview have")[0].snippet == "Preview runs Redis 7"


def test_erased_text_is_in_no_answer_export_or_file_after_an_old_folder_is_synced(team, location):
    marker, owner = "hazel-7093", team.owner
    id = owner.write("supplier", f"The account is {marker}.").id
    owner.edit("supplier", "account", "login")
    team.contributor.append("supplier", f" Quote {marker} on orders.")
    cli.json("checkout", "folder", "--space", "acme")
    assert marker.encode() in everything_in("folder")
    owner.erase("supplier")
    cli.json("sync", "folder")
    owner.export("out")
    assert owner.search(marker) == owner.pending() == owner.list() == []
    with pytest.raises(wellkept.NotFound):
        owner.history(id)
    assert (owner.audit(id)[0].action, marker in repr(owner.audit())) == ("erase", False)
    assert b"hazel" not in everything_in(location) + everything_in(".")
