from collections.abc import Callable

import pytest

from tests.guards.corpora import DATA, notes, turns
from wellkept.guards.credentials import find_credentials
from wellkept.guards.instructions import find_instructions


@pytest.mark.parametrize("load", [notes, turns])
@pytest.mark.slow
def test_real_notes_and_chat_pass_every_guard(load: Callable[[], list[str]]) -> None:
    texts = load()
    if not texts:
        pytest.skip(f"the public data is not at {DATA}")
    assert [text for text in texts if find_credentials(text) or find_instructions(text)] == []
