"""The nouns and their rules, with no input or output."""
