"""Every operation, by the name that a server knows it by."""

import pkgutil
from importlib import import_module
from typing import Any

from wellkept import memory
from wellkept.memory.core.operation import Operation

OPERATIONS: dict[str, Operation[..., Any]] = {
    found.name: found
    for module in pkgutil.walk_packages(memory.__path__, f"{memory.__name__}.")
    if module.name != __name__
    for found in vars(import_module(module.name)).values()
    if isinstance(found, Operation)
}
