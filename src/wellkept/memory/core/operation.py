"""Operations. One declaration gives each its name on the wire, checks its arguments and describes it in a schema."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Concatenate, Generic, ParamSpec, TypeVar

import msgspec

from wellkept.guards.credentials import mask_credentials
from wellkept.memory.core.session import Session
from wellkept.model.errors import Invalid
from wellkept.model.times import Edge, in_local_zone

P = ParamSpec("P")
R = TypeVar("R")

Limit = Annotated[int, msgspec.Meta(ge=1, le=1_000_000)]
PageSize = Annotated[int, msgspec.Meta(ge=1, le=1000)]
Cursor = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,18}$", description="The `next_cursor` of the page before.")]
Position = Annotated[int, msgspec.Meta(ge=0, lt=2**62)]
"""A place in the order of events or of rows, within what a database can count."""
Number = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
"""A revision's number. As a precondition, 0 means that the note must not exist."""

_DATES: dict[str, Edge] = {"since": "start", "until": "end", "as_of": "end", "expires": "after"}
"""The arguments that take a date, in whichever operation. The caller resolves them, as a server may be far away."""


class Signature:
    """A function as clients know it: a `name`, and the `arguments` that follow its first parameter.

    Installed clients send these names, so they never change. `arguments` has them with spaces between, and
    `wanted=names` stands for an argument `wanted` that goes to the parameter `names`.
    """

    def __init__(self, function: Callable[..., Any], name: str, arguments: str = "") -> None:
        self.function, self.name = function, name
        self._parameter_of = {it.partition("=")[0]: it.rpartition("=")[2] for it in arguments.split()}
        self._argument_of = {parameter: argument for argument, parameter in self._parameter_of.items()}

    @cached_property
    def type(self) -> type[msgspec.Struct]:
        """A struct with a field for each argument, of its parameter's type and with its default."""
        fields = [
            (self._argument_of[name], it.annotation, msgspec.NODEFAULT if it.default is it.empty else it.default)
            for name, it in list(self._python.parameters.items())[1:]
        ]
        return msgspec.defstruct(self.name, fields, kw_only=True, forbid_unknown_fields=True)

    @property
    def returns(self) -> Any:
        return self._python.return_annotation

    @property
    def conditions(self) -> set[str]:
        """The arguments for which an If-Match header can stand."""
        return self._parameter_of.keys() & {"if_revision", "if_match"}

    def bind(self, *args: object, **kwargs: object) -> dict[str, Any]:
        """Return the checked arguments of a call that is made in Python. Its dates are days in this machine's zone."""
        _, *given = self._python.bind(None, *args, **kwargs).arguments.items()
        arguments = self.parse({self._argument_of[name]: value for name, value in given}, native=(bytes,))
        return arguments | {it: in_local_zone(arguments[it], edge) for it, edge in _DATES.items() if arguments.get(it)}

    def parse(self, arguments: Mapping[str, object], native: tuple[Any, ...] = ()) -> dict[str, Any]:
        """Check and convert arguments from JSON or a query, and add the defaults. Bytes are base64 unless `native`."""
        struct = self.type
        try:
            plain = msgspec.to_builtins(arguments, builtin_types=native, enc_hook=_as_json)
            return msgspec.structs.asdict(msgspec.convert(plain, struct, strict=False, builtin_types=native))
        except (msgspec.ValidationError, TypeError, UnicodeError, RecursionError) as error:
            problem = mask_credentials(str(error).replace("`$.", "`"))
            raise Invalid(f"{self.name} cannot take these arguments. {problem}.") from None

    def precondition(self, seen: Sequence[str]) -> dict[str, object]:
        """Return the `if_…` argument that ties a call to the revision, count or ETags that its caller saw.

        It is empty if the function takes none of that kind.
        """
        if len(seen) == 1 and re.fullmatch(r"[0-9]{1,9}", seen[0]):
            for name in self._parameter_of.keys() & {"if_revision", "if_notes"}:
                return {name: int(seen[0])}
        return {"if_match": list(seen)} if "if_match" in self._parameter_of else {}

    def without_defaults(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Return the arguments that differ from their defaults. An older server refuses one that it does not know."""
        defaults = {self._argument_of[name]: it.default for name, it in list(self._python.parameters.items())[1:]}
        return {name: value for name, value in arguments.items() if value is not defaults[name]}

    def invoke(self, first: object, arguments: Mapping[str, Any]) -> Any:
        """Call the function with arguments that `bind` or `parse` returned."""
        return self.function(first, **{self._parameter_of[name]: value for name, value in arguments.items()})

    @cached_property
    def _python(self) -> inspect.Signature:
        signature = inspect.signature(self.function)
        if undeclared := list(signature.parameters)[1:] ^ self._argument_of.keys():
            raise TypeError(f"the declaration of {self.name} and its function disagree on {sorted(undeclared)}")
        return signature


@dataclass(frozen=True)
class Operation(Generic[P, R]):
    """A function of a `Session` that a client can ask a store to run. Calling it only makes a `Call`."""

    signature: Signature
    writes: bool
    concurrent: bool = True
    """It can run beside writes to other top-level spaces, since it calls `Session.lock` for each that it changes."""
    route: str | None = None
    """Its method and path in the REST API. Every operation can also be sent in a batch."""
    prepare: Callable[..., Any] | None = None
    """Called before the transaction with the embedding engine and the arguments. It gives `session.prepared`."""
    authorise: Callable[[Session], object] | None = None
    """Called before `prepare`, in a transaction of its own, where not just anyone may have that done."""
    confidential: bool = False
    """Its arguments or its result hold a secret, so neither may be kept."""
    erases: bool = False
    """It destroys text, so its caller must drop their own copies too."""
    clears_replies: bool = False
    """It clears the stored replies that may quote what it erases. After any other erasure, all are cleared."""
    reads_exposure: bool = False
    """It reads what runs were served, so what this process has yet to record is written first."""
    always_exposes: bool = False
    """What it serves is recorded as exposure even outside a run."""
    indexes: bool = False
    """It changes no note, but stores vectors."""

    @property
    def name(self) -> str:
        return self.signature.name

    @property
    def may_wait(self) -> bool:
        """Whether it can have to wait for another writer."""
        return self.writes or self.reads_exposure or self.indexes

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> "Call":
        return Call(self, self.signature.bind(*args, **kwargs))


@dataclass(frozen=True, slots=True)
class Call:
    """An operation with checked arguments, ready to run here or to send to a server."""

    operation: Operation[..., Any]
    arguments: Mapping[str, Any]


def reads(
    name: str, arguments: str = "", **traits: Any
) -> Callable[[Callable[Concatenate[Session, P], R]], Operation[P, R]]:
    """Declare an operation that changes nothing. See `Signature` for the names, and `Operation` for the `traits`."""
    return lambda function: Operation(Signature(function, name, arguments), writes=False, **traits)


def writes(
    name: str, arguments: str = "", *, concurrent: bool = False, **traits: Any
) -> Callable[[Callable[Concatenate[Session, P], R]], Operation[P, R]]:
    """Declare, as `reads` does, an operation that changes the store. Unless `concurrent`, it is the only writer."""
    return lambda function: Operation(Signature(function, name, arguments), True, concurrent, **traits)


def _as_json(value: Any) -> Any:
    """Return a pydantic model as a dictionary. The SDKs of OpenAI and Anthropic give messages and their parts so."""
    if not hasattr(value, "model_dump"):
        raise TypeError(f"A value of the type {type(value).__name__} is not JSON")
    return value.model_dump(mode="json", exclude_none=True)
