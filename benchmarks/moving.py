"""What taking a space along costs: python -m benchmarks.moving [--notes N]

A space in which each note has two revisions is pushed to a server on loopback, against importing its export there,
which has one. Then it is pushed again, and moved. Search is by keyword.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import wellkept
from benchmarks.importing import made_up
from tests import servers
from tests.support import WELLKEPT


def seconds(*arguments: object, **environment: str) -> float:
    started = time.perf_counter()
    command = [WELLKEPT, *map(str, arguments)]
    subprocess.run(command, env=os.environ | environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=3000)
    notes = made_up(parser.parse_args().notes)
    with tempfile.TemporaryDirectory() as scratch:
        laptop, served, export = (str(Path(scratch, it)) for it in ("laptop", "server", "notes.json"))
        os.environ.update(WELLKEPT_EMBEDDINGS="off", WELLKEPT_HOME=laptop)
        with wellkept.open(laptop) as store, wellkept.open(served) as theirs:
            memory = store.space("shop", create=True)
            for path, (title, body) in notes.items():
                memory.write(path, body, title=title)
                memory.append(path, "And one more line.\n")
            memory.export(export)
            token = theirs.create_token(theirs.whoami().name).token
            theirs.space("imported", create=True)
        with servers.as_process(Path(scratch, "log"), WELLKEPT_HOME=served) as server:
            remote = {"WELLKEPT_SERVER": server.url, "WELLKEPT_TOKEN": token}
            taken = {
                "import": seconds("import", export, "--space", "imported", **remote),
                "push": seconds("space", "push", "shop", **remote),
                "push again": seconds("space", "push", "shop", **remote),
                "move": seconds("space", "move", "shop", "acme/shop", "--yes", **remote),
            }
    for name, it in taken.items():
        print(f"{name:<11} {it:6.2f} s  {it / taken['import']:5.2f} times the import")


if __name__ == "__main__":
    main()
