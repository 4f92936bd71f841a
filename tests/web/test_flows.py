"""Notes, review and activity in real Chromium. `owner` owns the store, and `tomas` is a contributor."""

import csv
import json
import re

import pytest
from playwright.sync_api import expect

from tests.servers import eventually
from wellkept.cli.example import SPACE

BOTH = pytest.mark.parametrize("name", ["owner", "tomas"])


def titles(tab):
    return expect(tab.find(".entry .title"))


def proposal(tab, slug):
    return tab.find(".proposal", has_text=f"{slug}.md")


@BOTH
def test_browsing_by_section_folder_filter_and_search(browse, name):
    tab = browse(name)
    tab.sees("Use pnpm, never npm", "#results")
    tab.follow("runbooks 2", ".tree")
    titles(tab).to_have_text(["When the payment provider is down", "Rolling back a release"])
    tab.follow("kv 1", ".pills")
    expect(tab.find(".tree .chip")).to_have_attribute("title", re.compile("task upgrades"))
    tab.follow("All", ".pills")
    tab.field("kind").select_option("feedback")
    titles(tab).to_have_text(["Use pnpm"])
    tab.field("kind").select_option("")
    tab.field("scope").select_option("harbour")
    titles(tab).to_have_count(4)

    tab.find("h1").click()
    tab.press("/")
    tab.page.keyboard.type("friday")
    titles(tab).to_have_text(["Friday freeze"])
    tab.sees("from harbour", ".entry")
    assert "q=friday" in tab.page.url
    tab.press("ArrowDown")
    tab.press("Enter")
    tab.sees("read-only here")
    expect(tab.control("Edit")).to_have_count(0)
    tab.follow("Open it in harbour")
    expect(tab.control("Edit")).to_be_visible()

    tab.find(".switcher summary").click()
    tab.follow("mobile project")
    tab.sees("Nothing is remembered here yet")


@BOTH
def test_writing_with_a_preview_a_counter_and_a_refusal(browse, checkout, name):
    tab = browse(name)
    with tab.page.expect_navigation():
        tab.press("n")
    tab.fill(title="Gift cards", body="They last **two** years. é", path="payment-retries", refs="file:gift.py")
    tab.field("pinned").check()
    tab.sees("27 of 65,536 bytes", ".counter")
    tab.click("Preview")
    tab.sees("two", "#preview strong")
    tab.follow("Save" if name == "owner" else "Propose")
    tab.sees("another path", "[role=alert]")
    expect(tab.field("body")).to_have_value("They last **two** years. é")
    expect(tab.field("pinned")).to_be_checked()
    tab.fill(path="")
    tab.press("Control+Enter")
    tab.sees("Saved gift-cards" if name == "owner" else "waits for a reviewer", "#notice")
    if name == "tomas":
        checkout.confirm("gift-cards")
    note = checkout.read("gift-cards")
    assert (note.title, note.refs, note.pinned, note.author) == ("Gift cards", ("file:gift.py",), True, name)


@BOTH
def test_a_conflict_keeps_the_text_and_shows_the_other(browse, checkout, name):
    tab, verb = browse(name, "/note?path=package-manager"), "Save" if name == "owner" else "Propose"
    tab.sees(re.compile(r"Written by.*claude.*Confirmed by.*ines", re.S), ".facts")
    tab.follow("Edit")
    checkout.write("package-manager", "Use yarn.")
    tab.fill(body="Use bun.\nAlways.")
    tab.follow(verb)
    tab.sees("Use yarn.", "#problem ins")
    expect(tab.field("body")).to_have_value("Use bun.\nAlways.")
    tab.follow(verb)
    if name == "tomas":
        checkout.confirm("package-manager")
    assert checkout.read("package-manager").body == "Use bun.\nAlways."


def test_an_owner_writes_to_an_agents_own_memory(browse, site):
    tab = browse(path="/note/edit")
    tab.fill(body="Skip the slow suite.")
    tab.field("agent").select_option("nightly")
    tab.follow("Save")
    assert site.local.space(f"{SPACE}/@nightly").read("skip-the-slow-suite").author == "owner"
    tab.go("/settings/agents")
    tab.follow("Own notes", tab.find("li", has_text="nightly"))
    titles(tab).to_have_text(["Skip the slow suite"])


def test_an_owner_restores_archives_and_erases(browse, checkout):
    checkout.write("basket-tests", "Use any zone.")
    tab = browse(path="/note?path=basket-tests")
    tab.follow("History")
    tab.sees("TZ=UTC", "del")
    tab.follow("Restore revision 1")
    tab.sees("TZ=UTC", "article")
    tab.follow("Archive")
    tab.lacks("Basket tests")
    tab.go("/note?path=basket-tests")
    tab.sees("This note is archived")
    tab.follow("Restore")
    for word, said in (("yes", "Nothing was erased"), ("erase", "Erased for good")):
        tab.click("Erase…")
        tab.fill(sure=word)
        tab.follow("Erase")
        tab.sees(said, "body")
    assert tab.go("/note?path=basket-tests").status == 404


def test_a_contributors_archive_waits_and_they_cannot_erase(browse, checkout):
    tab = browse("tomas", "/note?path=basket-tests")
    expect(tab.control("Erase…")).to_have_count(0)
    tab.follow("Archive")
    expect(proposal(tab, "basket-tests")).to_contain_text("archive")
    checkout.confirm("basket-tests")
    tab.go("/note?path=basket-tests")
    tab.follow("Restore")
    expect(proposal(tab, "basket-tests")).to_contain_text("TZ=UTC")


def test_twenty_proposals_take_one_key_each(browse, site, checkout):
    checkout.reject([it.id for it in checkout.pending()])
    tab = browse(path="/review")
    expect(tab.find("#waiting")).to_be_hidden()
    with site.local.acting_as("tomas").space(SPACE).batch() as batch:
        for number in range(20):
            batch.write(f"batch/n{number}", f"Fact number {number}.")
    tab.sees("20", "#waiting")
    expect(tab.find(".proposal")).to_have_count(20)
    for key in "j" + "cccr" * 5:
        tab.press(key)
    tab.sees("Nothing waits for review")
    expect(tab.find("#waiting")).to_be_hidden()
    assert {it.path for it in checkout.list("batch")} == {f"knowledge/batch/n{n}.md" for n in range(20) if n % 4 < 3}


def test_deciding_in_bulk_and_by_run(browse, checkout):
    tab = browse(path="/review")
    expect(proposal(tab, "payment-retries")).to_be_focused()
    for key in "xjjx":
        tab.press(key)
    tab.sees("2 selected")
    tab.find("#bulk [name=reason]").fill("Not so.")
    tab.press("Enter")
    tab.sees("Rejected 2 proposals", "#notice")
    assert checkout.history("vouchers")[0].reason == "Not so."
    tab.click("Confirm run", tab.find(".group", has_text="codex"))
    tab.sees("Confirmed price-units", "#notice")
    for key in "ac":
        tab.press(key)
    tab.sees("Nothing waits for review")
    assert checkout.read("sandbox-keys").reviewer == "owner"
    tab.follow("Undo")
    tab.sees("sandbox-keys")


def test_a_refused_decision_brings_the_card_back_and_an_edit_settles_it(browse, checkout):
    tab = browse(path="/review")
    checkout.edit("payment-retries", "3 times", "4 times")
    expect(proposal(tab, "payment-retries")).to_be_focused()
    tab.press("c")
    tab.sees("has changed since you looked", "[role=alert]")
    expect(proposal(tab, "payment-retries")).to_contain_text("outdated")
    with tab.page.expect_navigation():
        tab.press("e")
    tab.sees("4 times")
    tab.fill(body="Retry 6 times.")
    checkout.edit("payment-retries", "4 times", "7 times")
    tab.follow("Confirm as edited")
    tab.sees("7 times")
    tab.follow("Confirm as edited")
    assert (checkout.read("payment-retries").body, len(checkout.pending())) == ("Retry 6 times.", 3)


def test_an_author_revises_and_withdraws(browse, site, checkout):
    site.local.acting_as("tomas").space(SPACE).write("lunch", "At noon.")
    tab = browse("tomas", "/review")
    expect(tab.control("Confirm")).to_have_count(0)
    tab.lacks("Quarantine")
    tab.follow("Revise")
    tab.fill(body="At one.")
    tab.follow("Propose")
    expect(proposal(tab, "lunch").locator("ins")).to_have_text("At one.")
    tab.click("Withdraw", proposal(tab, "lunch"))
    tab.press("w")
    eventually(lambda: len(checkout.pending()) == 3)
    tab.sees("3", "#waiting")


def test_the_quarantine_is_collapsed_and_lets_one_note_out(browse, checkout):
    tab = browse(path="/review")
    hostile, useful = (tab.find(".held", has_text=it) for it in ("4471", "4480"))
    expect(hostile).to_be_hidden()
    tab.find(".quarantine summary").click()
    expect(hostile).to_contain_text("reads like an instruction")
    tab.follow("Discard", hostile)
    tab.fill(to="basket-tests")
    tab.follow("Promote", useful)
    tab.sees("already exists", "[role=alert]")
    expect(tab.field("to")).to_have_value("basket-tests")
    tab.fill(to="eircodes")
    tab.follow("Promote", useful)
    assert "Eircodes" in checkout.read("eircodes").body
    assert not checkout.quarantine()


@pytest.mark.parametrize(("choice", "left"), [("Leave them", ["knowledge/package-manager.md"]), ("Undo them too", [])])
def test_undo_shows_its_effect_and_its_conflicts_first(browse, checkout, choice, left):
    checkout.write("package-manager", "Use yarn.")
    tab = browse(path="/activity")
    tab.follow("Undo run", tab.find("section", has_text="flaky basket tests"))
    tab.sees("owner has changed knowledge/package-manager.md since")
    assert checkout.read("basket-tests")
    tab.page.get_by_label(choice).check()
    tab.follow("Undo run")
    tab.sees("The run is partly undone" if left else "The run is undone", "#notice")
    assert [it.path for it in checkout.list() if re.search("basket|package", it.path)] == left


def test_the_preview_of_a_large_undo_names_some_notes_and_counts_the_rest(browse, checkout):
    for numbers, text in [(range(207), "First."), (range(103), "Second.")]:
        with checkout.batch() as batch:
            for number in numbers:
                batch.write(f"kv/{number}", text)
    tab = browse(path=f"/run/undo?run={checkout.activity()[1].run}")
    assert tab.find(".touches .mono").count() == 200
    tab.sees("and 4 more")
    tab.sees("and 3 more")
    tab.follow("Undo run")
    tab.sees("104 notes archived", "#notice")


def test_a_contributor_undoes_only_their_own_runs(browse, checkout):
    tab = browse("tomas", "/activity")
    expect(tab.control("Undo run", tab.find("section", has_text="onboarding"))).to_have_count(0)
    tab.follow("Undo run", tab.find("section", has_text="voucher rounding"))
    tab.sees("its proposal is withdrawn")
    tab.follow("Undo run")
    assert len(checkout.pending()) == 2
    assert tab.go("/audit").status == 403


def test_the_audit_log_is_filtered_and_exported(browse):
    tab = browse(path="/activity")
    tab.follow("Audit log")
    tab.fill(principal="ines", action="confirm")
    tab.follow("Filter")
    expect(tab.find("tbody tr")).to_have_count(2)
    rows = csv.DictReader(tab.download("Export CSV").read_text("utf-8-sig").splitlines())
    assert [(it["principal"], it["action"]) for it in rows] == [("ines", "confirm")] * 2


@BOTH
def test_my_memory(browse, name):
    tab = browse(name, "/me")
    tab.find("#new").fill("x" * 501)
    expect(tab.find(".counter.over")).to_be_visible()
    tab.follow("Remember")
    expect(tab.find("#new")).to_have_value("x" * 501)
    tab.find("#new").fill("I like tabs.")
    tab.follow("Remember")
    row = tab.find(".mine", has_text="I like")
    row.locator("summary").click()
    row.locator("textarea").fill("I like spaces.")
    tab.follow("Save")
    assert "I like spaces." in json.dumps(json.loads(tab.download("Export as JSON").read_text()))
    tab.follow("Turn memory off")
    tab.follow("Notes")
    tab.follow("Go to My memory")
    tab.follow("Turn memory on")
    row.locator("summary").click()
    tab.follow("Delete")
    tab.lacks("I like")


@BOTH
def test_the_brief_is_the_agents_own_and_refs_have_pages(browse, site, checkout, name):
    checkout.configure({"brief_budget": 1100})
    tab = browse(name, "/brief")
    tab.field("agent").select_option("codex")
    tab.sees("codex", ".lead")
    with site.local.acting_as(name).space(SPACE).run(agent="codex") as run:
        brief = run.brief()
    assert tab.find("#brief").text_content() == brief.text
    assert brief.omitted
    titles(tab).to_have_count(brief.omitted)

    tab.follow("Refs")
    tab.follow("src/payments/retry.py")
    titles(tab).to_have_text(["Payment retries"])
    tab.go("/refs?space=harbour/warehouse")
    tab.fill(ref="sales.orders")
    tab.follow("Open")
    titles(tab).to_have_text(["Units of money", "Cancelled orders"])
    tab.follow("Add a note")
    expect(tab.field("refs")).to_have_value("table:sales.orders")
