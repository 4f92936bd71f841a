"""Commands for signing in to a server and out again."""

import os
import re
import sys
from contextlib import closing, suppress
from dataclasses import replace
from typing import Annotated
from urllib.parse import parse_qs

import click

from wellkept.api.client import open_client
from wellkept.api.store import Store
from wellkept.cli import terminal
from wellkept.cli.app import Invocation, command
from wellkept.cli.commands.push import offer
from wellkept.cli.parsing import Argument, Option
from wellkept.cli.terminal import plain, when
from wellkept.model.administration import NewToken, TokenInfo
from wellkept.model.errors import Forbidden, Invalid, Unauthenticated, WellkeptError
from wellkept.system import settings

_OVERRIDING = ("WELLKEPT_SERVER", "WELLKEPT_DATABASE_URL", "WELLKEPT_TOKEN")


@command(
    "login https://memory.example.com",
    "login https://memory.example.com --name dana",
    "login 'https://memory.example.com/join?code=…'",
    "login https://memory.example.com --token < token.txt",
)
def login(
    cli: Invocation,
    url: Annotated[
        str | None, Argument(metavar="URL", help="The server's address, or a link. By default the one in use.")
    ] = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="Your name there, to use a password.")] = None,
    with_token: Annotated[bool, Option("--token", help="Give a token instead of a password.")] = False,
) -> None:
    """Use a server from now on. With single sign-on, you approve a code in your browser.

    Otherwise a password or a token is asked for, or read from standard input.
    """
    from wellkept.system.outbound import is_confidential

    earlier = None
    with suppress(Invalid):
        earlier = settings.saved_login()
    if not (url := url or (earlier.url if earlier else None)):
        raise click.UsageError("give the server's address, as in: wellkept login https://memory.example.com")
    base, _, query = url.strip().partition("/join?")
    if not is_confidential(address := settings.server_url(base)):
        terminal.warn("Warning: over http://, others on the network can read your token. Use https://.")
    code = next(iter(parse_qs(query).get("code", ())), None)
    server = settings.Server(address, _given_token() if with_token else _new_token(address, code, name))
    with Store(open_client(server.url, server.token)) as store:
        me = store.whoami()
    made = _from_sign_in(server)
    renew_by = made and made.renew_by
    if renew_by and earlier and earlier.url == address and (old := _from_sign_in(earlier)) and old.renew_by == renew_by:
        # Signing on renewed it too, and agents that are running hold it.
        server, earlier, me = earlier, server, replace(me, token=old.id)
    settings.save_login(server)
    if earlier and earlier.token != server.token:
        _revoke_sign_in(earlier)
    if overriding := [it for it in _OVERRIDING if os.environ.get(it) not in (None, "", server.url)]:
        terminal.warn(f"Warning: {overriding[0]} is set, and takes the place of this sign-in.")
    lasts = f" It lasts until {when(renew_by)}, unless you sign on again first." if renew_by else ""
    cli.show({"server": server.url, **vars(me)}, lambda _: f"Signed in to {server.url} as {me.name}.{lasts}{offer()}")


@command("logout")
def logout(cli: Invocation) -> None:
    """Go back to this machine's own store. A token that came from signing in is revoked."""
    if (server := settings.saved_login()) is None:
        raise Invalid("you are not signed in to a server, so there is nothing to do.")
    _revoke_sign_in(server)
    settings.save_login(None)
    cli.show({"server": server.url}, lambda _: f"Signed out of {server.url}.")


@command("whoami")
def whoami(cli: Invocation) -> None:
    """Show who you act as, in which store, and with which roles."""
    me, server = cli.store.whoami(), settings.server()
    roles = "".join(f"\n  {role} in {space}" for space, role in me.roles.items())
    where = f"on {server.url}" if server else "with the database itself"
    cli.show(me, lambda _: plain(f"{me.name}, {where}{roles}"))


def _given_token() -> str:
    value = _ask_secret("Token") if os.isatty(0) else sys.stdin.buffer.read(4096).decode("utf-8-sig", "replace")
    if not re.fullmatch(r"[!-~]+", value := value.strip()):
        raise Invalid("that is not a token. Give the one line that `token create` printed, as UTF-8 text.")
    return value


def _new_token(address: str, code: str | None, name: str | None) -> str:
    """Return a token from single sign-on, if the server has that and no name is given, or else for a password."""
    from wellkept.api.remote_backend import RemoteBackend
    from wellkept.cli import browser_login

    with closing(RemoteBackend(settings.Server(address, ""))) as remote:
        if not name and (approved := browser_login.token_from(remote, code)):
            return approved
        if code:
            given = {"code": code, "password": _ask_secret("Choose a password", twice=True) or None}
        else:
            name = name or (click.prompt("Name", settings.user(), err=True) if os.isatty(0) else settings.user())
            given = {"name": name, "password": _ask_secret("Password")}
        return str(remote.request("POST", "/join" if code else "/sign-in", given, NewToken).token)


def _from_sign_in(server: settings.Server) -> TokenInfo | None:
    """Describe a saved token if it still works and signing in made it. One that is limited cannot be listed."""
    with suppress(Unauthenticated, Forbidden), Store(open_client(server.url, server.token)) as store:
        in_use = store.whoami().token
        return next((it for it in store.tokens() if (it.id, it.name) == (in_use, "sign-in")), None)
    return None


def _revoke_sign_in(server: settings.Server) -> None:
    """Revoke a saved token if signing in made it, as any other may be in use elsewhere. If the server fails, warn."""
    try:
        if token := _from_sign_in(server):
            with Store(open_client(server.url, server.token)) as store:
                store.revoke_token(token.id)
    except WellkeptError:
        advice = "so the token that you had there still works. End it later with `wellkept token revoke`."
        terminal.warn(f"Warning: {server.url} did not answer, {advice}")


def _ask_secret(what: str, *, twice: bool = False) -> str:
    """Prompt without echo, or read a line of standard input. An argument could be seen by the machine's other users."""
    if os.isatty(0):
        return str(click.prompt(what, hide_input=True, confirmation_prompt=twice, err=True))
    return sys.stdin.buffer.readline(4096).decode("utf-8-sig", errors="replace").rstrip("\r\n")
