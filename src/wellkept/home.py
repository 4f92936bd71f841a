"""The same folder as `settings.home`, for a hook, which has no time for that module's imports."""

import os
import sys


def home() -> str:
    if chosen := os.environ.get("WELLKEPT_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    if sys.platform == "win32":
        return os.path.join(os.environ["LOCALAPPDATA"], "wellkept")
    usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    data = os.environ.get("XDG_DATA_HOME", "").strip()
    return os.path.join(data if os.path.isabs(data) else os.path.expanduser(usual), "wellkept")
