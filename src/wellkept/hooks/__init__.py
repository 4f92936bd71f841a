"""`wellkept hook`: what a coding agent's client runs at the start, at each prompt and after each tool.

A hook with nothing to say must cost little more than starting Python. So only `respond` imports the core, and the
other modules do without `typing`, `dataclasses` and `pathlib`, each of which takes longer to import than they run.
"""
