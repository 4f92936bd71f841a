"""What each command and flag that a message names is in Python and over REST.

Messages are written for the command line. A flag is listed with the words around it, since its equivalent depends on
the operation. The first row that fits is taken, and a test fails if a message needs a row that is not here.
"""

from typing import NamedTuple


class Equivalent(NamedTuple):
    """Words of a message, and what to say in their place. None is for words that suit that caller, or never reach them.

    In `said`, `$space`, `$name`, `$value`, `$path` and `$url` stand for what varies. The other two may repeat those,
    and `$memory` is the `Memory` and `$query` the query string for `$space`, or else for the space of the call.
    """

    said: str
    python: str | None
    rest: str | None = None


_API = "/api/v1"
_SET = f'PATCH {_API}/space$query with {{"settings": {{"$name": %s}}}}'
_CREATE = 'store.space("$space", create=True)', f'POST {_API}/spaces with {{"name": "$space"}}'

_COMMANDS = [
    Equivalent("wellkept space set $space $name=on", '$memory.configure({"$name": True})', _SET % "true"),
    Equivalent("wellkept space set $space $name=$value", '$memory.configure({"$name": …})', _SET % "…"),
    Equivalent("`wellkept space set`", "its `configure` method", f"`PATCH {_API}/space`"),
    Equivalent(
        "wellkept space move $space $name",
        '$memory.move_space("$name")',
        f'POST {_API}/space/move$query with {{"new_name": "$name"}}',
    ),
    Equivalent("wellkept space list", "store.spaces()", f"GET {_API}/spaces"),
    Equivalent("to run: wellkept space create $space", *(f"to call: {it}" for it in _CREATE)),
    Equivalent("wellkept space create $space", *_CREATE),
    Equivalent(
        "wellkept member add $name --role $value --space $space",
        '$memory.add_member("$name", "$value")',
        f'PUT {_API}/members/$name_in_url$query with {{"role": "$value"}}',
    ),
    Equivalent(
        "wellkept member add $name --role ROLE",
        '$memory.add_member("$name", role)',
        f'PUT {_API}/members/$name_in_url$query with {{"role": …}}',
    ),
    Equivalent(
        "wellkept member add $name --agent",
        'store.space(…).add_member("$name", "contributor", agent=True)',
        f'PUT {_API}/members/$name_in_url?space=… with {{"role": "contributor", "agent": true}}',
    ),
    Equivalent(
        "run `wellkept member remove $name --everywhere`",
        'call `store.remove_principal("$name")`',
        f"call `DELETE {_API}/principals/$name_in_url`",
    ),
    Equivalent("wellkept member list", "$memory.members()", f"GET {_API}/members$query"),
    Equivalent("wellkept token list", "store.tokens()", f"GET {_API}/tokens"),
    Equivalent(
        "wellkept token create $name",
        'store.create_token("$name")',
        f'POST {_API}/tokens with {{"principal": "$name"}}',
    ),
    Equivalent(
        "Run `wellkept login` for a new one",
        "Ask for a new one, which `store.create_token` makes, or `memory.user_token` for a user",
        f"Ask for a new one, which `POST {_API}/tokens` makes, or `POST {_API}/users/token` for a user",
    ),
    Equivalent("run: wellkept login $url", "give one to `wellkept.open` as `token`."),
    Equivalent("run `wellkept login` again", "give `wellkept.open` the server's address and a `token`"),
    Equivalent("wellkept secret set $name", '$memory.set_secret("$name", value)', f"PUT {_API}/secrets/$name$query"),
    Equivalent(
        "run: wellkept secret delete $name",
        'call: $memory.delete_secret("$name")',
        f"call: DELETE {_API}/secrets/$name$query",
    ),
    Equivalent("wellkept activity", "$memory.activity()", f"GET {_API}/runs$query"),
    Equivalent("wellkept pending", "$memory.pending()", f"GET {_API}/pending$query"),
    Equivalent("wellkept quarantine", "$memory.quarantine()", f"GET {_API}/quarantine$query"),
    Equivalent("wellkept reject", "$memory.reject(…)", f"POST {_API}/reject$query"),
    Equivalent("wellkept suggestions", "store.suggestions()", f"GET {_API}/suggestions"),
    Equivalent("wellkept webhook list", "$memory.webhooks()", f"GET {_API}/webhooks$query"),
    Equivalent(
        "wellkept restore $path --space $space", '$memory.restore("$path")', f"POST {_API}/restore/$path_in_url$query"
    ),
    Equivalent("wellkept archive $space:$path", '$memory.delete("$path")', f"DELETE {_API}/notes/$path_in_url$query"),
    Equivalent("wellkept erase ID", "store.space(…).erase(id)", f"POST {_API}/erase/ID?space=…"),
    Equivalent(
        "wellkept verify --repair", "store.verify(repair=True)", f'POST {_API}/rebuild with {{"wanted": [its space]}}'
    ),
    Equivalent("`wellkept reindex`", "`$memory.index()`", f"`POST {_API}/index`, repeated until none remain,"),
    Equivalent("See the formats: wellkept import --help", "The guide to importing lists the formats."),
]

_IN_WORDS = {
    "bring back a backup with `wellkept recover`": "have whoever runs it recover a backup from their shell",
    "Run `wellkept backup`, and `wellkept recover` into": "Whoever runs it can, from their shell, move its backup into",
    "To take a conversation out of it: wellkept conversations forget ID": (
        "Its person can take a conversation out of it from their shell."
    ),
    "which `wellkept sync` keeps in step": "which its memory folder keeps in step with the store",
    "delete it and run `wellkept init`": "delete it and set the project up again from a shell",
}
"""What only a shell can do."""

_FLAGS = [
    Equivalent("with --untrusted", "with `untrusted=True`", 'with `"untrusted": true`'),
    Equivalent("import with --mask", "import with `mask=True`", 'import with `"mask": true`'),
    Equivalent("Import with --make-room", "Import with `make_room=True`", 'Import with `"make_room": true`'),
    Equivalent("with --share", "with `share=True`"),
    Equivalent("add --format markdown", 'add `format="markdown"`'),
    Equivalent("another with --format", "another as `format`"),
    Equivalent("with --agent, or agent: in the file", "with agent: in the file"),
    Equivalent("`write --agent NAME`", "`$memory.write(…, agent=name)`", f"`PUT {_API}/notes/…$query` with an `agent`"),
    Equivalent("Use --skip-conflicts", 'Use `conflicts="skip"`', 'Use `"conflicts": "skip"`'),
    Equivalent("or --force to undo", 'or `conflicts="force"` to undo', 'or `"conflicts": "force"` to undo'),
    Equivalent("give --if-revision $value", "give `if_revision=$value`", 'give `"if_revision": $value`'),
    Equivalent(
        "its --revision from `history`", "its `revision` from `history`", f"its `revision` from `GET {_API}/history/…`"
    ),
    Equivalent(
        "`list --as-of`, or its `history`",
        "`$memory.list(as_of=…)`, or its `history`",
        f"`GET {_API}/notes$query` with `as_of`, or `GET {_API}/history/…`",
    ),
    Equivalent("Leave out --run", "Leave the run", "Leave out the Wellkept-Run header"),
    Equivalent("Leave out --as", "Leave out `acting_as`"),
    Equivalent("Export each user with --user ID", "Export each with `memory.user(id).export(…)`"),
    Equivalent("with --user ID", "with `memory.user(id)`", "with `?user=ID`"),
    Equivalent("with --space or", "with `store.space(name)` or"),
    Equivalent("with --space $space", "with `$memory`", "with `$query`"),
    Equivalent("with --space", "with `store.space(name)`", "with `?space=NAME`"),
    Equivalent("or use --space", "or use `store.space(name)`", "or use `?space=NAME`"),
]

# These are also the names of methods.
_BARE_COMMANDS = [
    Equivalent("with `search` or `list`", None, f"with `GET {_API}/search$query` or `GET {_API}/notes$query`"),
    Equivalent(
        "with `edit`, or choose to overwrite it",
        "with `edit`, or give `overwrite=True`",
        f'with `PATCH {_API}/notes/…`, or give `"overwrite": true`',
    ),
    Equivalent("use `append`", None, f"use `POST {_API}/append/…`"),
    Equivalent("See `history`", None, f"See `GET {_API}/history/…`"),
]

EQUIVALENTS = [*_COMMANDS, *(Equivalent(said, it, it) for said, it in _IN_WORDS.items()), *_FLAGS, *_BARE_COMMANDS]
