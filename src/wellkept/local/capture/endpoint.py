"""The model that this machine's user has turned on. Nothing in a store or a repository has a say in its address."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Annotated, Any, Literal

import msgspec

from wellkept.local.capture import jobs
from wellkept.model.errors import Invalid, Unavailable
from wellkept.system import proxies, settings
from wellkept.system.files import write_atomically
from wellkept.system.home import make_private_folder
from wellkept.system.install import missing_extra

ANTHROPIC = "https://api.anthropic.com"
KEY = "WELLKEPT_CAPTURE_KEY"
DEFAULT_TIMEOUT = 60
_MAX_REPLY_TOKENS = 4096

Api = Literal["anthropic", "openai"]


@dataclass(frozen=True, slots=True)
class Endpoint:
    """Where capture's model is and how to call it. With `suggest`, its facts are only ever suggestions."""

    api: Api
    url: str
    model: str | None = None
    """None leaves the choice among Anthropic's models to the space."""
    suggest: bool = False
    timeout: Annotated[float, msgspec.Meta(gt=0, le=3600)] = DEFAULT_TIMEOUT

    def __post_init__(self) -> None:
        settings.server_url(self.url)
        # A gateway picks the provider by the model's name, so there the name is part of the address.
        if self.api == "openai" and not self.model:
            raise Invalid("an OpenAI-compatible endpoint needs a model's name. Add --model NAME.")

    def check(self) -> None:
        """Raise `Unavailable` if the SDK is not installed, or if Anthropic's API has no key."""
        self.check_extra()
        if self.url == ANTHROPIC and not self._key():
            raise Unavailable(f"capture has no API key. Set {KEY} where your coding agent starts.")

    def ask(self, model: str, system: str, text: str) -> str:
        """Return a model's reply to `text` under the prompt `system`, or raise `Unavailable`."""
        self.check()
        try:
            return (self._anthropic if self.api == "anthropic" else self._openai)(model, system, text)
        except Exception as error:  # An endpoint that is only nearly compatible can make an SDK raise anything.
            raise Unavailable(f"{model} at {self.url} {_cause(error)}.") from None

    def check_extra(self) -> None:
        if find_spec(self.api) is None:
            raise Unavailable(missing_extra("a model for capture", "capture"))

    def _key(self) -> str:
        """Return the API key, or "". A provider's own variable goes to that provider alone."""
        own = {ANTHROPIC: "ANTHROPIC_API_KEY", "https://api.openai.com/v1": "OPENAI_API_KEY"}.get(self.url, KEY)
        return (os.environ.get(KEY) or os.environ.get(own, "")).strip()

    def _client_options(self, sdk: Any) -> dict[str, Any]:
        import ssl

        # The SDKs would send even this machine's own address to a proxy. The context keeps SSL_CERT_FILE in force.
        direct = {"trust_env": False, "verify": ssl.create_default_context()} if proxies.is_loopback(self.url) else {}
        return {
            "api_key": self._key() or "none",  # Given none, the SDK would look for the user's other credentials.
            "base_url": self.url,
            "timeout": self.timeout,
            "max_retries": 0,
            "http_client": sdk.DefaultHttpxClient(follow_redirects=False, **direct),
        }

    def _anthropic(self, model: str, system: str, text: str) -> str:
        import anthropic

        with anthropic.Anthropic(**self._client_options(anthropic)) as client:
            reply = client.messages.create(
                model=model, max_tokens=_MAX_REPLY_TOKENS, system=system, messages=[{"role": "user", "content": text}]
            )
        return "".join(block.text for block in reply.content if block.type == "text")

    def _openai(self, model: str, system: str, text: str) -> str:
        import openai

        with openai.OpenAI(**self._client_options(openai)) as client:
            reply = client.chat.completions.create(
                model=model, messages=[{"role": "system", "content": system}, {"role": "user", "content": text}]
            )
        return reply.choices[0].message.content or ""


def load() -> Endpoint | None:
    """Return the endpoint that the user has turned on, if any."""
    file = jobs.consent_file()
    try:
        return msgspec.json.decode(file.read_text("utf-8-sig"), type=Endpoint)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, RecursionError, Invalid):
        raise Invalid(f"{file} cannot be read. Run `wellkept capture on` again, or `wellkept capture off`.") from None


def save(endpoint: Endpoint | None) -> None:
    """Turn an endpoint on for this machine's user or, for None, off. Raises `Unavailable` if its SDK is missing."""
    if endpoint is None:
        jobs.consent_file().unlink(missing_ok=True)
        return
    endpoint.check_extra()
    make_private_folder(jobs.folder())
    write_atomically(jobs.consent_file(), msgspec.json.encode(endpoint), mode=0o600)


def _cause(error: Exception) -> str:
    """Describe a failed request, without the error's own message, which may quote the conversation."""
    if (status := getattr(error, "status_code", None)) == 407:
        return "is behind a proxy that asks for a password. Check HTTP_PROXY"
    if status:
        return f"answered with status {status}. Check {KEY if status in (401, 403) else 'the model and the address'}"
    return {
        "APITimeoutError": "did not answer in time. To wait longer, give --timeout to `wellkept capture on`",
        "APIConnectionError": "cannot be reached. Check the address, that it is up, and any HTTPS_PROXY or HTTP_PROXY",
    }.get(type(error).__name__, "did not answer as that API does. Check the address")
