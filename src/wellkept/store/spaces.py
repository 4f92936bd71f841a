"""Spaces and their policies."""

from dataclasses import replace

import msgspec

from wellkept.model.names import ROOT
from wellkept.model.nouns import Space
from wellkept.model.policy import Policy
from wellkept.store.db.database import Row, Transaction, starts_with

_SELECT = "SELECT id, name, kind, policy FROM spaces"


def named(db: Transaction, names: list[str]) -> list[Space]:
    return [_space(row) for row in db.all(f"{_SELECT} WHERE name IN :names", names=names)]


def by_id(db: Transaction, id: int) -> Space:
    return _space(db.all(f"{_SELECT} WHERE id = :id", id=id)[0])


def below(db: Transaction, name: str, *, but: str = "") -> list[Space]:
    condition = "name <> :name" if name == ROOT else starts_with("name", "name")
    return [
        _space(row) for row in db.all(f"{_SELECT} WHERE {condition} AND kind <> :but ORDER BY name", name=name, but=but)
    ]


def add(db: Transaction, space: Space) -> Space:
    return replace(space, id=db.insert("spaces", name=space.name, kind=space.kind, policy=_json(space.policy)))


def set_policy(db: Transaction, space: Space, policy: Policy) -> None:
    db.update("spaces", space.id, policy=_json(policy))


def remove(db: Transaction, space: Space) -> None:
    db.execute("DELETE FROM postings WHERE space_id = :id", id=space.id)
    db.execute("DELETE FROM spaces WHERE id = :id", id=space.id)


def _json(policy: Policy) -> str:
    return msgspec.json.encode(policy).decode()


def _space(row: Row) -> Space:
    id, name, kind, policy = row
    return Space(id, name, kind, msgspec.json.decode(policy, type=Policy))
