"""The body of a webhook's message. It is made of counts and names from the event log, which holds no note's text."""

import html
from urllib.parse import urlencode

import msgspec

from wellkept.model.names import lineage
from wellkept.model.webhooks import ACTIONS, Endpoint, Message
from wellkept.store import revisions, webhooks
from wellkept.store.db.database import Transaction
from wellkept.text.counts import counted

_SENTENCES = {
    "proposal.created": "{who} made {proposals} in {where}.",
    "proposal.confirmed": "{who} confirmed {proposals} in {where}.",
    "proposal.rejected": "{who} rejected {proposals} in {where}.",
    "note.quarantined": "{who} put {notes} in the quarantine of {where}.",
    "note.changed": "{who} changed {notes} in {where}.",
    "run.undone": "{who} undid a run in {where}.",
    "webhook.test": "This is a test of the webhook for {where}.",
}


def compose(db: Transaction, endpoint: Endpoint, message: Message, server: str) -> str:
    """Return a message's JSON in its webhook's format. `server` is the address at which people reach the web app."""
    tally = webhooks.tally(db, endpoint, message, ACTIONS.get(message.type, ()))
    space = tally.spaces[0] if len(tally.spaces) == 1 else endpoint.space
    queues = revisions.pending_around(db, space).items()
    pending = sum(count for name, count in queues if space in lineage(name) and not name.startswith("@"))
    who = ", ".join(tally.authors) + ("" if tally.launcher in (None, *tally.authors) else f" for {tally.launcher}")
    amounts = {"proposals": counted(tally.notes, "proposal"), "notes": counted(tally.notes, "note")}
    summary = _SENTENCES[message.type].format(who=who, where=space, **amounts)
    page = "activity" if message.type in ("note.changed", "run.undone") else "review"
    link = f"{server}/{page}?{urlencode({'space': space}, safe='/')}"
    if endpoint.format == "slack":
        waits = f" {pending} waiting for review." if pending and page == "review" else ""
        text = f"{html.escape(summary, quote=False)}{waits} <{link}|Open Wellkept>"
        return msgspec.json.encode({"text": text}).decode()
    data = {"space": space, "count": tally.notes, "authors": tally.authors, "launcher": tally.launcher}
    data |= {"run": tally.run, "pending": pending, "summary": summary, "link": link}
    at = tally.at or message.created_at
    return msgspec.json.encode({"type": message.type, "timestamp": at, "data": data}).decode()
