"""What `doctor` says of a repository whose memory is under another name than its remote gives."""

from pathlib import Path

from wellkept.api import remotes
from wellkept.api.store import Store
from wellkept.api.wrapper import client_of
from wellkept.local import project
from wellkept.local.clones import Clone
from wellkept.model.administration import SpaceInfo
from wellkept.text.counts import counted

_MOST_ALIKE = 100


def step_left(store: Store, folder: Path) -> str | None:
    """Return where the memory of the repository around a folder has stayed, and the commands that bring it, or None."""
    backend, found = client_of(store).backend, project.for_folder(folder)
    if not found.git_directory:
        return None
    clone = Clone(found.git_directory, found.space, backend.location)
    here = remotes.look_up(backend, clone.space)
    if left := remotes.left_behind(backend, clone, here):
        said = f"this repository had the space {left.name}, which holds {counted(left.notes, 'note')}"
    elif not here and (left := _only_namesake(store, clone.space)):
        said = f"this repository has no memory yet. It may be the one that had {left.name}"
    else:
        return None
    share = f"wellkept init --space {left.name}"
    if here:
        copy = f"wellkept export ../notes.zip && wellkept import ../notes.zip --space {left.name} && "
        return (
            f"{said}, and now has {here.name}. To keep the two apart, run `wellkept init`. "
            f"To go on in the first, with the notes of both: {copy * bool(here.notes)}{share}"
        )
    doubt = remotes.doubt(backend, clone, left.name)
    return (
        f"{said}{doubt and f', but {doubt}'}. To use it under that name, as a fork would, run `{share}`. "
        f"To rename it, {'run' if left.role == 'owner' else 'have an owner run'}: "
        f"wellkept space move {left.name} {clone.space}"
    )


def _only_namesake(store: Store, space: str) -> SpaceInfo | None:
    """Return the one project with notes whose name ends as this does, for a clone that was made after a renaming."""
    last = f"/{space.rpartition('/')[2]}"
    found = store.spaces(search=last, kind="project", limit=_MOST_ALIKE)
    found = [it for it in found if it.name.endswith(last) and it.notes]
    return found[0] if len(found) == 1 else None
