"""The REST API's addresses. Arguments, results and their schemas all come from the operations."""

from wellkept.memory.access import accounts, public
from wellkept.memory.catalog import OPERATIONS
from wellkept.memory.core.operation import Signature

PREFIX = "/api/v1"
DEFAULT_LIMIT = 100
"""How many items a list gives when the request names no limit."""

_TABLE = """
    GET     /notes                      list_notes
    POST    /notes                      remember
    DELETE  /notes                      delete_prefix
    GET     /notes/{path:path}          read
    PUT     /notes/{path:path}          write
    PATCH   /notes/{path:path}          edit
    DELETE  /notes/{path:path}          delete
    POST    /append/{path:path}         append
    POST    /move/{path:path}           move
    PUT     /files/{path:path}          attach
    POST    /reaffirm/{path:path}       reaffirm
    POST    /log                        log
    GET     /search                     search
    GET     /brief                      brief

    GET     /pending                    pending
    POST    /confirm                    confirm
    POST    /amend                      amend
    POST    /reject                     reject
    POST    /withdraw                   withdraw
    GET     /quarantine                 quarantine
    POST    /promote                    promote

    GET     /history/{path:path}        history
    POST    /restore/{path:path}        restore
    POST    /erase/{path:path}          erase
    GET     /runs                       activity
    POST    /runs                       start_run
    POST    /runs/{run}/undo            undo
    POST    /run/token                  run_token
    POST    /run/end                    end_run
    GET     /exposure/{path:path}       exposure
    GET     /health                     health
    GET     /overlaps                   overlaps
    POST    /tidy                       tidy
    GET     /suggestions                list_suggestions
    POST    /suggestions/{id}/accept    accept_suggestion
    DELETE  /suggestions/{id}           dismiss_suggestion
    GET     /audit                      audit
    GET     /changes                    changes

    POST    /import                     import_drafts
    GET     /export                     export_page
    POST    /index                      index_some
    GET     /verify                     verify
    POST    /rebuild                    rebuild
    DELETE  /index                      drop_vectors

    GET     /spaces                     list_spaces
    POST    /spaces                     create_space
    GET     /space                      info
    PATCH   /space                      configure
    DELETE  /space                      delete_space
    GET     /members                    members
    PUT     /members/{name}             add_member
    DELETE  /members/{name}             remove_member
    DELETE  /principals/{name}          remove_principal
    POST    /invitations                invite
    GET     /me                         whoami
    GET     /tokens                     list_tokens
    POST    /tokens                     create_token
    DELETE  /tokens/{id}                revoke_token
    GET     /secrets                    list_secrets
    PUT     /secrets/{name}             set_secret
    DELETE  /secrets/{name}             delete_secret
    POST    /run/secrets                reveal_secrets
"""

_ROWS = [line.split() for line in _TABLE.splitlines() if line]
ROUTES = [(method, path, OPERATIONS[name]) for method, path, name in _ROWS]
"""Each route's method, path and operation. Other operations serve hooks and folders, through `/batch`."""

OPEN_ROUTES = [
    ("POST", "/sign-in", Signature(accounts.sign_in, "sign_in", "name password purpose")),
    ("POST", "/join", Signature(accounts.redeem, "redeem", "code password purpose")),
    ("GET", "/public/notes", Signature(public.public_notes, "public_notes", "space limit cursor")),
    ("GET", "/public/notes/{path:path}", Signature(public.public_note, "public_note", "space path")),
]
"""The method, path and signature of each route that needs no token."""
