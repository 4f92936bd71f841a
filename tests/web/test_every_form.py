"""Every form on every page, present or future, names what it showed and does its work once."""

import secrets

import pytest

from tests.web.test_every_page import NOT_PAGES, tour
from wellkept.web.visit import Visit

UNTIED = {"switch", "create"}
"""Actions whose operation has a precondition that they need not meet: a switch says outright what it sets."""
LAST = {"reject", "withdraw", "discard", "switch", "revoke", "remove_everywhere", "forget"}
"""Actions that go through, and would leave other forms nothing to act on."""
NOT_CHANGES = {"sign_out", "set_password", "set_theme", "export", "import_files"}


@pytest.fixture
def forms(site, checkout, plain, monkeypatch):
    """The address and fields of one form for each action of each page, filled in, with its sender."""
    monkeypatch.setenv("WELLKEPT_WEBHOOK_NETWORKS", "127.0.0.1")
    typed = {"name": "dana", "body": "Typed.", "value": secrets.token_hex(8), "url": "http://127.0.0.1/other"}
    found, senders = {}, {name: plain(name) for name in ("owner", "tomas")}
    for name, path, _ in tour(site):
        for form in senders[name].forms(path) if name and path not in NOT_PAGES else ():
            word = {"erase": "erase", "forget": "forget", "delete": checkout.info().name}.get(
                form["do"], form.get("name")
            )
            filled = {key: value or (typed | {"sure": word}).get(key, "") for key, value in form.items()}
            is_new_note = form["do"] == "save" and "path" in form
            found.setdefault((path.partition("?")[0], form["do"], is_new_note), (senders[name], path, filled))
    return [it for (_, action, _), it in found.items() if action not in NOT_CHANGES]


def test_a_form_whose_state_has_moved_does_nothing(site, forms, monkeypatch):
    operations, change_in = [], Visit.change_in

    def watched(visit, space, operation, *arguments, **named):
        operations.append(operation)
        return change_in(visit, space, operation, *arguments, **named)

    monkeypatch.setattr(Visit, "change_in", watched)
    tied = set()
    for sender, path, form in sorted(forms, key=lambda it: it[2]["do"] in LAST):
        operations.clear()
        before = site.local.space("/").audit(limit=1)
        if form.get("seen") == "0":  # A new note has seen that its path is free.
            continue
        stale = {"seen": "999" if form["seen"].isdigit() else "0123456789ab"} if "seen" in form else {}
        answer = sender.send_form(path, form | stale)
        assert len(operations) == 1, (path, form["do"])  # Every change goes this one way.
        (operation,) = operations
        if form["do"] not in UNTIED and any(it.startswith("if_") for it in operation.signature.type.__struct_fields__):
            assert (answer.status_code, site.local.space("/").audit(limit=1)) == (409, before), (path, form["do"])
            tied.add(operation.name)
        else:  # An exact revision is all that these need.
            assert "seen" not in form or form["do"] in ("reject", "withdraw", "discard"), (path, form["do"])
    assert tied >= {
        "write_draft",
        "delete",
        "restore",
        "erase",
        "confirm",
        "amend",
        "undo",
        "configure",
        "delete_secret",
    }


def test_a_form_that_is_sent_again_does_nothing_and_is_no_error(site, forms):
    done, last = set(), {"erase": 1, "delete": 1, "remove_everywhere": 1, "move": 2}
    for sender, path, form in sorted(forms, key=lambda it: last.get(it[2]["do"], 0)):
        if sender.send_form(path, form).status_code < 400:  # An earlier form may have overtaken it.
            after = site.local.space("/").audit(limit=1)
            assert sender.send_form(path, form).status_code == 303, (path, form["do"])
            assert site.local.space("/").audit(limit=1) == after, (path, form["do"])
            done.add(form["do"])
    assert done >= {"save", "archive", "restore", "amend", "invite", "create", "add", "revoke", "forget", "delete"}
