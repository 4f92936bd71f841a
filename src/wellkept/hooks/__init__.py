"""`wellkept hook`: what a coding agent's client runs at the start, at each prompt and around each tool.

A hook must cost little more than starting Python. It hands its input, unparsed, to a warm process if there is one, so
`main`, `channel` and `tally` do without even `json`. Where it must answer by itself, the core is imported only by way
of `responder`, and what runs before that does without `typing`, `dataclasses` and `pathlib`.
"""
