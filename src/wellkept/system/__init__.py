"""The lowest layer: settings, the home folder, atomic file writes and the install itself."""
