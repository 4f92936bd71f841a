"""Moving a space's notes in and out as files."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.datastructures import UploadFile
from starlette.responses import Response

from wellkept.api.client import Client
from wellkept.local import import_export
from wellkept.model import paths
from wellkept.model.errors import Invalid
from wellkept.web.page import page
from wellkept.web.visit import Visit, attachment


@page("/settings/data")
def data(visit: Visit) -> Response:
    return visit.render("data.html", report=None)


@data.action
def export(visit: Visit) -> Response:
    name = paths.slugify(visit.info.name)
    return export_response(visit.client_in(visit.space), name, as_json=visit.text("format") == "json")


@data.action
def import_files(visit: Visit) -> Response:
    uploads = [it for it in visit.form.getlist("files") if isinstance(it, UploadFile) and it.filename]
    if not uploads:
        raise Invalid("no file was chosen. Choose files, or a folder.")
    with TemporaryDirectory(prefix="wellkept-") as scratch:
        files = [_save(upload, Path(scratch, "upload")) for upload in uploads]
        # A browser puts the chosen folder's own name before each path.
        tops = {Path(scratch, *file.relative_to(scratch).parts[:2]) for file in files}
        source = tops.pop() if len(tops) == 1 else Path(scratch, "upload")
        try:
            report = visit.client_in(visit.space).import_notes(source, untrusted="untrusted" in visit.form)
        except Invalid as error:
            raise Invalid(error.message.replace(f"{scratch}/", "the ")) from None
    return visit.render("data.html", report=report)


def export_response(client: Client, name: str, *, as_json: bool) -> Response:
    """Return the client's space as a download: one JSON file, or a zip of Markdown files."""
    with TemporaryDirectory(prefix="wellkept-") as scratch:
        target = Path(scratch, f"{name}.json" if as_json else name)
        import_export.export(client, target, None)
        file = target if as_json else Path(shutil.make_archive(str(target), "zip", target))
        return Response(file.read_bytes(), 200, attachment(file.name), "application/octet-stream")


def _save(upload: UploadFile, folder: Path) -> Path:
    """Write an upload under its own relative name in a folder, and return its path."""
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
