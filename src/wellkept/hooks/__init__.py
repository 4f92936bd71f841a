"""`wellkept hook`: what a coding agent's client runs at the start, at each prompt and after each tool.

A hook with nothing to say must cost little more than starting Python. So the core is imported only by way of
`responder`, and what runs before that does without `typing`, `dataclasses` and `pathlib`.
"""
