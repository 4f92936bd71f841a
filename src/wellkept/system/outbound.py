"""Calling an address that a user chose, without letting them reach the network that the server is on."""

import http.client
import re
import socket
import ssl
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.parse import SplitResult, urlsplit

from wellkept.model.errors import Forbidden, Invalid, Unavailable

Network = IPv4Network | IPv6Network

TIMEOUT = 15
"""Seconds that a receiver has, from the first connection to the end of what is read."""
MAX_URL = 2000

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")


def parse(url: str) -> SplitResult:
    """Return the parts of an http or https address that names no user, or raise `Invalid`."""
    with suppress(ValueError):
        parts = urlsplit(url)
        well_formed = re.fullmatch(rf"[!-~]{{1,{MAX_URL}}}", url) and parts.port != 0 and "@" not in parts.netloc
        if well_formed and parts.scheme in ("http", "https") and (parts.hostname or "").encode("idna"):
            return parts
    raise Invalid("a webhook's address is like https://example.com/hook: in ASCII, with no name or password in it.")


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return ip_address(host or "").is_loopback
    return host == "localhost"


def is_confidential(url: str) -> bool:
    """Whether what is sent to an address stays off the network in the clear: it is https, or http to this machine."""
    with suppress(ValueError):
        parts = urlsplit(url)
        return (
            bool(parts.hostname) if parts.scheme == "https" else parts.scheme == "http" and is_loopback(parts.hostname)
        )
    return False


def resolve(url: SplitResult, allowed: Sequence[Network]) -> list[str]:
    """Return the IP addresses of a URL's host. Raise `Forbidden` if any is neither public nor in an allowed network."""
    try:
        found = socket.getaddrinfo(url.hostname, None, type=socket.SOCK_STREAM)
    except OSError:
        raise Unavailable(f"the name {url.hostname} does not resolve.") from None
    addresses = list(dict.fromkeys(str(it[4][0]) for it in found))
    for address in (_destination(ip_address(it)) for it in addresses):
        if not (_is_public(address) or any(address in network for network in allowed)):
            raise Forbidden(
                f"{url.hostname} is on loopback or a private network. "
                "The server's operator can allow that network in WELLKEPT_WEBHOOK_NETWORKS."
            )
    return addresses


def post(url: SplitResult, body: bytes, headers: Mapping[str, str], allowed: Sequence[Network]) -> int:
    """Send a body, and return the answer's status."""
    return _call(url, body, headers, allowed, 0)[0]


def get(url: SplitResult, headers: Mapping[str, str], allowed: Sequence[Network], limit: int) -> tuple[int, bytes]:
    """Return the status of what is at an address, and up to `limit` bytes of it."""
    return _call(url, None, headers, allowed, limit)


def _call(
    url: SplitResult, body: bytes | None, headers: Mapping[str, str], allowed: Sequence[Network], limit: int
) -> tuple[int, bytes]:
    """Make one request. It connects to an address that it judged, and follows no redirect."""
    addresses, port = resolve(url, allowed), url.port or (443 if url.scheme == "https" else 80)
    try:
        with _connect(addresses, port) as plain, plain.dup() as handle:
            # A timeout on the socket would start again with each byte of a receiver that dawdles.
            timer = threading.Timer(TIMEOUT, _cut_off, [handle])
            timer.start()
            try:
                return _exchange(plain, url, body, headers, limit)
            finally:
                timer.cancel()
    except ssl.SSLCertVerificationError as error:
        raise Unavailable(f"its certificate is not trusted: {error.verify_message}.") from None
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "strerror", None) or f"it gave no answer in HTTP within {TIMEOUT} seconds"
        raise Unavailable(f"it cannot be reached: {cause}.") from None


def _connect(addresses: list[str], port: int) -> socket.socket:
    """Return a connection to the first of a host's first three addresses that takes one."""
    *first, last = addresses[:3]
    for address in first:
        with suppress(OSError):
            return socket.create_connection((address, port), TIMEOUT / 3)
    return socket.create_connection((last, port), TIMEOUT / 3)


def _exchange(
    stream: socket.socket, url: SplitResult, body: bytes | None, headers: Mapping[str, str], limit: int
) -> tuple[int, bytes]:
    stream.settimeout(TIMEOUT)
    if url.scheme == "https":
        stream = ssl.create_default_context().wrap_socket(stream, server_hostname=url.hostname)
    with closing(http.client.HTTPConnection(url.netloc)) as connection:
        connection.sock = stream
        target = (url.path or "/") + (url.query and f"?{url.query}")
        connection.request("GET" if body is None else "POST", target, body, {"Host": url.netloc, **headers})
        with connection.getresponse() as response:
            return response.status, response.read(limit) if limit else b""


def _cut_off(stream: socket.socket) -> None:
    with suppress(OSError):
        stream.shutdown(socket.SHUT_RDWR)


def _destination(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """Return the IPv4 address that an IPv6 one stands for, or else the address itself."""
    if isinstance(address, IPv4Address):
        return address
    return (
        IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped or address.sixtofour or address
    )


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    return address.is_global and not address.is_multicast and (address.version == 4 or address in _GLOBAL_UNICAST)
