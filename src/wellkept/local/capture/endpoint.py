"""A model that is reached over its provider's API, with a key."""

import os
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from importlib.util import find_spec
from typing import Annotated, Any, Literal

import msgspec

from wellkept.local.capture.usage import DailyLimit, RateLimited
from wellkept.model.errors import Invalid, Unavailable
from wellkept.model.times import now
from wellkept.system import proxies, settings
from wellkept.system.install import missing_extra

ANTHROPIC = "https://api.anthropic.com"
KEY = "WELLKEPT_CAPTURE_KEY"
DEFAULT_TIMEOUT = 60
TOO_SLOW = "did not answer in time. To wait longer, give --timeout to `wellkept capture on`"
_MAX_REPLY_TOKENS = 4096
_USUAL_PAUSE = 60

Api = Literal["anthropic", "openai"]
Timeout = Annotated[float, msgspec.Meta(gt=0, le=3600)]


@dataclass(frozen=True, slots=True)
class Endpoint:
    """Where capture's model is and how to call it. With `suggest`, its facts are only ever suggestions."""

    api: Api
    url: str
    model: str | None = None
    """None leaves the choice among Anthropic's models to the space."""
    suggest: bool = False
    timeout: Timeout = DEFAULT_TIMEOUT
    daily_limit: DailyLimit | None = None

    def __post_init__(self) -> None:
        settings.server_url(self.url)
        # A gateway picks the provider by the model's name, so there the name is part of the address.
        if self.api == "openai" and not self.model:
            raise Invalid("an OpenAI-compatible endpoint needs a model's name. Add --model NAME.")

    @property
    def destination(self) -> str:
        return self.url

    def check(self) -> None:
        """Raise `Unavailable` if the SDK is not installed, or if Anthropic's API has no key."""
        self.check_installed()
        if self.url == ANTHROPIC and not self._key():
            raise Unavailable(f"capture has no API key. Set {KEY} where your coding agent or your server starts.")

    def ask(self, model: str, system: str, text: str) -> str:
        """Return a model's reply to `text` under the prompt `system`, or raise `Unavailable`."""
        self.check()
        try:
            return (self._anthropic if self.api == "anthropic" else self._openai)(model, system, text)
        except Exception as error:  # An endpoint that is only nearly compatible can make an SDK raise anything.
            if (seconds := _pause_asked(error)) is not None:
                raise RateLimited(f"{model} at {self.url} asks for a pause.", seconds) from None
            raise Unavailable(f"{model} at {self.url} {_cause(error)}.") from None

    def check_installed(self) -> None:
        if find_spec(self.api) is None:
            raise Unavailable(missing_extra("capture without --client", "capture"))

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
        return _text(reply.to_dict(warnings=False)["content"])

    def _openai(self, model: str, system: str, text: str) -> str:
        import openai

        with openai.OpenAI(**self._client_options(openai)) as client:
            reply = client.chat.completions.create(
                model=model, messages=[{"role": "system", "content": system}, {"role": "user", "content": text}]
            )
        return _text(reply.choices[0].message.content)


def _text(content: object) -> str:
    """Return the text of a reply's content, which is a string or a list of parts. Thinking is left out."""
    match content:
        case str(text) | {"type": "text" | "output_text", "text": str(text)}:
            return text
        case list(parts):
            return "".join(map(_text, parts))
    return ""


def _pause_asked(error: Any) -> float | None:
    """Return the seconds of a failed request's Retry-After, a minute for a 429 that has none, or else None."""
    if (status := getattr(error, "status_code", None)) not in (429, 503, 529):
        return None
    asked = error.response.headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0, float(asked))
    with suppress(ValueError, TypeError):
        return max(0, (parsedate_to_datetime(asked) - now()).total_seconds())
    return _USUAL_PAUSE if status == 429 else None


def _cause(error: Exception) -> str:
    """Describe a failed request, without the error's own message, which may quote the conversation."""
    if (status := getattr(error, "status_code", None)) == 407:
        return "is behind a proxy that asks for a password. Check HTTP_PROXY"
    if status:
        return f"answered with status {status}. Check {KEY if status in (401, 403) else 'the model and the address'}"
    return {
        "APITimeoutError": TOO_SLOW + (", or set WELLKEPT_CAPTURE_TIMEOUT" if settings.capture_endpoint() else ""),
        "APIConnectionError": "cannot be reached. Check the address, that it is up, and any HTTPS_PROXY or HTTP_PROXY",
    }.get(type(error).__name__, "did not answer as that API does. Check the address")
