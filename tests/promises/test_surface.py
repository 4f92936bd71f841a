import pytest

from tests.promises.surface import SURFACES, recorded


@pytest.mark.parametrize("file", SURFACES, ids=lambda file: file.stem)
def test_nothing_that_was_released_is_gone_and_nothing_new_is_unrecorded(file):
    promised, offered = recorded(file), set(SURFACES[file]())
    assert sorted(promised - offered) == [], "a program written against an earlier release would break"
    assert sorted(offered - promised) == [], "if it should be promised, run: python -m tests.promises.surface"
