"""An operation's names on the wire are declared, and do not follow from its function's."""

import pytest

from wellkept.memory.core.operation import reads


@pytest.mark.stores("sqlite")
def test_a_function_and_its_parameter_can_be_renamed_without_a_change_on_the_wire(memory):
    @reads("greet", "who=person loudly")
    def renamed(session, person: str, *, loudly: bool = False) -> str:
        return f"{person} in {session.home.name}"

    call = renamed(person="ines")
    assert (call.operation.name, call.arguments) == ("greet", {"who": "ines", "loudly": False})
    assert memory._client.execute([call]) == ["ines in shop"]


def test_a_parameter_that_the_declaration_does_not_name_is_an_error():
    @reads("greet", "who")
    def greet(session, person: str) -> str:
        return person

    with pytest.raises(TypeError, match="disagree"):
        greet("ines")
