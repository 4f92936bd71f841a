"""Commands that add an extra to this copy of Wellkept."""

import re
import sys
from pathlib import Path


def missing_extra(feature: str, extra: str) -> str:
    """Return a message with the command that installs an extra's requirements into the running environment.

    The command never asks for Wellkept itself: no registry has it, so a package of that name would be a stranger's.
    """
    # These are slow to import, and most runs lack nothing.
    from importlib.metadata import distribution

    from packaging.requirements import Requirement

    installed = distribution("wellkept")
    # Only folders are quoted, since to PowerShell a line that starts with a quote is a string.
    python = re.sub(r"[^\\/]*[ '&()][^\\/]*", r'"\g<0>"', sys.executable)
    if Path(sys.prefix, "pipx_metadata.json").exists():
        command = f"pipx inject {Path(sys.prefix).name}"
    elif (installed.read_text("INSTALLER") or "").strip() == "uv":
        command = f"uv pip install --python {python}"
    else:
        command = f"{python} -m pip install"
    for line in installed.requires or ():
        marker = Requirement(line).marker
        if marker and marker.evaluate({"extra": extra}) and not marker.evaluate({"extra": ""}):
            command += f' "{line.partition(";")[0]}"'  # Windows' shells, too, read double quotes.
    return f"{feature} needs the {extra} extra. Install it with: {command}"
