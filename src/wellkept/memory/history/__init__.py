"""What happened to notes, and taking it back: revisions, runs, undo, erasure and exposure."""
