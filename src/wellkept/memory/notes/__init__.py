"""Changing notes: the gate, and the operations that hand changes to it."""
