"""What the adapters share: acting as an agent, and keeping to one space."""

from functools import cached_property
from uuid import uuid4

from wellkept.api.memory import Memory
from wellkept.api.wrapper import client_of
from wellkept.integrations.aio import AsyncMemory
from wellkept.mcp import wording
from wellkept.memory.access.spaces import check_space
from wellkept.memory.access.tokens import whoami
from wellkept.model import names
from wellkept.model.errors import Invalid, WellkeptError
from wellkept.model.results import Proposal


class Agent:
    """A `Memory` used as an agent. Making one touches no store, so an adapter can be built inside an event loop."""

    def __init__(self, memory: Memory | AsyncMemory, name: str, *, one_run: bool) -> None:
        """With `one_run`, writes that would each be a run of their own share one."""
        given = memory.sync if isinstance(memory, AsyncMemory) else memory
        if not isinstance(given, Memory):
            raise Invalid(f"an adapter takes a Memory, and this is {type(memory).__name__}. Give it store.space(NAME).")
        self._given, self._client, self._name = given, client_of(given), names.principal_name(name)
        self._run = self._client.caller.run or (f"conversation:{uuid4()}" if one_run else None)

    @cached_property
    def memory(self) -> Memory:
        # Naming an agent for one that acts alone would make this process's user its launcher, and open their notes.
        caller = self._client.caller
        alone = caller.acting_as and self._client.call(whoami).kind == "agent"
        return Memory(self._client.with_caller(run=self._run, agent=caller.agent if alone else self._name))

    @cached_property
    def space(self) -> str:
        return client_of(self.memory).call(check_space)

    def refusal(self, error: WellkeptError) -> str:
        """Return an error as the text that the agent's model is shown."""
        return wording.refusal(error, self._given)

    def proposals(self) -> list[Proposal]:
        """Return the agent's own waiting proposals in its space. An agent never reviews, so it sees no others."""
        return [it for it in self.memory.pending() if it.space == self.space]
