"""Code that runs inside a system's own environment, so it imports only that system and the standard library."""
