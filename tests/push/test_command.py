"""The command itself: its errors, its output, and what it does to this machine's store."""

import gzip

import pytest

import wellkept
from tests import servers
from tests.past import keep
from tests.server.calling import Client
from tests.support import REPOSITORY, Quick, with_caller
from tests.web.visitors import session_cookie
from wellkept.cli.commands.push import offer
from wellkept.memory.catalog import OPERATIONS
from wellkept.memory.upkeep.capture import file_facts
from wellkept.model.facts import Fact

pytestmark = pytest.mark.stores("sqlite")


def error(*arguments):
    found = Quick().error("space", "push", *arguments)
    return f"{found['code']}: {found['message']}"


def test_each_thing_that_stops_a_push_says_what_to_do(mine, sign_in, monkeypatch):
    mine.write("a", "One.")
    assert "wellkept login" in error("shop")
    sign_in()
    assert error("shpo") == "not_found: this machine's store has no space shpo. It has shop."
    assert "ask an owner to run: wellkept space create shop" in error("shop")
    assert "cannot be pushed to" in error("shop", "--to", "/")
    assert "open only to its person" in error("shop", "--to", "@eve")
    assert "nobody is called nobody" in error("shop", "--to", "@nobody")
    monkeypatch.delitem(OPERATIONS, "push_standing")
    assert "runs an older Wellkept" in error("shop", "--to", "acme")


def test_no_store_is_made_where_there_is_none(sign_in, tmp_path):
    sign_in()
    assert "no store of its own" in error("shop")
    assert offer() == ""
    assert not (tmp_path / "home").exists()


def test_signing_in_says_what_could_be_pushed(laptop, mine, server):
    mine.user("ann").remember("Prefers German.")
    laptop.space("@me").remember("I like short answers.")
    laptop.space("empty", create=True)
    said = Quick().text("login", server.url, "--token", input=server.token("dana"))
    assert "has notes in @me, shop." in said
    assert "wellkept space push shop --dry-run" in said


def test_a_damaged_store_offers_nothing(tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/wellkept.db").write_text("Not a database. " * 100)
    assert offer() == ""


def files(folder):
    return {it.name: it.read_bytes() for it in folder.iterdir()}


def test_the_local_store_keeps_its_bytes(push, tmp_path):
    with wellkept.open(tmp_path / "home") as laptop:
        laptop.space("shop", create=True).write("a", "One.")
    before = files(tmp_path / "home")
    assert push()["statuses"] == {"a": "live"}
    assert files(tmp_path / "home") == before


def test_a_store_of_an_older_format_is_pushed_and_not_upgraded(push, server, tmp_path):
    (tmp_path / "home").mkdir()
    old = gzip.decompress((REPOSITORY / "tests/promises/stores/7/wellkept.db.gz").read_bytes())
    (tmp_path / "home/wellkept.db").write_bytes(old)
    assert "live" in push(name="acme/shop", to="old", by="owner")["statuses"].values()
    assert files(tmp_path / "home") == {"wellkept.db": old}
    assert server.local.verify().items == ()


@pytest.mark.stores("postgres")
def test_the_source_can_be_a_postgresql_store(new_location, push, monkeypatch):
    monkeypatch.setenv("WELLKEPT_DATABASE_URL", place := new_location())
    with wellkept.open(place) as source:
        source.space("shop", create=True).write("a", "One.")
    assert push()["statuses"] == {"a": "live"}


def test_an_owners_push_makes_the_space_with_its_policy_but_does_not_publish_it(laptop, push, server):
    team = laptop.space("team", create=True, kind="workspace")
    team.configure({"max_size": "20KB", "keywords": "salary", "max_notes": "none", "public": True})
    team.write("long", "Words. " * 2000)

    assert push("--dry-run", name="team", to=None, by="owner")["statuses"] == {"long": "live"}
    assert "team" not in [it.name for it in server.local.spaces()]
    assert push(name="team", to=None, by="owner")["statuses"] == {"long": "live"}
    made = server.local.space("team").info()
    assert (made.kind, made.policy) == ("workspace", team.configure({"public": False}).policy)


def test_what_is_left_behind_is_named_with_the_command_that_brings_it(laptop, mine, theirs, sign_in):
    laptop.space("shop/api", create=True).write("a", "One.")
    mine.set_secret("DOOR", "plum-4471-x")
    mine.add_member("sam", "reader")
    mine.configure({"max_size": "1KB"})
    with mine.run(agent="claude") as run:
        run.remember("Only for now.", to="conversation")
    keep(mine, "session", ("Hello.", "Hi."))
    sign_in()

    said = Quick().text("space", "push", "shop", "--to", "acme/shop")

    for part in (
        "wellkept space push shop/api --to acme/shop/api",
        "what 1 run remembered for that conversation alone",
        "wellkept conversations on --server",
        "the secrets DOOR",
        "its settings for max_size",
        "wellkept member add NAME --role ROLE --space acme/shop",
    ):
        assert part in said


def test_the_terminal_and_the_pages_say_who_brought_it(mine, theirs, push, server, sign_in):
    run = mine.write("live", "One.").run
    mine.write("outside", "From a page.", untrusted=True)
    push()
    theirs.configure({"review": True})
    mine.write("waiting", "Two.")
    push()
    sign_in("owner")

    for command in ("history live", "show live", "activity", "pending", "quarantine", "audit"):
        assert "brought by dana" in Quick().text(*command.split(), "--space", "acme/shop"), command
    browser = Client(server.url).sending(Cookie=f"{session_cookie(server)}={server.token()}")
    for page in ("note/history?path=live", "note?path=live", "activity?", f"run?run={run}", "review?", "audit?"):
        assert "brought by dana" in browser.send("GET", f"/{page}&space=acme/shop").text, page


def test_a_store_is_not_pushed_to_its_own_server(mine, tmp_path, monkeypatch):
    mine.remember("Use pnpm.")
    with servers.in_thread(str(tmp_path / "home")) as served:
        monkeypatch.setenv("WELLKEPT_SERVER", served.url)
        monkeypatch.setenv("WELLKEPT_TOKEN", served.token())
        assert offer() == ""
        assert "is there already" in error("shop")


def test_keys_settled_clashes_stale_marks_and_suggestions_are_counted(mine, push, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tax.py").write_text("RATE = 19\n")
    mine.write("tax", "The rate is in the code.", refs=["file:tax.py"])
    mine.write("monday", "Releases go out on Monday.")
    assert push()["skipped"] == []

    with_caller(mine, run="nightly").write("thursday", "Releases go out on Thursday.")
    mine.settle("monday", both=True, others=["thursday"])
    (tmp_path / "tax.py").write_text("RATE = 21\n")
    mine.check()
    mine._client.call(file_facts, [Fact(text="Staging resets at night.", quote="resets at night")], suggest=True)

    said = " ".join(it["reason"] for it in push()["skipped"])
    for part in ("the keys of 1 run", "settled for 1 pair", "stale marks on 1 note", "1 suggestion"):
        assert part in said
