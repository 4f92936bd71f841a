"""The embedding model: fetching it, running it, and keeping the store's vectors up with the notes."""
