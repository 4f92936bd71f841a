"""How soon a run's folder and memory follow each other, and what an idle sync costs: python -m benchmarks.folder"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import wellkept

NOTES, ROUNDS = 1000, 20
WELLKEPT = [sys.executable, "-m", "wellkept"]


def seconds_until(condition: Callable[[], object]) -> float:
    start = time.perf_counter()
    while not condition():
        if time.perf_counter() - start > 30:
            raise TimeoutError
        time.sleep(0.005)
    return time.perf_counter() - start


def follow(memory: wellkept.Memory, folder: Path, number: int) -> tuple[float, float]:
    time.sleep(0.037 * number % 0.3)  # So that the rounds meet the watcher at different points of its cycle.
    (folder / f"knowledge/n{number}.md").write_text("Edited on disk.")
    filed = seconds_until(lambda: memory.read(f"n{number}").revision == 2)
    memory.write(f"new{number}", "Written elsewhere.")
    return filed, seconds_until((folder / f"knowledge/new{number}.md").exists)


def main() -> None:
    with tempfile.TemporaryDirectory() as home, wellkept.open(home) as store:
        os.environ.pop("WELLKEPT_DATABASE_URL", None)
        os.environ.update(WELLKEPT_HOME=home, WELLKEPT_SPACE="bench", WELLKEPT_EMBEDDINGS="off")
        memory = store.space("bench", create=True)
        with memory.batch() as batch:
            for number in range(NOTES):
                batch.write(f"n{number}", f"Service {number} is restarted with its own script.")

        waiting = [
            sys.executable,
            "-c",
            "import os, sys; print(os.environ['WELLKEPT_FOLDER'], flush=True); sys.stdin.read()",
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*WELLKEPT, "run", "--", *waiting], text=True, **pipes) as run:
            folder = Path(run.stdout.readline().strip())
            rounds = [follow(memory, folder, number) for number in range(ROUNDS)]
        for name, times in zip(("disk to memory", "memory to disk"), zip(*rounds, strict=True), strict=True):
            print(f"{name}: median {statistics.median(times):.2f} s, worst of {ROUNDS} {max(times):.2f} s")

        subprocess.run([*WELLKEPT, "checkout", f"{home}/out"], check=True, capture_output=True)
        before = memory.audit(limit=1)[0].seq
        idle, plain = (
            statistics.median(
                seconds_until(lambda: subprocess.run([*WELLKEPT, *command], check=True, capture_output=True))  # noqa: B023
                for _ in range(5)
            )
            for command in (["sync", f"{home}/out"], ["show", "n1"])
        )
        events = memory.audit(limit=1)[0].seq - before
        print(f"idle sync: {idle:.2f} s, {idle / plain:.1f} times `show`, {events} events written")


if __name__ == "__main__":
    main()
