"""Declaring an operation once: its typed signature checks every call, from every edge."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Concatenate, Generic, ParamSpec, TypeVar

import msgspec

from wellkept.guards.credentials import mask_credentials
from wellkept.memory.session import Session
from wellkept.model.errors import Invalid

P = ParamSpec("P")
R = TypeVar("R")

Limit = Annotated[int, msgspec.Meta(ge=1, le=1_000_000)]
PageSize = Annotated[int, msgspec.Meta(ge=1, le=1000)]
Cursor = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,18}$", description="The `next_cursor` of the page before.")]
Position = Annotated[int, msgspec.Meta(ge=0, lt=2**62)]
"""A place in the order of events or of rows, within what a database can count."""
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
        self.returns: Any = self._signature.return_annotation
        self.type = msgspec.defstruct(function.__name__, fields, kw_only=True, forbid_unknown_fields=True)

    def name(self, *args: object, **kwargs: object) -> dict[str, object]:
        return dict(list(self._signature.bind(None, *args, **kwargs).arguments.items())[1:])

    def check(self, arguments: Mapping[str, object]) -> dict[str, Any]:
        return self.parse(arguments, native=(bytes,))

    def parse(self, arguments: Mapping[str, object], native: tuple[type, ...] = ()) -> dict[str, Any]:
        """From JSON or a query, where bytes are in base64."""
        try:
            plain = msgspec.to_builtins(arguments, builtin_types=native)
            return msgspec.structs.asdict(msgspec.convert(plain, self.type, strict=False, builtin_types=native))
        except (msgspec.ValidationError, TypeError, UnicodeError, RecursionError) as error:
            problem = mask_credentials(str(error).replace("`$.", "`"))
            raise Invalid(f"{self.type.__name__} cannot take these arguments. {problem}.") from None


@dataclass(frozen=True)
class Operation(Generic[P, R]):
    function: Callable[Concatenate[Session, P], R]
    writes: bool
    first_step: Callable[..., Any] | None = None
    confidential: bool = False
    erases: bool = False
    traces: bool = False

    @property
    def name(self) -> str:
        return self.function.__name__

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


def confidential(operation: Operation[P, R]) -> Operation[P, R]:
    """Its arguments or its result hold a secret, so no trace of either may be kept."""
    return replace(operation, confidential=True)


def erases(operation: Operation[P, R]) -> Operation[P, R]:
    """It destroys text, so whoever calls it must also drop their own copies."""
    return replace(operation, erases=True)


def traces(operation: Operation[P, R]) -> Operation[P, R]:
    """It reads what runs were served, so what this process has yet to record is written first."""
    return replace(operation, traces=True)


def after(first_step: Callable[..., Any]) -> Callable[[Operation[P, R]], Operation[P, R]]:
    """Before the transaction, call this with the model's engine and the arguments. The session has it as `prepared`."""
    return lambda operation: replace(operation, first_step=first_step)
