"""Keeping memory true and tidy: staleness, duplicates, capture and verification."""
