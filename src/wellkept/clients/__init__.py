"""The coding agents that Wellkept connects to: editing their settings, and checking that the connection works."""
