"""Finding an application's user, seeing what is known of them, and forgetting them."""

import json
import re

import pytest

from tests.web.test_hostile import TAG, Elements
from wellkept.cli.example import SPACE
from wellkept.web import users

pytestmark = pytest.mark.stores("sqlite")


def space_of(user):
    return user.remember("Prefers German.", metadata={"source": "ticket-17"}).space


def test_a_user_is_found_read_corrected_exported_and_forgotten(browse, checkout):
    dana = checkout.user("dana")
    space = space_of(dana)
    dana.log(
        "ticket 17", [{"role": "user", "content": "My parcel is late."}, {"role": "assistant", "content": "Sorry."}]
    )
    space_of(checkout.user("lee"))
    tab = browse("tomas")
    tab.follow("Users")
    tab.fill(q="AN")
    tab.lacks("lee")
    tab.follow("dana")
    tab.sees("source: ticket-17")
    tab.fill(prompt="Where is my parcel?")
    tab.follow("Show")
    tab.sees("user: My parcel is late.", "#context")
    assert "My parcel is late." in json.dumps(json.loads(tab.download("JSON").read_text()))
    tab.follow("ticket 17")
    assert tab.find(".typed").all_inner_texts() == ["My parcel is late.", "Sorry."]
    tab.follow("Overview")
    tab.follow("Prefers German.")
    tab.follow("Edit")
    tab.fill(body="Prefers Dutch.")
    tab.follow("Save")
    tab.sees("source: ticket-17")
    assert dana.read("prefers-german").metadata == {"source": "ticket-17"}
    tab.follow("Overview")
    second = browse("tomas", f"/user?space={space}")
    for each, told in [(tab, "with 1 note and 2 messages"), (second, "forgotten already")]:
        each.click("Forget…")
        each.fill(sure="forget")
        each.control("Forget", "dialog").dblclick()
        each.sees(told, ".toast")
    assert [it.id for it in checkout.users()] == ["lee"]


def test_an_old_page_does_not_forget_someone_who_has_come_back(plain, checkout):
    owner, path = plain(), f"/user?space={space_of(checkout.user('dana'))}"
    (form,) = [it for it in owner.forms(path) if it["do"] == "forget"]
    assert owner.send_form(path, form).status_code == 400
    checkout.forget_user("dana")
    space_of(checkout.user("dana"))
    assert owner.send_form(path, form | {"sure": "forget"}).status_code == 409
    assert len(checkout.users()) == 1


def test_an_exact_id_comes_first_and_once_and_readers_find_nobody(plain, checkout, monkeypatch):
    monkeypatch.setattr(users, "PAGE", 2)
    space, *_ = [space_of(checkout.user(id)) for id in ("ann", "anna", "joanne", "hanna", "bob")]
    first = (owner := plain()).page("/users", q="ann").text
    second = owner.page("/users", q="ann", cursor=re.search(r"cursor=(\d+)", first)[1]).text
    assert [re.findall("<bdi>(.*?)<", it) for it in (first, second)] == [["ann", "hanna", "joanne"], ["anna"]]
    checkout.add_member("rita", "reader")
    reader = plain("rita")
    assert "/users" not in reader.page("/").text
    refused = [reader.page("/users"), reader.page("/user", space=space)]
    assert [(it.status_code, "<bdi>" in it.text) for it in refused] == [(403, False), (404, False)]


def test_every_page_names_a_user_by_an_id_that_stays_text(plain, checkout):
    user = checkout.user(f"{TAG}\u202e\n")
    space_of(checkout.user("gone"))
    checkout.forget_user("gone")
    user.log(TAG, [{"speaker": TAG, "text": TAG, "metadata": {TAG: [TAG]}}])
    user.remember("From outside.", untrusted=True)
    note = user.write("tea", TAG, metadata={TAG: TAG})
    thread = user.list("chat")[0].path.split("/")[1]
    theirs = ["/user", "/user/thread", "/", "/note", "/note/history", "/note/edit", "/brief", "/settings/data"]
    both = ["/users", "/activity", "/run", "/run/undo", "/review", "/audit"]
    owner = plain()
    for path, space in [*((it, note.space) for it in theirs + both), *((it, SPACE) for it in both)]:
        query = {} if path == "/audit" else {"path": "tea", "run": note.run, "thread": thread, "prompt": TAG}
        answer = owner.page(path, space=space, **query)
        assert (answer.status_code, "\u202e" in answer.text) == (200, False), path
        assert not [it for it in Elements(answer.text).found if "x-evil" in it[0] or "onclick" in it[1]], path
        shown = re.sub("<[^>]*>", "", answer.text)
        assert ("x-evil" in shown, "/~" in shown) == (True, False), path
    assert f"a forgotten user of {SPACE}" in answer.text
    assert "also erases" in owner.page("/settings/data").text


def test_a_users_note_is_promoted_and_undone_from_the_applications_pages(plain, checkout):
    owner, dana = plain(), checkout.user("dana")
    held = dana.remember("Likes tea.", untrusted=True)
    (form,) = [it for it in owner.forms("/review") if it["do"] == "promote" and held.id in it["target"]]
    assert owner.send_form("/review", form).status_code == 303
    assert dana.read("likes-tea").space == held.space
    path = f"/run/undo?run={held.run}"
    assert owner.send_form(path, owner.forms(path)[0]).status_code == 303
    assert checkout.users()[0].notes == 0
