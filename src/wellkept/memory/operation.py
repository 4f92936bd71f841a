"""Declaring an operation once, and running it: every edge goes through here."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Concatenate, Generic, ParamSpec, TypeVar

import msgspec

from wellkept.guards.credentials import mask_credentials
from wellkept.memory.identity import Caller
from wellkept.memory.session import Session
from wellkept.model.errors import Invalid, TooLarge, WellkeptError
from wellkept.model.names import ROOT
from wellkept.model.nouns import Role
from wellkept.store import events, principals, spaces
from wellkept.store.database import Database

P = ParamSpec("P")
R = TypeVar("R")

MAX_BATCH = 50_000

Limit = Annotated[int, msgspec.Meta(ge=1, le=1_000_000)]
Number = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
"""A revision's number. As a precondition, 0 means that the note must not exist."""


class Signature:
    """The typed arguments of a function, its first aside: what checks a call and describes it in a schema."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._signature = inspect.signature(function)
        fields = [
            (it.name, it.annotation) if it.default is it.empty else (it.name, it.annotation, it.default)
            for it in list(self._signature.parameters.values())[1:]
        ]
        self.type = msgspec.defstruct(function.__name__, fields, kw_only=True, forbid_unknown_fields=True)

    def name(self, *args: object, **kwargs: object) -> dict[str, object]:
        return dict(list(self._signature.bind(None, *args, **kwargs).arguments.items())[1:])

    def check(self, arguments: Mapping[str, object]) -> dict[str, Any]:
        try:
            plain = msgspec.to_builtins(arguments, builtin_types=(bytes,))
            return msgspec.structs.asdict(msgspec.convert(plain, self.type, strict=False, builtin_types=(bytes,)))
        except (msgspec.ValidationError, TypeError, UnicodeError, RecursionError) as error:
            problem = mask_credentials(str(error).replace("`$.", "`"))
            raise Invalid(f"{self.type.__name__} cannot take these arguments. {problem}.") from None


@dataclass(frozen=True)
class Operation(Generic[P, R]):
    function: Callable[Concatenate[Session, P], R]
    writes: bool

    @cached_property
    def signature(self) -> Signature:
        return Signature(self.function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> "Call":
        return Call(self, self.signature.check(self.signature.name(*args, **kwargs)))


@dataclass(frozen=True, slots=True)
class Call:
    """An operation with checked arguments, ready to run."""

    operation: Operation[..., Any]
    arguments: Mapping[str, Any]


def reads(function: Callable[Concatenate[Session, P], R]) -> Operation[P, R]:
    return Operation(function, writes=False)


def writes(function: Callable[Concatenate[Session, P], R]) -> Operation[P, R]:
    return Operation(function, writes=True)


def execute(database: Database, caller: Caller, calls: Sequence[Call]) -> list[Any]:
    """Run calls in one transaction, so that all of them happen or none does."""
    if len(calls) > MAX_BATCH:
        raise TooLarge(f"a batch takes up to {MAX_BATCH} changes. Split it.")
    label = calls[0].operation.function.__name__.partition("_")[0] if len(calls) == 1 else "batch"
    try:
        with database.transaction(write=any(call.operation.writes for call in calls)) as db:
            session = Session(db, caller, label)
            return [call.operation.function(session, **call.arguments) for call in calls]
    except UnicodeEncodeError:
        raise Invalid("the input holds bytes that are not text. Give it as UTF-8.") from None
    except WellkeptError as error:
        # A message may quote its input, and the input may have been a key.
        error.args = (mask_credentials(error.message),)
        raise


def admit_owner(database: Database, user: str) -> None:
    """Whoever can open the database owns the store, so a user who is new to it is made an owner."""
    for write in (False, True):
        with database.transaction(write=write) as db:
            if principals.find(db, user):
                return
            if write:
                owner = principals.add(db, user, is_agent=False, registered=True)
                principals.grant(db, owner, spaces.named(db, [ROOT])[0], Role.OWNER)
                events.add(db, "member.add", owner, None, ROOT, None, None, f"{user} role=owner")
