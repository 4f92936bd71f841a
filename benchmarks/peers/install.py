"""Give each package an environment and a home folder of its own, with its bytecode compiled and its model in place."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.peers.cache import digest, kept
from benchmarks.peers.rpc import Failure, Process

REPOSITORY = Path(__file__).parents[2]
PINS = Path(__file__).with_name("pins")
SPACY_MODEL = "spacy-model-en_core_web_sm=3.8.0"
INHERITED = (
    "PATH",
    "LANG",
    "TMPDIR",
    "SSL_CERT_",
    "REQUESTS_CA_",
    "HF_HUB_",
    "HF_ENDPOINT",
    "HTTP_PROXY",
    "HTTPS_PROXY",
)
QUIET = {
    "ANONYMIZED_TELEMETRY": "False",
    "DO_NOT_TRACK": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "MCP_MDNS_ENABLED": "false",
    "MEM0_TELEMETRY": "False",
    "ORT_DISABLE_TELEMETRY": "1",
}
SETTINGS = {
    "wellkept": {"WELLKEPT_HOME": "{store}", "WELLKEPT_SPACE": "bench"},
    "mempalace": {"HF_HUB_OFFLINE": "1", "MEMPALACE_PALACE_PATH": "{store}"},
    "mcp-memory-service": {
        "HF_HUB_OFFLINE": "1",
        "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
        "MCP_MEMORY_SQLITE_PATH": "{store}/memory.db",
        "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
        "MCP_MEMORY_USE_ONNX": "1",
    },
    "mem0": {"HF_HUB_OFFLINE": "1", "FASTEMBED_CACHE_PATH": "{home}/fastembed"},
}


@dataclass(frozen=True)
class Package:
    name: str
    key: str
    """Changes with the pins, or with the contents of Wellkept's wheel."""
    environment: Path
    home: Path

    @property
    def version(self) -> str:
        distribution = {"mem0": "mem0ai"}.get(self.name, self.name.replace("-", "_"))
        return next(self.environment.glob(f"lib/*/site-packages/{distribution}-*.dist-info")).stem.split("-")[1]

    def variables(self, store: Path) -> dict[str, str]:
        """Nothing of the user's settings, stores or keys reaches a system."""
        inherited = {name: value for name, value in os.environ.items() if name.upper().startswith(INHERITED)}
        own = {name: value.format(store=store, home=self.home) for name, value in SETTINGS[self.name].items()}
        return inherited | QUIET | own | {"HOME": str(self.home), "USER": "bench"}

    def start(self, store: Path, program: str, *arguments: str, **settings: str) -> Process:
        return Process([self.environment / "bin" / program, *arguments], self.variables(store) | settings, self.home)

    def worker(self, store: Path, **settings: str) -> Process:
        arguments = ("-m", "benchmarks.peers.workers", self.name.replace("-", "_"), str(store))
        return self.start(store, "python", *arguments, PYTHONPATH=str(REPOSITORY), **settings)


@dataclass(frozen=True)
class Installer:
    cache: Path
    uv: str
    python: str

    def install(self, name: str) -> Package:
        home = self.cache / "homes" / name
        home.mkdir(parents=True, exist_ok=True)
        return self._wellkept(home) if name == "wellkept" else self._peer(name, home)

    def _wellkept(self, home: Path) -> Package:
        with tempfile.TemporaryDirectory() as folder:
            _run(self.uv, "build", "--quiet", "--wheel", "--out-dir", folder, REPOSITORY)
            (wheel,) = Path(folder).glob("*.whl")
            with zipfile.ZipFile(wheel) as archive:
                # The metadata holds the README, and a new README is no reason to fill the stores again.
                code = [(name, archive.read(name)) for name in sorted(archive.namelist()) if ".dist-info/" not in name]
            made_from = digest(wheel.read_bytes(), self.python)
            environment = kept(self.cache / "environments/wellkept", made_from, lambda it: self._create(it, wheel))
        return Package("wellkept", digest(code), environment, home)

    def _peer(self, name: str, home: Path) -> Package:
        pins = PINS / f"{name}.txt"
        key = digest(pins.read_text())

        def make(environment: Path) -> None:
            self._create(environment, "--requirements", pins)
            if name == "mem0":
                self._add_spacy_model(environment)
            online = Package(name, key, environment, home).variables(home) | {"HF_HUB_OFFLINE": "0"}
            script = ("-m", "benchmarks.peers.workers.models", name, self.cache / "downloads")
            _run(environment / "bin/python", *script, env=online, cwd=REPOSITORY)

        return Package(name, key, kept(self.cache / "environments" / name, digest(key, self.python), make), home)

    def _create(self, environment: Path, *what: str | Path) -> None:
        _run(self.uv, "venv", "--quiet", "--no-project", "--python", self.python, environment)
        _run(self.uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", environment, *what)

    def _add_spacy_model(self, environment: Path) -> None:
        """PyPI does not have it, and conda-forge does."""
        with tempfile.TemporaryDirectory() as root:
            where = ("--root-prefix", root, "--prefix", f"{root}/model", "--override-channels", "-c", "conda-forge")
            _run("micromamba", "create", "--quiet", "--yes", "--no-deps", *where, SPACY_MODEL)
            (packages,) = environment.glob("lib/*/site-packages")
            for folder in Path(root, "model").glob("en_core_web_sm*"):
                shutil.copytree(folder, packages / folder.name)


def find_python() -> str | None:
    """A Python that mcp-memory-service can run on. Every system then gets the same one."""
    check = "import sqlite3, sys; sqlite3.Connection.enable_load_extension; assert sys.version_info >= (3, 11)"
    candidates = [sys.executable, *(shutil.which("python3", path=folder) for folder in os.get_exec_path())]
    for python in filter(None, candidates):
        if subprocess.run([python, "-c", check], capture_output=True, check=False).returncode == 0:
            return os.path.realpath(python)
    return None


def _run(*command: str | Path, **options) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        raise Failure(f"`{' '.join(map(str, command))}` failed:\n{done.stderr[-1500:]}")
