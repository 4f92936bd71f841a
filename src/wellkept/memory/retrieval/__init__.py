"""Getting notes: by address, by search, and unasked."""
