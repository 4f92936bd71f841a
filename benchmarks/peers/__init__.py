"""Wellkept beside mempalace, mcp-memory-service and mem0, each in its own environment, on Linux or macOS.

Run from the repository's root: python -m benchmarks.peers
It needs uv, micromamba (for spaCy's model), and a Python that can load SQLite extensions.

To move a peer to another version, edit pins/NAME.in, then:
uv pip compile --universal --python-version 3.11 --no-header --no-annotate pins/NAME.in -o pins/NAME.txt
"""
