"""The memory that a conversation's hooks and its MCP calls share."""

from wellkept.api import Memory, Store


def join(store: Store, agent: str, key: str, *, enclosing: str | None, space: str | None) -> Memory:
    """As `agent`, in the run that encloses the conversation, or else in the one that its `key` names."""
    memory = store._with(agent=agent, run=enclosing or key).space(space)
    # A run remembers the space of its first write, which must not draw the conversation away from its folder's.
    return memory if enclosing or space else memory._with(space=memory._caller.project)
