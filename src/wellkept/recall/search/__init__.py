"""Finding and ranking the notes that answer a question or match a prompt."""
