"""The clients that Wellkept knows, each under the name of its agent."""

CAPS = {"claude": 10_000, "codex": 9_900, "gemini": 60_000, "pi": 60_000}
"""The bytes of context that reach the model whole from one hook."""

_MCP_NAMES = {"claude-code": "claude", "codex-mcp-client": "codex", "gemini-cli-mcp-client": "gemini"}


def agent_for(client: str) -> str:
    """Return the agent for the name that a client gives itself over MCP, so that its tools and hooks act as one."""
    return _MCP_NAMES.get(client, client)


def run_key(agent: str, conversation: str) -> str:
    """Return the key of the run that stands for a client's conversation."""
    return f"{agent}:{conversation}"
