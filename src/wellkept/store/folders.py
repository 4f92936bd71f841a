"""How many live notes each folder holds, kept up as notes come and go."""

from wellkept.store.db.database import Transaction


def adjust(db: Transaction, space_id: int, key: str, by: int) -> None:
    """Add `by` to the count of each folder above a note. An empty one is deleted: its name is a note's text too."""
    parts = key.split("/")[:-1]
    places = [(space_id, "/".join(parts[:depth]), name) for depth, name in enumerate(parts)]
    sql = """INSERT INTO folders VALUES (?, ?, ?, ?)
    ON CONFLICT (space_id, parent, name) DO UPDATE SET notes = folders.notes + excluded.notes"""
    db.for_each(sql, [(*place, by) for place in places])
    if by < 0:
        db.for_each("DELETE FROM folders WHERE space_id = ? AND parent = ? AND name = ? AND notes = 0", places)


def notes_by_space(db: Transaction, spaces: list[int]) -> dict[int, int]:
    """Return, by row id, how many live notes each of these spaces has, if it has any."""
    sql = "SELECT space_id, sum(notes) FROM folders WHERE space_id IN :spaces AND parent = '' GROUP BY space_id"
    return {space: int(notes) for space, notes in db.all(sql, spaces=spaces)}


def inside(db: Transaction, spaces: list[int], parent: str, limit: int) -> dict[str, int]:
    """Return the first folders in `parent`, in order of name, with their counts of notes. "" holds the sections."""
    found: dict[str, int] = {}
    sql = "SELECT name, notes FROM folders WHERE space_id = :space AND parent = :parent ORDER BY name LIMIT :limit"
    for space in spaces:
        for name, notes in db.all(sql, space=space, parent=parent, limit=limit):
            found[name] = found.get(name, 0) + notes
    return dict(sorted(found.items())[:limit])
