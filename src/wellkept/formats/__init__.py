"""Notes as files: Markdown with front matter, and the folders that import reads and export writes."""
