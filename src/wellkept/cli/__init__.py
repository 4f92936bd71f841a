"""The command line. A command parses, calls one operation and renders."""
