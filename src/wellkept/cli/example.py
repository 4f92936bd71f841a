"""A made-up team, for showing the product: its spaces, people, agents and a few days of their work."""

import tomllib
from pathlib import Path

from wellkept.api.store import Store

SPACE = "harbour/checkout"


def fill(store: Store) -> None:
    """Play example.toml into a store. Each step is one run: who does it, where, and the `Memory` methods called."""
    story = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    for name, kind in story["spaces"].items():
        store.space(name, create=True, kind=kind)
    for step in story["step"]:
        memory = (store.acting_as(step["by"]) if "by" in step else store).space(step["in"])
        with memory.run(**step.get("run", {})) as run:
            for arguments in step["do"]:
                method = getattr(run, arguments.pop("call"))
                method(**arguments)
