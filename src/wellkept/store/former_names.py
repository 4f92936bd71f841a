"""The names that spaces had before they moved, and where each leads now."""

from wellkept.model import names
from wellkept.model.nouns import Space
from wellkept.store.db.database import Transaction, starts_with

_LEADING = "SELECT f.name, s.name FROM former_names f JOIN spaces s ON s.id = f.space_id"


def follow(db: Transaction, name: str) -> str:
    """Return the name that one leads to now, which is itself unless it is, or is within, a former name.

    The nearest name in its lineage that a space has, or had, decides. Past conversations follow their project.
    """
    if not (shared := names.shared_part(name)):
        return name
    sql = f"{_LEADING} WHERE f.name IN :above UNION ALL SELECT name, name FROM spaces WHERE name IN :above"
    leads: dict[str, str] = dict(db.all(sql, above=names.lineage(shared)))
    nearest = max(leads, key=lambda it: len(it.strip("/")))
    # What follows the nearest gets shorter at each step, since a space has the name that this one leads to.
    return name if leads[nearest] == nearest else follow(db, names.moved(name, nearest, leads[nearest]))


def of(db: Transaction, space: Space) -> list[str]:
    """Return every other name that leads to a space: its own former ones, and those that it has by a space above."""
    rows = db.all(f"{_LEADING} WHERE s.name IN :above", above=names.lineage(space.name))
    found = dict.fromkeys(names.moved(space.name, now, former) for former, now in rows)
    return [it for it in found if follow(db, it) == space.name]


def below(db: Transaction, name: str) -> dict[str, str]:
    """Return the former names below a name, each with where it leads."""
    return dict(db.all(f"{_LEADING} WHERE {starts_with('f.name', 'name')}", name=name))


def keep(db: Transaction, space: Space, former: list[str]) -> None:
    """Have names lead to a space that has just moved, and forget those that a space has taken back."""
    for name in former:
        db.execute("INSERT INTO former_names VALUES (:name, :id) ON CONFLICT DO NOTHING", name=name, id=space.id)
    db.execute("DELETE FROM former_names WHERE EXISTS (SELECT 1 FROM spaces s WHERE s.name = former_names.name)")
