"""The model that a store's operator has set for logged messages. It is always an endpoint, and never a coding agent."""

from typing import NamedTuple

import msgspec

from wellkept.local.capture import consent
from wellkept.local.capture.endpoint import ANTHROPIC, Endpoint
from wellkept.model.errors import Invalid
from wellkept.model.facts import Reach
from wellkept.system import settings


class OperatorsModel(NamedTuple):
    endpoint: Endpoint
    reach: Reach


def load() -> OperatorsModel | None:
    """Return the environment's model, which reads for everyone, or else that of `capture on`, which does for users.

    A person who turns a model on for their own conversations has not decided for a server's other members.
    """
    if endpoint := from_environment():
        return OperatorsModel(endpoint, Reach.EVERYONE)
    return OperatorsModel(chosen, Reach.USERS) if isinstance(chosen := consent.load(), Endpoint) else None


def from_environment() -> Endpoint | None:
    """Return the endpoint that the environment names, if any, or raise `Invalid`."""
    if not (given := settings.capture_endpoint()):
        return None
    if "url" not in given and given.get("api") != "anthropic":
        raise Invalid("capture's model has no address. Set WELLKEPT_CAPTURE_URL, or WELLKEPT_CAPTURE_API=anthropic.")
    url = settings.server_url(given.get("url", ANTHROPIC))
    given = {"api": "anthropic" if url == ANTHROPIC else "openai"} | given | {"url": url}
    if given["api"] == "openai" and "model" not in given:
        raise Invalid("an OpenAI-compatible endpoint needs a model's name. Set WELLKEPT_CAPTURE_MODEL.")
    try:
        return msgspec.convert(given, Endpoint, strict=False)
    except msgspec.ValidationError:
        raise Invalid(
            "WELLKEPT_CAPTURE_API takes anthropic or openai, WELLKEPT_CAPTURE_DAILY_LIMIT a number of calls from 1, "
            "and WELLKEPT_CAPTURE_TIMEOUT up to 3600 seconds. Correct the one that does not."
        ) from None
