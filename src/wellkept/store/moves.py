"""Giving a space and those below it other names, in every table that holds one."""

from collections import defaultdict

from wellkept.model import names
from wellkept.model.nouns import Principal, Role
from wellkept.model.webhooks import Endpoint
from wellkept.store.db.database import Transaction, starts_with
from wellkept.store.db.rows import row_reader

_read_principal = row_reader(Principal)


def first_within(db: Transaction, name: str) -> str | None:
    """Return the name of the first space that has a name or is below it, or None."""
    found: str | None = db.value(f"SELECT min(name) FROM spaces WHERE {_within('name')}", old=name)
    return found


def lasting_below(db: Transaction, name: str) -> list[str]:
    """Return, in order, the names of the spaces below one that are no agent's, user's or run's own."""
    lasting = "kind <> 'user' AND kind <> 'agent' AND run_id IS NULL"
    return db.column(f"SELECT name FROM spaces WHERE {starts_with('name', 'name')} AND {lasting} ORDER BY 1", name=name)


def longest_within(db: Transaction, name: str) -> str:
    """Return the longest name at or below a space. A user's is left out, since its digest counts toward no limit."""
    sql = f"SELECT name FROM spaces WHERE {_within('name')} AND kind <> 'user' ORDER BY length(name) DESC LIMIT 1"
    return str(db.value(sql, old=name))


def past_within(db: Transaction, name: str) -> list[str]:
    """Return the names of everyone's spaces of past conversations in a project, or in any below it."""
    found = db.column("SELECT name FROM spaces WHERE name >= '@' AND name < 'A' AND kind = 'personal'")
    return [it for it in found if name in names.lineage(names.shared_part(it))]


def all_grants(db: Transaction) -> dict[Principal, dict[str, Role]]:
    """Return everyone who has a role, with each of their roles by its space's name."""
    sql = """SELECT p.id, uuid, p.name, is_agent, registered, removed, independent, s.name, g.role
    FROM grants g JOIN principals p ON p.id = g.principal_id JOIN spaces s ON s.id = g.space_id ORDER BY p.name"""
    found: dict[Principal, dict[str, Role]] = defaultdict(dict)
    for row in db.all(sql):
        found[_read_principal(row[:-2])][row[-2]] = Role[row[-1].upper()]
    return dict(found)


def rename(db: Transaction, old: str, new: str, past: list[str]) -> None:
    """Rename a space with those below it, and the spaces of `past` conversations, here and in tokens' limits."""
    _rename_column(db, "spaces", "name", old, new, past)
    _rename_in_lists(db, "tokens", "spaces", old, new, past)


def rename_history(db: Transaction, old: str, new: str, past: list[str]) -> None:
    """Do as `rename` does for events and runs, which outlive a space and so go by its name."""
    of_user = "replace(space, '~', '') <> space AND substr(key, 1, length(space) + 1) = space || ' '"
    db.execute(f"UPDATE runs SET key = {_renamed('key', old)} WHERE {_within('space')} AND {of_user}", old=old, new=new)
    _rename_column(db, "runs", "space", old, new, past)
    _rename_in_lists(db, "runs", "attached", old, new, past)
    _rename_column(db, "events", "space", old, new, past)


def drop_empty_messages(db: Transaction, endpoint: Endpoint) -> None:
    """Delete a webhook's unsent messages whose events have all moved out of its space."""
    sql = f"""DELETE FROM deliveries WHERE webhook_id = :id AND body IS NULL AND run_id IS NOT NULL AND NOT EXISTS (
        SELECT 1 FROM events e WHERE seq BETWEEN first_event AND last_event AND e.run_id = deliveries.run_id
        AND {_within("e.space")}
    )"""
    db.execute(sql, id=endpoint.id, old=endpoint.space)


def _within(column: str) -> str:
    return f"({column} = :old OR {starts_with(column, 'old')})"


def _renamed(column: str, old: str) -> str:
    return f":new || substr({column}, {len(old) + 1})"


def _rename_column(db: Transaction, table: str, column: str, old: str, new: str, past: list[str]) -> None:
    db.execute(f"UPDATE {table} SET {column} = {_renamed(column, old)} WHERE {_within(column)}", old=old, new=new)
    db.for_each(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", [(names.moved(it, old, new), it) for it in past])


def _rename_in_lists(db: Transaction, table: str, column: str, old: str, new: str, past: list[str]) -> None:
    """Rename spaces in a column that has their names with spaces between."""

    def renamed(name: str) -> str:
        return name if names.is_past(name) and name not in past else names.moved(name, old, new)

    rows = db.all(f"SELECT id, {column} FROM {table} WHERE replace({column}, :old, '') <> {column}", old=old)
    changed = [(" ".join(dict.fromkeys(map(renamed, listed.split()))), id) for id, listed in rows]
    db.for_each(f"UPDATE {table} SET {column} = ? WHERE id = ?", changed)
