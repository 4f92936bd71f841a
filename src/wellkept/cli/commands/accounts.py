"""Commands for getting in to a server: signing in, tokens and invitations."""

import os
import re
import sys
from contextlib import closing, suppress
from typing import Annotated, cast
from urllib.parse import parse_qs

import click

from wellkept.api.client import open_client
from wellkept.api.store import Store
from wellkept.cli import places, terminal
from wellkept.cli.app import IfMatch, Invocation, command, subcommands
from wellkept.cli.commands.spaces import MemberName, member
from wellkept.cli.parsing import Argument, Option
from wellkept.cli.terminal import dim, plain, when
from wellkept.memory.access.members import RoleName
from wellkept.memory.access.tokens import create_token
from wellkept.model.administration import NewToken, TokenInfo
from wellkept.model.errors import Forbidden, Invalid, Unauthenticated, WellkeptError
from wellkept.system import settings

_OVERRIDING = ("WELLKEPT_SERVER", "WELLKEPT_DATABASE_URL", "WELLKEPT_TOKEN")

token = subcommands("token", "Make and revoke tokens for a server.")


@command(
    "login https://memory.example.com",
    "login https://memory.example.com --name dana",
    "login 'https://memory.example.com/join?code=…'",
    "login https://memory.example.com --token < token.txt",
)
def login(
    cli: Invocation,
    url: Annotated[str, Argument(metavar="URL", help="The server's address, or an invitation or sign-in link.")],
    name: Annotated[str | None, Option("--name", metavar="NAME", help="Your name there, to use a password.")] = None,
    with_token: Annotated[bool, Option("--token", help="Give a token instead of a password.")] = False,
) -> None:
    """Use a server from now on. With single sign-on, you approve a code in your browser.

    Otherwise a password or a token is asked for, or read from standard input.
    """
    from wellkept.api.remote_backend import RemoteBackend
    from wellkept.cli import browser_login
    from wellkept.system.outbound import is_confidential

    base, _, query = url.strip().partition("/join?")
    server, code = settings.Server(settings.server_url(base), ""), parse_qs(query).get("code")
    if not is_confidential(server.url):
        terminal.warn("Warning: over http://, others on the network can read your token. Use https://.")
    approved = None
    with closing(RemoteBackend(server)) as remote:
        if with_token:
            value = _ask_secret("Token") if os.isatty(0) else sys.stdin.buffer.read(4096).decode("utf-8-sig", "replace")
            if not re.fullmatch(r"[!-~]+", value := value.strip()):
                raise Invalid("that is not a token. Give the one line that `token create` printed, as UTF-8 text.")
        elif not name and (approved := browser_login.token_from(remote, code[0] if code else None)):
            value = approved
        elif code:
            given = {"code": code[0], "password": _ask_secret("Choose a password", twice=True) or None}
            value = remote.request("POST", "/join", given, NewToken).token
        else:
            name = name or (click.prompt("Name", settings.user(), err=True) if os.isatty(0) else settings.user())
            given = {"name": name, "password": _ask_secret("Password")}
            value = remote.request("POST", "/sign-in", given, NewToken).token
    with Store(open_client(server.url, value)) as store:
        me = store.whoami()
        renew_by = approved and next(it.renew_by for it in store.tokens() if it.id == me.token)
    earlier = None
    with suppress(Invalid):
        earlier = settings.saved_login()
    settings.save_login(settings.Server(server.url, value))
    if earlier and earlier.token != value:
        _revoke_sign_in(earlier)
    if overriding := [it for it in _OVERRIDING if os.environ.get(it) not in (None, "", server.url)]:
        terminal.warn(f"Warning: {overriding[0]} is set, and takes the place of this sign-in.")
    lasts = f" It lasts until {when(renew_by)}, unless you sign on again first." if renew_by else ""
    cli.show({"server": server.url, **vars(me)}, lambda _: f"Signed in to {server.url} as {me.name}.{lasts}")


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


@command("member invite dana --role reviewer --space acme", group=member)
def member_invite(
    cli: Invocation,
    name: MemberName,
    role: Annotated[str | None, Option("--role", metavar="ROLE", help="Also give them this role here.")] = None,
    if_match: IfMatch = None,
) -> None:
    """Make a link that works once, with which a person chooses a password or links their single sign-on."""
    it = cli.memory.invite(name, cast("RoleName | None", role and role.lower()), if_match=if_match)
    server = settings.server()
    link = f"{server.url if server else settings.public_url() or settings.DEFAULT_URL}/join?code={it.code}"
    advice = f"Send this link to {it.name}, to open in a browser or with `wellkept login`. It lasts until"
    said = "\n".join(filter(None, [it.notice, f"{advice} {when(it.expires)}.", link]))
    cli.show({**vars(it), "link": link}, lambda _: said)


@command("token create dana", "token create ci-bot --space acme/payments --role reader --expires 90d", group=token)
def token_create(
    cli: Invocation,
    principal: Annotated[str, Argument(metavar="PRINCIPAL", help="Whose rights it has.")],
    name: Annotated[str, Option("--name", metavar="TEXT", help="What it is for.")] = "",
    also: Annotated[list[str] | None, Option(metavar="SPACE", help="A further space, beside --space.")] = None,
    role: Annotated[str, Option("--role", metavar="ROLE", help="The highest role that it may use.")] = "owner",
    expires: Annotated[str, Option(metavar="WHEN", help="A date, or a span such as 90d.")] = "never",
) -> None:
    """Make a token, which is shown this once. With --space it reaches only that space and those below."""
    spaces = [*filter(None, [cli.space]), *(also or ())]
    made = cli.here.call(
        create_token, principal, name=name, spaces=spaces, role=cast(RoleName, role.lower()), expires=expires
    )
    cli.show(made, lambda it: it.token)
    if not cli.json:
        lapses = f" It ends if {made.maker} stops being an owner there." if made.maker else ""
        terminal.print_text(dim(f"It is {made.principal}'s, {_limits(made)}.{lapses} It is not shown again."), err=True)


@command("token list", group=token)
def token_list(cli: Invocation) -> None:
    """List your tokens, those that you made, and those confined to spaces that you own."""
    found = cli.store.tokens()
    rows = [(it.id[:8], it.principal, it.maker or "", _kind(it), _limits(it), terminal.line(it.name)) for it in found]
    headings = ["id", "principal", "made by", "kind", "reach", "name"]
    cli.show(found, lambda _: terminal.table(headings, rows) if rows else "No tokens.")


@command("token revoke 3f2a9c1e", group=token)
def token_revoke(cli: Invocation, id: Annotated[str, Argument(metavar="ID", help="From `token list`.")]) -> None:
    """End a token at once."""
    cli.show(cli.store.revoke_token(id), lambda it: f"Revoked {it.principal}'s token {it.id[:8]}.")


def _revoke_sign_in(server: settings.Server) -> None:
    """Revoke a saved token if signing in made it, as any other may be in use elsewhere. If the server fails, warn."""
    try:
        with Store(open_client(server.url, server.token)) as store:
            in_use = store.whoami().token
            for it in store.tokens():
                if (it.id, it.name) == (in_use, "sign-in"):
                    store.revoke_token(it.id)
    except (Unauthenticated, Forbidden):
        return  # It is revoked already, or it is limited and so did not come from signing in.
    except WellkeptError:
        advice = "so the token that you had there still works. End it later with `wellkept token revoke`."
        terminal.warn(f"Warning: {server.url} did not answer, {advice}")


def _kind(it: TokenInfo) -> str:
    return f"client, as {it.agent}" if it.agent else it.purpose


def _limits(it: TokenInfo) -> str:
    limits = ["everywhere" if it.spaces == ("/",) else f"in {', '.join(map(places.name, it.spaces))}"]
    if it.role != "owner":
        limits.append(f"up to {it.role}")
    if it.expires:
        limits.append(f"until {when(it.expires)}")
    if it.renew_by:
        limits.append(f"needs a sign-on by {when(it.renew_by)}")
    return ", ".join(limits)


def _ask_secret(what: str, *, twice: bool = False) -> str:
    """Prompt without echo, or read a line of standard input. An argument could be seen by the machine's other users."""
    if os.isatty(0):
        return str(click.prompt(what, hide_input=True, confirmation_prompt=twice, err=True))
    return sys.stdin.buffer.readline(4096).decode("utf-8-sig", errors="replace").rstrip("\r\n")
