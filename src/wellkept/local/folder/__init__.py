"""Memory as plain files: a run's folder, or a space kept in its repository."""
