"""Finding notes again: search, similarity and the brief."""
