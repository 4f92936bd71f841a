"""A run's folder: creating it, reopening it, and fetching the notes that it only lists."""

from pathlib import Path

from wellkept.local.folder import manifest
from wellkept.local.folder.folder import Folder
from wellkept.local.folder.layout import Layout
from wellkept.local.folder.manifest import Manifest
from wellkept.memory.access.spaces import check_space
from wellkept.memory.core.client import BaseClient
from wellkept.memory.retrieval.read import list_notes, read
from wellkept.model import names
from wellkept.model.errors import Conflict, NotFound
from wellkept.model.results import Entry

MANIFEST = ".wellkept-checkout.json"


def check_empty(root: Path) -> None:
    """Raise `Conflict` unless `root` is an empty folder or does not exist."""
    if (root / MANIFEST).exists():
        raise Conflict(f"{root} is checked out already. Bring it up to date with: wellkept sync {root}")
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise Conflict(f"{root} is not an empty folder. Choose a new one, or bring its notes in with `import`.")


def create(client: BaseClient, root: Path) -> Folder:
    """Write the view of the client's run to `root`, and return the folder."""
    home = client.call(check_space)
    folder = Folder(_by_name(client, home), root, root / MANIFEST, Layout())
    folder.state = Manifest(home=home, run=client.caller.run)
    with folder.locked():
        folder.refresher().run()
    return folder


def reopen(client: BaseClient, root: Path) -> Folder:
    """Return the folder checked out at `root`, acting as its own run, which may have ended or crashed long ago."""
    if not (state := manifest.load(root / MANIFEST)):
        problem = "is not a checked-out folder, or has been emptied" if root.is_dir() else "is missing"
        raise NotFound(f"{root} {problem}, so nothing was filed or deleted. Make one with: wellkept checkout DIR")
    client = client.with_caller(run=state.run, space=None, project=None, end_user=None)
    return Folder(_by_name(client, state.home), root, root / MANIFEST, Layout())


def fetch(folder: Folder, address: str) -> dict[str, Entry]:
    """Add a note, or all under a prefix, to the files that the folder keeps in step. Return them by file name."""
    entries = folder.client.call(list_notes, address) or [folder.client.call(read, address)]
    with folder.locked():
        refresh = folder.refresher()
        wanted = {refresh.name_of(entry): entry for entry in entries}
        refresh.write({name: entry for name, entry in wanted.items() if name not in folder.state.files})
        fetched = {name: entry for name, entry in wanted.items() if name in folder.state.files}
    if not fetched:
        raise Conflict(f"{address} is held, holds a credential, or has a file in its way. Try `wellkept show`.")
    return fetched


def _by_name(client: BaseClient, home: str) -> BaseClient:
    """Return a client that names a user by their space, so that nothing can make them anew or fall back on another."""
    return client.with_caller(space=home, end_user=None) if names.is_user(home) else client
