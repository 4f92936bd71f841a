"""The REST API's addresses. Arguments, results and their schemas all come from the operations."""

from wellkept.memory.access import accounts, public
from wellkept.memory.catalog import OPERATIONS
from wellkept.memory.core.operation import Signature

PREFIX = "/api/v1"
DEFAULT_LIMIT = 100
"""How many items a list gives when the request names no limit."""

_DECLARED = [(it.route.split(), it) for it in OPERATIONS.values() if it.route]
ROUTES = [(method, path.replace("{path}", "{path:path}"), it) for (method, path), it in _DECLARED]
"""Each route's method, path and operation. Other operations serve hooks and folders, through `/batch`."""

OPEN_ROUTES = [
    ("POST", "/sign-in", Signature(accounts.sign_in, "sign_in", "name password purpose")),
    ("POST", "/join", Signature(accounts.redeem, "redeem", "code password purpose")),
    ("GET", "/public/notes", Signature(public.public_notes, "public_notes", "space limit cursor")),
    ("GET", "/public/notes/{path:path}", Signature(public.public_note, "public_note", "space path")),
]
"""The method, path and signature of each route that needs no token."""
