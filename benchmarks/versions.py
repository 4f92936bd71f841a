"""Installing the working tree beside a release, so that one run can measure both."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

RELEASE = "53d2876"
REPOSITORY = Path(__file__).parent.parent


@dataclass(frozen=True)
class Version:
    """One version in an environment of its own, with its bytecode compiled, over this environment's dependencies."""

    folder: Path

    def program(self, name: str) -> Path:
        return Path(sysconfig.get_path("scripts", vars={"base": self.folder}), name)

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Return what a benchmark's function returns in a process of this version. JSON carries both ways."""
        module = sys.modules[function.__module__].__spec__.name
        command = [self.program("python"), "-m", __name__, module, function.__name__, json.dumps(arguments)]
        variables = {name: it for name, it in os.environ.items() if not name.startswith("PYTHON")}
        with tempfile.TemporaryDirectory() as home:
            output = subprocess.check_output(command, cwd=REPOSITORY, env=variables | {"WELLKEPT_HOME": home})
        return json.loads(output.splitlines()[-1])


@contextmanager
def before_and_now(commit: str = RELEASE) -> Iterator[tuple[Version, Version]]:
    """Yield a commit and the working tree, each installed in a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        (source := Path(scratch, "source")).mkdir()
        archive = subprocess.check_output(["git", "archive", commit], cwd=REPOSITORY)
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        yield _install(source, Path(scratch, "before")), _install(REPOSITORY, Path(scratch, "now"))


def compare(measure: str, before: float, now: float, unit: str) -> None:
    """Print one line with a figure for both versions, and their ratio."""
    print(f"{measure:<64}{before:>10.4g}{now:>10.4g} {unit:<9}{now / before:8.3g}× the release's", flush=True)


def _install(source: Path, folder: Path) -> Version:
    venv.create(folder, symlinks=os.name != "nt")
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", "--python", folder]
    subprocess.run([*pip, "install", "--compile", "--no-deps", source], check=True)
    shared = "\n".join(it for it in sys.path if it.endswith("site-packages"))
    Path(sysconfig.get_path("purelib", vars={"base": folder}), "shared.pth").write_text(shared)
    return Version(folder)


if __name__ == "__main__":
    print(json.dumps(getattr(import_module(sys.argv[1]), sys.argv[2])(*json.loads(sys.argv[3]))))
