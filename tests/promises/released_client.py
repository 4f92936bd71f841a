"""A program written against the first release. That release runs it, against the server that the environment names."""

from pathlib import Path
from uuid import uuid4

import wellkept


def notes(shop):
    shop.remember("Deploys happen on Tuesdays.", path="deploys")
    with shop.batch() as batch:
        batch.write("kiln", "Fire slowly.")
        batch.append("kiln", " Cool overnight.")
        batch.edit("kiln", "Fire", "Heat")
        batch.move("kiln", "oven")
    assert shop.read("oven").body == "Heat slowly. Cool overnight."
    assert shop.search("when do deploys happen?", explain=True)[0].path == "knowledge/deploys.md"
    assert "deploys" in shop.brief().text.lower()
    first = shop.list(limit=1)
    assert len([*first, *shop.list(cursor=first.next_cursor)]) == 2
    assert shop.delete("oven").change == "delete"
    assert shop.restore("oven").status == shop.reaffirm("oven", expires="90d").status == "live"
    shop.attach("logo.png", bytes(range(256)))
    assert shop.read("files/logo.png").data == bytes(range(256))
    assert shop.log("support", [{"id": 1, "speaker": "Customer", "text": "Any news?"}]).items[0].status == "live"
    assert [it.path for it in shop.delete_prefix("chat")] == ["chat/support/1.md"]


def review(shop):
    shop.configure({"review": True})
    with shop.run(agent="bot", label="a task") as run:
        run.read("deploys")
        for name in ("confirmed", "amended", "rejected", "withdrawn"):
            assert run.write(name, f"A proposal that is {name}.").status == "pending"
        assert run.withdraw("withdrawn")[0].status == "withdrawn"
    assert len(shop.pending()) == 3
    assert shop.confirm("confirmed")[0].status == shop.amend("amended", "Better.").status == "live"
    assert shop.reject("rejected", reason="Not so.")[0].status == "rejected"
    shop.write("outside", "The vendor allows ten calls.", untrusted=True)
    assert shop.promote(shop.quarantine()[0].path).status == "live"
    assert shop.activity(run.id)[0].label == "a task"
    assert run.id in [it.run for it in shop.exposure("deploys")]
    assert shop.undo(shop.write("mistake", "To be undone.").run).items[0].path == "knowledge/mistake.md"
    assert len(shop.history("mistake")) == 2
    assert shop.erase("mistake").revisions == 2
    assert shop.audit("deploys")
    assert shop.changes(0).items


def upkeep(store, shop):
    Path("tax.py").write_text("RATE = 19\n")
    shop.write("tax", "The rate is 19.", refs=["file:tax.py"])
    Path("tax.py").write_text("RATE = 21\n")
    assert [it.path for it in shop.check().items] == [it.path for it in shop.health().stale] == ["knowledge/tax.md"]
    shop.write("twin", "Deploys happen on Tuesdays.")
    assert shop.overlaps().pairs
    assert shop.tidy(dry_run=True).items
    assert shop.index().remaining == 0
    assert store.verify().items == ()


def people(store, shop):
    assert shop.add_member("dana", "reader") in shop.members()
    assert shop.invite("dana").code
    token = store.create_token("dana", spaces=["shop"])
    assert token.id in [it.id for it in store.tokens()]
    assert store.revoke_token(token.id).principal == shop.remove_member("dana").name == "dana"
    assert store.remove_principal("dana").name == "dana"
    assert [shop.set_secret("DEPLOY_TOKEN", uuid4().hex)] == shop.secrets()
    assert shop.delete_secret("DEPLOY_TOKEN").name == "DEPLOY_TOKEN"
    assert store.space("spare", create=True, kind="resource").delete_space().name == "spare"
    assert shop.info().name in [it.name for it in store.spaces()]
    assert store.whoami().name == "owner"


def refusals(shop):
    for kind, attempt in {
        wellkept.NotFound: lambda: shop.read("missing"),
        wellkept.Conflict: lambda: shop.write("oven", "Text.", if_revision=99),
        wellkept.TooLarge: lambda: shop.write("large", "word " * 20_000),
    }.items():
        try:
            attempt()
        except kind:
            continue
        raise AssertionError(f"{kind.__name__} was not raised")


if __name__ == "__main__":
    with wellkept.open() as store:
        shop = store.space("shop", create=True)
        notes(shop)
        review(shop)
        upkeep(store, shop)
        people(store, shop)
        refusals(shop)
