"""Adapters for agent frameworks. The modules here are public, unless their name starts with an underscore."""

__all__: list[str] = []
