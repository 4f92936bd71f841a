"""Settings of a space itself: policy, guard rules and secrets."""

from starlette.responses import Response

from wellkept.memory.access import secrets, spaces
from wellkept.model.administration import Secret
from wellkept.model.errors import Invalid
from wellkept.model.policy import Setting
from wellkept.web import forms
from wellkept.web.page import page
from wellkept.web.visit import Visit

_SWITCHES = ("review", "inherit", "public")
_VALUES = ("max_size", "when_full", "brief_budget", "capture", "capture_every")
_OPTIONAL = ("max_notes", "max_pending", "capture_model", "conversation_days", "message_days")
_SECTIONS = ("kv", "chat", "files")


@page("/settings/policy")
def policy(visit: Visit) -> Response:
    return visit.render("policy.html", form=_fields(visit, "save"))


def _fields(visit: Visit, action: str) -> forms.Fields:
    """Return the whole policy as fields. Each of its two forms has only some, but is refused for a change to any."""
    now = visit.info.policy
    values = {name: getattr(now, name) for name in (*_SWITCHES, *_VALUES, *_OPTIONAL, "keywords", "patterns")}
    values |= {f"review_{it}": it in now.review_sections for it in _SECTIONS}
    return forms.fields(visit, action, memory={None: "inherit", True: "on", False: "off"}[now.memory], **values)


@policy.action
def save(visit: Visit) -> Response:
    settings: dict[str, Setting] = {name: name in visit.form for name in _SWITCHES}
    settings |= {name: visit.text(name) for name in (*_VALUES, "memory")}
    settings |= {name: visit.text(name).strip() or "none" for name in _OPTIONAL}
    settings["review_sections"] = [it for it in _SECTIONS if f"review_{it}" in visit.form]
    visit.change(spaces.configure, settings)
    return visit.done("Saved the policy.")


@policy.action
def delete(visit: Visit) -> Response:
    if visit.text("sure").strip() != visit.info.name:
        raise Invalid("nothing was deleted. Type the space's name to confirm.")
    deleted = visit.change(spaces.delete_space)
    return visit.done(f"Deleted {deleted.name}.", to=visit.url("/", space=None))


@page("/settings/guards")
def guards(visit: Visit) -> Response:
    return visit.render("guards.html", form=_fields(visit, "save_rules"))


@guards.action
def save_rules(visit: Visit) -> Response:
    visit.change(spaces.configure, {name: visit.text(name).splitlines() for name in ("keywords", "patterns")})
    return visit.done("Saved the rules.")


@page("/settings/secrets")
def secrets_page(visit: Visit, saved: Secret | None = None) -> Response:
    """List the secrets, with what there is to say of one that has just been `saved`."""
    return visit.render("secrets.html", secrets=visit.call(secrets.list_secrets), saved=saved)


@secrets_page.action
def set_secret(visit: Visit) -> Response:
    secret = visit.change(secrets.set_secret, visit.text("name").strip(), visit.text("value"))
    if secret.warning or secret.found_in:
        return secrets_page.view(visit, secret)
    return visit.done(f"Saved {secret.name}.")


@secrets_page.action
def delete_secret(visit: Visit) -> Response:
    secret = visit.change(secrets.delete_secret, visit.text("name"))
    return visit.done(f"Deleted {secret.name}.")
