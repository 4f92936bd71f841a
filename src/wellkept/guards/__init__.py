"""Screens for text on its way into a store: credentials, instruction-shaped wording and a space's own rules."""
