"""Uploading mem0's memories."""

import json

import pytest

from tests.web.test_import import upload


@pytest.mark.stores("sqlite")
def test_an_upload_puts_each_memory_in_its_user_and_names_them_as_text(checkout, plain):
    memories = [{"id": "1", "memory": "Likes rye.", "user_id": "<b>ines</b>"}]
    page = upload(plain(), {"all.json": json.dumps(memories).encode()}).text
    assert ("&lt;b&gt;ines&lt;/b&gt;" in page, "<b>ines" in page) == (True, False)
    assert [(it.id, it.notes) for it in checkout.users()] == [("<b>ines</b>", 1)]
