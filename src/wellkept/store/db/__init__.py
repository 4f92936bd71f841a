"""Connections, transactions and migrations. Only `sqlite` and `postgres` know which database is in use."""
