"""OAuth for MCP over HTTP: this server as both the authorization server and the protected resource."""
