"""Tables and queries, in SQL that both databases run. Only `sqlite` and `postgres` know which one is in use."""
