from dataclasses import FrozenInstanceError, asdict, dataclass

import pytest

import wellkept


def test_a_result_is_a_frozen_dataclass_whose_fields_are_named():
    removed = wellkept.Removed(name="dana", notes_erased=2)

    assert asdict(removed) == {"name": "dana", "notes_erased": 2, "notice": None}
    with pytest.raises(FrozenInstanceError):
        removed.name = "lee"
    with pytest.raises(TypeError):
        wellkept.Removed("dana", 2)


def test_an_application_can_extend_a_result_with_a_dataclass_of_its_own():
    @dataclass(frozen=True)
    class Tagged(wellkept.Removed):
        tag: str

    assert Tagged("left", name="dana", notes_erased=2).tag == "left"
