"""What the tests need besides Python. `python -m tests.components` names what this machine lacks, and fails if any."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

CLIENTS = Path(__file__).parent.parent / ".clients/node_modules"
TYPESCRIPT = Path(__file__).parent.parent / "clients/typescript"
# The shell is the same engine without a window's tabs and toolbars, which cost more than the pages do.
CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
# Debian keeps PostgreSQL's programs off the PATH.
_PLACES = [*os.get_exec_path(), *sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)]
PG_CTL = shutil.which("pg_ctl", path=os.environ.get("WELLKEPT_TEST_POSTGRES_BIN") or os.pathsep.join(_PLACES))
PGBOUNCER = shutil.which("pgbouncer", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))

NEEDS_PGBOUNCER = "PgBouncer: put pgbouncer on PATH"
NEEDS_CHROMIUM = "Chromium: put chromium or chromium-headless-shell on PATH"
NEEDS_POSTGRES = "PostgreSQL: put pg_ctl on PATH, or name its folder in WELLKEPT_TEST_POSTGRES_BIN"


@dataclass(frozen=True)
class Cluster:
    folder: str
    port: int
    user: str | None

    @property
    def url(self):
        return f"postgresql://wellkept@127.0.0.1:{self.port}/postgres"

    def start(self):
        self.control(
            "start", f"-p {self.port} -k '' -c listen_addresses=127.0.0.1 -c fsync=off -c full_page_writes=off"
        )

    def crash(self, check=True):
        self.control("stop", "", check=check)

    def control(self, order, options, check=True):
        command = [PG_CTL, order, "-D", "data", "-s", "-w", "-l", "log", "-m", "immediate", "-o", options]
        subprocess.run(command, cwd=self.folder, user=self.user, check=check, timeout=120)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def scratch_postgres():
    """Runs a new PostgreSQL on loopback, and removes it afterwards."""
    user = "nobody" if os.getuid() == 0 else None  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:  # Only its owner can enter pytest's own.
        shutil.chown(folder, user or os.getuid())
        cluster = Cluster(folder, free_port(), user)
        cluster.control("initdb", "-U wellkept -A trust -E UTF8 --locale=C.UTF-8 --no-sync")
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.crash(check=False)  # A test may have stopped it.


@contextmanager
def scratch_pooler(cluster, size):
    """Runs PgBouncer in transaction mode, with so many connections to a cluster. Gives its address."""
    port, log = free_port(), Path(cluster.folder, "pooler.log")
    Path(cluster.folder, "pooler.ini").write_text(
        f"[databases]\npostgres = host=127.0.0.1 port={cluster.port} user=wellkept\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        f"pool_mode = transaction\ndefault_pool_size = {size}\nserver_round_robin = 1\n"
    )
    with (
        log.open("w") as errors,
        subprocess.Popen([PGBOUNCER, "pooler.ini"], cwd=cluster.folder, user=cluster.user, stderr=errors) as pooler,
    ):
        try:
            while "process up" not in log.read_text():
                assert pooler.poll() is None, log.read_text()
                time.sleep(0.02)
            yield f"postgresql://wellkept@127.0.0.1:{port}/postgres"
        finally:
            pooler.kill()


if __name__ == "__main__":
    found = {
        NEEDS_POSTGRES: PG_CTL,
        NEEDS_PGBOUNCER: PGBOUNCER,
        NEEDS_CHROMIUM: CHROMIUM,
        "npm: install Node.js": shutil.which("npm"),
    }
    if lacking := [need for need, program in found.items() if not program]:
        advice = "Or run `.venv/bin/pytest --all`, which skips the tests that need these."
        sys.exit("\n".join([*(f"--all needs {need}." for need in lacking), advice]))
