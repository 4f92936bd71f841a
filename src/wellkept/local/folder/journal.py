"""A log of what a sync is about to do to files, so that after a crash its work is not taken for someone's edits."""

from contextlib import suppress
from pathlib import Path

import msgspec

from wellkept.local.folder import disk
from wellkept.local.folder.manifest import Manifest, Tracked, fingerprint
from wellkept.model.errors import WellkeptError
from wellkept.system.files import remove_temporaries


def add(journal: Path, name: str, tracked: Tracked | None) -> None:
    """Record that the file `name` is about to be written as `tracked` or, for None, removed."""
    with journal.open("ab") as opened:
        opened.write(b"\n" + msgspec.json.encode((name, tracked)))


def replay(journal: Path, root: Path, state: Manifest) -> None:
    """After a crash, put the steps that did happen in the manifest, delete temporary files, and force a refresh."""
    if not journal.exists():
        return
    folders = {root}
    for line in journal.read_bytes().splitlines():
        with suppress(msgspec.DecodeError, WellkeptError, OSError):
            name, tracked = msgspec.json.decode(line, type=tuple[str, Tracked | None])
            folders.add((file := disk.inside(root, name)).parent)
            if tracked is None and not file.exists():
                state.files.pop(name, None)
            elif tracked and fingerprint(disk.read(root, name)) == tracked.digest:
                state.files[name] = tracked
    for folder in folders:
        remove_temporaries(folder)
    state.cursor = None
