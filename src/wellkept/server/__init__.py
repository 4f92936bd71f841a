"""The team server: REST, a feed of events and MCP over HTTP, on the same operations as every other edge."""
