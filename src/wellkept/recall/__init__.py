"""Finding notes again: the keyword index, search and the brief."""
