"""Settings of a space itself: policy, guard rules, secrets, and moving its notes in and out."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.datastructures import UploadFile
from starlette.responses import Response

from wellkept import transfer
from wellkept.handle import Handle
from wellkept.memory import secrets, spaces
from wellkept.model import paths
from wellkept.model.errors import Invalid
from wellkept.model.policy import Setting
from wellkept.web.page import page
from wellkept.web.visit import Visit

_SWITCHES = ("review", "inherit", "public")
_VALUES = ("max_size", "when_full", "brief_budget", "memory", "capture", "capture_every")
_OPTIONAL = ("max_notes", "max_pending", "capture_model")


@page("/settings/policy")
def policy(visit: Visit) -> Response:
    return visit.render("policy.html")


@policy.action
def save(visit: Visit) -> Response:
    settings: dict[str, Setting] = {name: name in visit.form for name in _SWITCHES}
    settings |= {name: visit.text(name) for name in _VALUES}
    settings |= {name: visit.text(name).strip() or "none" for name in _OPTIONAL}
    settings["review_sections"] = [str(it) for it in visit.form.getlist("review_sections")]
    visit.call(spaces.configure, settings)
    return visit.done("Saved the policy.")


@policy.action
def delete(visit: Visit) -> Response:
    if visit.text("sure").strip() != visit.info.name:
        raise Invalid("nothing was deleted. Type the space's name to confirm.")
    return visit.done(f"Deleted {visit.call(spaces.delete_space).name}.", to=visit.url("/", space=None))


@page("/settings/guards")
def guards(visit: Visit) -> Response:
    return visit.render("guards.html")


@guards.action
def save_rules(visit: Visit) -> Response:
    visit.call(spaces.configure, {name: visit.text(name).splitlines() for name in ("keywords", "patterns")})
    return visit.done("Saved the rules.")


@page("/settings/secrets")
def vault(visit: Visit) -> Response:
    return visit.render("secrets.html", secrets=visit.call(secrets.list_secrets))


@vault.action
def keep(visit: Visit) -> Response:
    return visit.done(f"Saved {visit.call(secrets.set_secret, visit.text('name').strip(), visit.text('value')).name}.")


@vault.action
def forget(visit: Visit) -> Response:
    return visit.done(f"Deleted {visit.call(secrets.delete_secret, visit.text('name')).name}.")


@page("/settings/data")
def data(visit: Visit) -> Response:
    return visit.render("data.html", report=None)


@data.action
def export(visit: Visit) -> Response:
    name = paths.slugify(visit.info.name)
    return exported(visit, visit.within(visit.space), name, as_json=visit.text("format") == "json")


@data.action
def bring_in(visit: Visit) -> Response:
    uploads = [it for it in visit.form.getlist("files") if isinstance(it, UploadFile) and it.filename]
    if not uploads:
        raise Invalid("no file was chosen. Choose files, or a folder.")
    with TemporaryDirectory(prefix="wellkept-") as scratch:
        files = [_save(upload, Path(scratch, "upload")) for upload in uploads]
        # A browser puts the chosen folder's own name before each path.
        tops = {Path(scratch, *file.relative_to(scratch).parts[:2]) for file in files}
        source = tops.pop() if len(tops) == 1 else Path(scratch, "upload")
        try:
            report = transfer.import_notes(visit.within(visit.space), source, "untrusted" in visit.form, None)
        except Invalid as error:
            raise Invalid(error.message.replace(f"{scratch}/", "the ")) from None
    return visit.render("data.html", report=report)


def exported(visit: Visit, memory: Handle, name: str, *, as_json: bool) -> Response:
    with TemporaryDirectory(prefix="wellkept-") as scratch:
        transfer.export(memory, target := Path(scratch, name + ".json" * as_json), None)
        file = target if as_json else Path(shutil.make_archive(str(target), "zip", target))
        return visit.download(file.read_bytes(), file.name)


def _save(upload: UploadFile, folder: Path) -> Path:
    parts = str(upload.filename).replace("\\", "/").split("/")
    try:
        if any(part in ("", ".", "..") or ":" in part for part in parts):
            raise ValueError
        (file := folder.joinpath(*parts)).parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as opened:
            shutil.copyfileobj(upload.file, opened)
    except (OSError, ValueError):
        raise Invalid("a file's name cannot be used, or two files share one. Rename it, and try again.") from None
    return file
