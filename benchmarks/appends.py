"""How a store grows with appends to one note: python -m benchmarks.appends"""

import tempfile
from pathlib import Path

import wellkept

STEP = 2500


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for done in range(STEP, 10_001, STEP):
            with wellkept.open(scratch) as store:
                memory = store.space("log", create=True)
                with memory.batch() as batch:
                    for number in range(done - STEP, done):
                        batch.append("kv/log.md", f"step {number} is done\n")
                length = memory.read("kv/log.md").size
            size = Path(scratch, "wellkept.db").stat().st_size
            print(f"{done:,} appends: the note has {length:,} bytes, the store {size:,}, or {size // done} for each")


if __name__ == "__main__":
    main()
