"""Tables and queries, in SQL that both databases run."""
