"""Commands for an application's users."""

from typing import Annotated

from wellkept.cli import places, terminal
from wellkept.cli.app import Invocation, Yes, command, not_empty, subcommands
from wellkept.cli.parsing import Argument, Option
from wellkept.memory.access import users
from wellkept.model.administration import Forgotten, User
from wellkept.model.results import Page
from wellkept.model.user_labels import shown
from wellkept.text.counts import counted

user = subcommands("user", "Find and forget an application's users, and make their tokens.")

UserId = Annotated[str, Argument(metavar="ID", callback=not_empty, help="The application's own id for them.")]


@command("user list --space support", "user list @example.com --limit 20", group=user)
def user_list(
    cli: Invocation,
    search: Annotated[str, Argument(metavar="SEARCH", help="Only those with this in their id.")] = "",
    limit: Annotated[int, Option(metavar="N", min=1, max=1000, help="At most this many.")] = 100,
    cursor: Annotated[str | None, Option("--cursor", metavar="CURSOR", help="Where the page before ended.")] = None,
) -> None:
    """List the users of the application in this space, newest first."""
    found = cli.here.call(users.list_users, search, limit=limit, cursor=cursor)
    nobody = "No user matches." if search or cursor else "No users yet. A write with --user ID makes one."
    cli.show({"items": found, "next_cursor": found.next_cursor}, lambda _: _table(found) if found else nobody)


@command("user forget 'auth0|65f1AbC' --space support", "user forget dana@example.com --yes", group=user)
def user_forget(cli: Invocation, id: UserId, yes: Yes = False) -> None:
    """Erase a user for good: their notes and messages with all history, their tokens, and their id."""
    here = cli.here
    known = here.for_user(id).call(users.user_info)
    if known:
        what = f"erases {places.name(known.space)} for good, with {_amounts(known)}, all history and their tokens"
        cli.require_consent(yes, what, done="erased")
    elif not yes:  # Nobody was asked, so someone who arrives just now must stay.
        return cli.show(Forgotten(notes=0, messages=0, notice=""), lambda _: _unknown(id))
    done = here.call(users.forget_user, id)
    return cli.show(done, lambda it: f"Forgot {shown(id)}, with {_amounts(it)}. {it.notice}" if known else _unknown(id))


@command("user token 'auth0|65f1AbC' --space support", "user token dana@example.com --expires 15min", group=user)
def user_token(
    cli: Invocation,
    id: UserId,
    expires: Annotated[str, Option(metavar="WHEN", help="A span of up to a day, such as 15min or 8h.")] = "1h",
) -> None:
    """Make a short-lived token that reaches one user's memory alone. It is shown this once."""
    made = cli.here.call(users.user_token, id, expires=expires)
    cli.show(made, lambda it: it.token)
    if made.expires and not cli.json:
        reach = f"It reaches {places.name(made.spaces[0])} until {terminal.when(made.expires)}, and is not shown again."
        terminal.print_text(terminal.dim(f"{reach}\nTo end it sooner: wellkept token revoke {made.id}"), err=True)


def _table(found: Page[User]) -> str:
    rows = [[shown(it.id), str(it.notes), str(it.messages), terminal.when(it.created_at)] for it in found]
    more = [terminal.dim(f"There are more: add --cursor {found.next_cursor}")] if found.next_cursor else []
    return "\n".join([terminal.table(["id", "notes", "messages", "since"], rows), *more])


def _amounts(it: User | Forgotten) -> str:
    return f"{counted(it.notes, 'note')} and {counted(it.messages, 'message')}"


def _unknown(id: str) -> str:
    return f"There is no user {shown(id)} here, so nothing was erased. Ids are compared exactly."
