"""Which proxy the environment names for an address. This machine's own addresses never get one."""

import os
from base64 import b64encode
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from wellkept.model.errors import Unavailable


class Proxy(NamedTuple):
    """An HTTP proxy, with the `headers` that sign in to it."""

    host: str
    port: int
    headers: dict[str, str]

    def __repr__(self) -> str:
        return f"{self.host}:{self.port}"


def for_url(url: str) -> Proxy | None:
    """Return the proxy for a URL, or None to connect directly. Raises `Unavailable` if the one named is unusable."""
    target = urlsplit(url)
    variable = f"{target.scheme}_proxy".upper()
    if variable not in map(str.upper, os.environ) or is_loopback(url):
        return None
    from urllib import request  # Only now, since hooks come this way.

    named = request.getproxies_environment()
    exempt = named.get("no", "").replace("*.", "")
    if (
        not (given := named.get(target.scheme, "").strip())
        or request.proxy_bypass_environment(target.netloc, {"no": exempt})  # type: ignore[attr-defined]
        or any(_holds(entry.strip(), target.hostname or "") for entry in exempt.split(","))
    ):
        return None
    with suppress(ValueError):
        proxy = urlsplit(given if "://" in given else f"http://{given}")
        if proxy.scheme == "http" and proxy.hostname and "@" not in proxy.path + proxy.query + proxy.fragment:
            login = b64encode(unquote(f"{proxy.username}:{proxy.password or ''}").encode()).decode()
            headers = {"Proxy-Authorization": f"Basic {login}"} if proxy.username else {}
            return Proxy(proxy.hostname.encode("idna").decode(), proxy.port or 80, headers)
    # The value may hold a password, so it is not repeated.
    raise Unavailable(
        f"{variable} names no proxy that Wellkept can use. Write it as http://USER:PASSWORD@HOST:PORT, with the "
        f"password percent-encoded, or add {target.hostname} to NO_PROXY."
    )


def is_loopback(url: str) -> bool:
    """Whether a URL names this machine, which to a proxy would mean its own."""
    host = (urlsplit(url).hostname or "").rstrip(".")
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host.rpartition(".")[2] == "localhost"


def _holds(network: str, host: str) -> bool:
    """Whether an entry of NO_PROXY is a range, such as 10.0.0.0/8, that holds a host. urllib reads only names."""
    with suppress(ValueError):
        return ip_address(host) in ip_network(network, strict=False)
    return False
