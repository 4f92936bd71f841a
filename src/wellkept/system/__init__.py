"""What the operating system holds: settings, the home folder, files and git."""
