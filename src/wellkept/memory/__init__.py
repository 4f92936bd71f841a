"""The operations. Each takes a `Session` and typed arguments, and every edge calls them the same way."""
