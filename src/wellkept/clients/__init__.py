"""The coding agents that Wellkept connects to: their settings files, their trust, and proof that it all answers."""
