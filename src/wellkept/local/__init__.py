"""Work that needs this machine's files: folders, capture, import and export, backups and cited code."""
