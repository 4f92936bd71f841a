"""Comparing notes with each other: repeats, contradictions and mentions."""
