"""Commands for letting others in to a server: invitations and tokens."""

from typing import Annotated, cast

from wellkept.cli import places, terminal
from wellkept.cli.app import IfMatch, Invocation, command, subcommands
from wellkept.cli.commands.spaces import MemberName, member
from wellkept.cli.parsing import Argument, Option
from wellkept.cli.terminal import dim, when
from wellkept.memory.access.members import RoleName
from wellkept.memory.access.tokens import create_token
from wellkept.model.administration import TokenInfo
from wellkept.system import settings

token = subcommands("token", "Make and revoke tokens for a server.")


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
