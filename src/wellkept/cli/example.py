"""A made-up team, for showing the product: its spaces, people, agents and a few days of their work."""

import tomllib
from pathlib import Path
from typing import Any

from wellkept.api.store import Store

SPACE = "harbour/checkout"


def fill(store: Store) -> None:
    """Each step of the file is one run: who does it, where, and the `Memory` methods that they call."""
    story = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    for name, kind in story["spaces"].items():
        store.space(name, create=True, kind=kind)
    for step in story["step"]:
        memory = (store.acting_as(step["by"]) if "by" in step else store).space(step["in"])
        with memory.run(**step.get("run", {})) as run:
            for call in step["do"]:
                arguments: dict[str, Any] = dict(call)
                getattr(run, arguments.pop("call"))(**arguments)
