"""Spaces and their policies."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from functools import lru_cache
from typing import NamedTuple

import msgspec

from wellkept.model.names import ROOT, own_space
from wellkept.model.nouns import Origin, Space
from wellkept.model.policy import Policy, SpaceKind
from wellkept.model.times import now
from wellkept.store.db.database import Transaction, starts_with

FEW = 100
"""Up to this many spaces are named in a query, so that it starts from them. With more, it starts from its own rows."""
SHARED = "z.kind IN ('project', 'workspace', 'resource')"
"""SQL that a space is neither someone's own nor a conversation, word for word as in the index that serves it."""
_NAMES_AT_ONCE = 10_000
_ORIGIN = """(SELECT r.uuid || ' ' || p.name || ' ' || l.name FROM runs r JOIN principals p ON p.id = r.principal_id
    JOIN principals l ON l.id = r.launcher_id WHERE r.id = z.run_id)"""


class SpaceFilter(NamedTuple):
    """SQL that chooses spaces `z`, with its parameters. `visibility` makes them."""

    condition: str
    parameters: Mapping[str, object]
    ranges: tuple[str, ...] = ("TRUE",)
    """Conditions that an index can serve, of which every chosen space meets one."""

    def narrowed(self, condition: str, **parameters: object) -> "SpaceFilter":
        return SpaceFilter(f"{self.condition} AND {condition}", {**self.parameters, **parameters}, self.ranges)


def named(db: Transaction, names: list[str]) -> list[Space]:
    """Return those of the spaces with these names that exist, in no order."""
    parts = (names[start : start + _NAMES_AT_ONCE] for start in range(0, len(names), _NAMES_AT_ONCE))
    return [space for part in parts for space in _select(db, "name IN :names", names=part)]


def by_id(db: Transaction, id: int) -> Space:
    return _select(db, "id = :id", id=id)[0]


def below(db: Transaction, name: str) -> list[Space]:
    """Return the spaces at any depth below one, in order of name."""
    return _select(db, f"{_below(name)} ORDER BY name", name=name)


def few_below(db: Transaction, name: str) -> dict[int, str] | None:
    """Return the names, by row id, of the spaces below one, or None if they are more than `FEW`."""
    found = db.all(f"SELECT id, name FROM spaces WHERE {_below(name)} LIMIT {FEW + 1}", name=name)
    return dict(found) if len(found) <= FEW else None


def in_the_way(db: Transaction, name: str, limit: int) -> list[str]:
    """Return the first names of the spaces below one that would not be deleted with it."""
    lasting = SpaceFilter(f"{_below(name)} AND kind NOT IN ('agent', 'conversation', 'user')", {"name": name})
    return names_of(db, lasting, limit=limit)


def ids_below(db: Transaction, name: str, limit: int) -> list[int]:
    """Return the row ids of the newest spaces below one, but for conversations and users, which have no end."""
    sql = f"SELECT id FROM spaces WHERE {starts_with('name', 'name')} AND kind <> 'conversation' AND kind <> 'user'"
    return db.column(f"{sql} ORDER BY id + 0 DESC LIMIT :limit", name=name, limit=limit)


def agents_in(chosen: SpaceFilter, name: str) -> SpaceFilter:
    """Narrow a filter to the spaces of holders directly within one. It is a range of names: `A` follows `@`."""
    first = own_space("", name)
    return chosen.narrowed("z.name >= :first AND z.name < :last", first=first, last=f"{first[:-1]}A")


def names_of(
    db: Transaction,
    chosen: SpaceFilter,
    *,
    search: str = "",
    kind: SpaceKind | None = None,
    after: str = "",
    limit: int | None = None,
) -> list[str]:
    """Return, in order, the names of the chosen spaces that come after a name, hold `search` and are of a kind."""
    conditions = [chosen.condition]
    conditions += ["replace(z.name, :search, '') <> z.name"] if search else []
    conditions += ["z.kind = :kind"] if kind else []
    conditions += ["z.name > :after"] if after else []
    rest = f"{' AND '.join(conditions)} ORDER BY z.name LIMIT :limit"
    parts = (f"SELECT name FROM (SELECT z.name FROM spaces z WHERE {it} AND {rest}) part" for it in chosen.ranges)
    sql = f"{' UNION '.join(parts)} ORDER BY name LIMIT :limit"
    return db.column(sql, search=search, kind=kind, after=after, limit=limit or 2**31, **chosen.parameters)


def add(db: Transaction, space: Space) -> Space:
    run = space.origin and db.value("SELECT id FROM runs WHERE uuid = :uuid", uuid=space.origin.run)
    use = {"run_id": run, "used_at": now(), "due_at": now() + timedelta(days=1)} if run else {}
    policy = space.policy
    id = db.insert("spaces", name=space.name, kind=space.kind, policy=_json(policy), memory=policy.memory, **use)
    return replace(space, id=id)


def rename_own(db: Transaction, old: str, new: str) -> None:
    """Rename a principal's own spaces after them, in events and runs too, which outlive a space."""
    for table, column in (("spaces", "name"), ("events", "space"), ("runs", "space")):
        sql = f"""UPDATE {table} SET {column} = replace({column}, :old, :new)
        WHERE substr({column}, length({column}) - {len(old)}) = :old OR {starts_with(column, "old")}"""
        db.execute(sql, old=f"@{old}", new=f"@{new}")


def set_policy(db: Transaction, space: Space, policy: Policy) -> None:
    db.update("spaces", space.id, policy=_json(policy), memory=policy.memory)


def remove(db: Transaction, space: Space) -> None:
    """Delete a space and all that is in it. Its events and runs remain."""
    db.execute("DELETE FROM postings WHERE space_id = :id", id=space.id)
    db.execute("DELETE FROM spaces WHERE id = :id", id=space.id)


def _json(policy: Policy) -> str:
    return msgspec.json.encode(policy).decode()


@lru_cache(maxsize=256)
def _policy(json: str) -> Policy:
    return msgspec.json.decode(json, type=Policy)


def _below(name: str) -> str:
    return "name <> :name" if name == ROOT else starts_with("name", "name")


def _select(db: Transaction, condition: str, **parameters: object) -> list[Space]:
    rows = db.all(f"SELECT id, name, kind, policy, {_ORIGIN} FROM spaces z WHERE {condition}", **parameters)
    return [
        Space(id, name, kind, _policy(policy), origin and Origin(*origin.split()))
        for id, name, kind, policy, origin in rows
    ]
