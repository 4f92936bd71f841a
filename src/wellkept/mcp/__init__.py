"""The MCP server: six tools, and the protocol around them."""
