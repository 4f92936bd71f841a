"""The import page's options, and what its report shows."""

from pathlib import Path

from tests.guards.keys import made_up_key


def upload(visitor, files, **fields):
    return visitor.submit("/settings/data", "import_files", files=[("files", it) for it in files.items()], **fields)


def test_an_upload_is_masked_if_asked_and_names_what_it_skips(checkout, plain):
    key = made_up_key()
    files = {"notes/till.md": f"The key is {key}.".encode(), "notes/photo.png": b"\x89PNG"}
    assert "--mask" in upload(plain(), files).text
    page = upload(plain(), files, mask="on").text
    assert ("masked</span>" in page, "photo.png" in page, key in page) == (True, True, False)
    assert checkout.read("till").body == "The key is [credential]."


def test_an_upload_past_the_cap_says_so_first_and_makes_room_if_asked(checkout, plain):
    checkout.configure({"max_notes": 1, "when_full": "archive"})
    page = upload(plain(), {"till.md": b"It jams."}).text
    assert page.index("1 note did not fit") < page.index("Imported 0 notes")
    assert "Archived to make room" in upload(plain(), {"till.md": b"It jams."}, make_room="on").text


def test_a_personal_zip_is_shared_only_if_asked(site, checkout, plain):
    (mine := site.local.space("@me")).write("crusts", "I like dark crusts.")
    mine.export("mine.zip")
    files, before = {"mine.zip": Path("mine.zip").read_bytes()}, checkout.info().notes
    sent = upload(plain(), files)
    assert (sent.status_code, "holds personal notes" in sent.text, checkout.info().notes) == (400, True, before)
    assert "knowledge/crusts.md" in upload(plain(), files, share="on").text


def test_a_wiki_link_leads_to_its_note_and_its_history(checkout, plain):
    checkout.write("ops/plan", "Ship in May.", title="Release Plan")
    checkout.write("intro", "See [[Release Plan|the plan]].")
    assert "Release+Plan%7Cthe+plan%5D%5D" in plain().page("/note", path="intro").text.replace("%20", "+")
    for page in ("/note", "/note/history"):
        assert "Ship in May" in plain().page(page, path="[[Release Plan|the plan]]").text
