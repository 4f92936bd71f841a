"""Commands that change notes."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import click

from wellkept.cli import render, terminal
from wellkept.cli.app import IfRevision, Invocation, NotePath, Replaces, Untrusted, Yes, command, json_object
from wellkept.cli.parsing import Argument, Option
from wellkept.local import project
from wellkept.memory.notes.write import Audience, remember as remember_text, write_draft
from wellkept.model import paths
from wellkept.model.content import Draft
from wellkept.model.errors import Invalid, NotFound
from wellkept.model.refs import file_of
from wellkept.model.results import Written
from wellkept.model.times import in_local_zone

Title = Annotated[str | None, Option(metavar="TEXT", help="One line, of up to 200 characters.")]
Kind = Annotated[str | None, Option("--kind", metavar="KIND", help="fact, feedback, project or reference.")]
Refs = Annotated[list[str] | None, Option("--ref", metavar="REF", help="What it is about, such as file:src/app.py.")]
Metadata = Annotated[str | None, Option("--metadata", metavar="JSON", help="An object of your own to keep with it.")]
Pin = Annotated[bool | None, Option("--pin/--no-pin", help="A pinned note is always in the brief.")]


@command(
    'remember "Deploys happen on Tuesdays."',
    'remember "I prefer short answers." --to person',
    """remember "Prefers German." --user dana@example.com --metadata '{"source": "ticket-17"}'""",
)
def remember(
    cli: Invocation,
    text: Annotated[str, Argument(metavar="TEXT", help="The fact.")],
    to: Annotated[Audience, Option(help="Whose memory it goes to.")] = "project",
    title: Title = None,
    kind: Kind = None,
    refs: Refs = None,
    pin: Pin = None,
    metadata: Metadata = None,
    replaces: Replaces = None,
    untrusted: Untrusted = False,
) -> None:
    """Keep a fact, as a note named after its first words."""
    result = cli.here.call(
        remember_text,
        text,
        to=to,
        title=title,
        kind=kind,
        refs=refs,
        pinned=pin,
        metadata=json_object(metadata),
        replaces=replaces,
        untrusted=untrusted,
    )
    cli.show(result, render.written)
    _check_refs(result)


@command(
    'write deploy-profile --body "Deploys need AWS_PROFILE=prod." --pin',
    "write ops/runbook.md --from-file runbook.md --if-revision 3",
    "write --from-file export/knowledge/deploy-profile.md",
    'write soul/tone.md --body "Be brief." --scope template_persona --agent helper',
)
def write(
    cli: Invocation,
    path: Annotated[str | None, Argument(metavar="PATH", help="Without a section, it is under knowledge/.")] = None,
    slug: Annotated[str | None, Option("--slug", metavar="SLUG", help="Stands for knowledge/SLUG.md.")] = None,
    body: Annotated[str | None, Option(metavar="TEXT", help="The note's text.")] = None,
    from_file: Annotated[
        str | None, Option(metavar="FILE", help="Or a file, - for standard input. Its front matter fills in flags.")
    ] = None,
    title: Title = None,
    description: Annotated[str | None, Option(metavar="TEXT", help="What the note is for.")] = None,
    kind: Kind = None,
    refs: Refs = None,
    pin: Pin = None,
    metadata: Metadata = None,
    replaces: Replaces = None,
    expires: Annotated[str | None, Option(metavar="WHEN", help="Its last day, a span such as 30d, or never.")] = None,
    if_revision: IfRevision = None,
    untrusted: Untrusted = False,
    scope: Annotated[
        str | None, Option("--scope", metavar="SCOPE", help="workspace_shared, or template_persona for one agent.")
    ] = None,
    agent: Annotated[str | None, Option(metavar="NAME", help="That agent, by name or id.")] = None,
) -> None:
    """Create a note, or replace its text. Fields that you leave out keep their values."""
    from wellkept.formats import markdown

    if (body is None) == (from_file is None) or (path and slug):
        raise click.BadParameter("give one of --body and --from-file, and at most one of PATH and --slug.")
    path = path if slug is None else paths.from_slug(slug)
    if from_file is None:
        markdown.check_scope(scope or markdown.SHARED, agent)
        draft = Draft("", (body or "").encode(), agent=agent)
    else:
        draft = _from_file(from_file, path, scope, agent)
    title = title or draft.title
    given = {"path": path, "title": title, "description": description, "kind": kind, "refs": refs, "pinned": pin}
    given |= {"expires": expires and in_local_zone(expires, "after")}
    flags: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    flags |= {} if metadata is None else {"metadata": json_object(metadata)}
    draft = replace(draft, **flags)
    if not draft.path and path is None:
        if not title:
            raise Invalid("the note has no name. Give it a PATH, a --slug or a --title.")
        draft = replace(draft, path=paths.slugify(title))
    result = cli.here.call(write_draft, draft, replaces=replaces, if_revision=if_revision, untrusted=untrusted)
    cli.show(result, render.written)
    _check_refs(result)


@command("append kv/log.md $'Checked the invoices.\\n'")
def append(
    cli: Invocation,
    path: NotePath,
    text: Annotated[str, Argument(metavar="TEXT", help="Added exactly as given, with no line end of its own.")],
    if_revision: IfRevision = None,
    untrusted: Untrusted = False,
) -> None:
    """Add text to the end of a note, which is created if it is missing."""
    cli.show(cli.memory.append(path, text, if_revision=if_revision, untrusted=untrusted), render.written)


@command("edit deploy-day --old Tuesdays --new Thursdays")
def edit(
    cli: Invocation,
    path: NotePath,
    old: Annotated[str, Option(metavar="TEXT", help="Text that the note holds exactly once.")],
    new: Annotated[str, Option(metavar="TEXT", help="What takes its place.")],
    if_revision: IfRevision = None,
) -> None:
    """Replace one exact piece of a note's text."""
    cli.show(cli.memory.edit(path, old, new, if_revision=if_revision), render.written)


@command("move runbook ops/runbook.md")
def move(
    cli: Invocation,
    path: NotePath,
    new: Annotated[str, Argument(metavar="NEW", help="The new path.")],
    if_revision: IfRevision = None,
) -> None:
    """Give a note another path. Its id and history stay."""
    cli.show(cli.memory.move(path, new, if_revision=if_revision), render.written)


@command("archive deploy-day")
@command("delete deploy-day", "delete --prefix kv/task-42 --yes")
def delete(
    cli: Invocation,
    path: Annotated[str | None, Argument(metavar="PATH", help="A note's path, slug or id.")] = None,
    prefix: Annotated[str | None, Option("--prefix", metavar="PREFIX", help="Or every note under this one.")] = None,
    replaced_by: Annotated[str | None, Option(metavar="PATH", help="The live note that takes its place.")] = None,
    yes: Yes = False,
    if_revision: IfRevision = None,
) -> None:
    """Take a note out of memory. `restore` brings it back. `delete` and `archive` are the same command."""
    if path is not None and prefix is None:
        cli.show(cli.memory.delete(path, replaced_by=replaced_by, if_revision=if_revision), render.written)
    elif path is not None or prefix is None:
        raise click.BadParameter("give either a PATH or --prefix.")
    elif replaced_by is not None or if_revision is not None:
        raise click.BadParameter("--replaced-by and --if-revision are about one note. Give its PATH, not --prefix.")
    else:
        cli.require_consent(yes, f"archives every note under {prefix}")
        cli.show(cli.memory.delete_prefix(prefix), render.all_written)


def _from_file(name: str, path: str | None, scope: str | None, agent: str | None) -> Draft:
    """Return the draft in a Markdown file, or in standard input for `-`. Without `path`, its name implies one."""
    from wellkept.formats import importer, markdown

    try:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
            data = markdown.read_bytes(file)
    except OSError as error:
        failure = NotFound if isinstance(error, FileNotFoundError) else Invalid
        raise failure(f"{name} cannot be read: {error.strerror}. Check the path.") from None
    defaults = Draft(path or "", b"") if path or name == "-" else importer.defaults_for(Path(name))
    return markdown.parse(data, defaults, scope=scope, agent=agent, exact=True)


def _check_refs(written: Written) -> None:
    """Warn of a `file:` ref that was written from this folder, and not from the project's root."""
    for file in (file_of(it) for it in written.refs if it.startswith("file:")):
        root, here = project.root_for(Path.cwd(), written.space), Path(os.path.normpath(Path.cwd() / file))
        if os.path.lexists(here) and not os.path.lexists(root / file) and here.is_relative_to(root):
            meant = here.relative_to(root).as_posix()
            terminal.warn(f"A ref starts at {root}, so file:{file} matches nothing. Write it again with file:{meant}")
