"""An import's report for a person: what did not fit or was replaced, then each note, then the files left out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from wellkept.cli import render
from wellkept.cli.terminal import coloured, dim, line
from wellkept.memory.notes.transfer import NOT_IMPORTED
from wellkept.model.results import Outcome, Report
from wellkept.text.counts import counted

MAX_NAMED = 50


def imported(report: Report, format: str, split: bool = False) -> str:
    """Return the text for an import's report, with advice to use --split where that would help."""
    # The reason is the same for all that do not fit, so it is given once.
    items = [replace(it, reason="it does not fit") if it.code == "full" else it for it in report.items]
    lines = [*_warnings(report), *([] if format == "markdown" else [dim(f"Format: {format}")])]
    lines += [render.report(replace(report, items=tuple(items)), dry_run=not report.run), *_skipped(report.skipped)]
    if not split and any(it.code == "too_large" and "max_size" in str(it.reason) for it in report.items):
        lines.append("To split large notes at their headings, import again with --split.")
    return "\n".join(lines)


def _warnings(report: Report) -> Iterator[str]:
    for reason, names in _by_reason([it for it in report.items if it.code == "full"]).items():
        problem = f"{len(names)} of {counted(len(report.items), 'note')} {'did' if report.run else 'would'} not fit:"
        yield f"{coloured(problem, 'red')} {line(reason)}"
    if archived := [path for it in report.items for path in it.archived]:
        done = f"{'Archived' if report.run else 'Would archive'} {counted(len(archived), 'note')} to make room:"
        yield f"{coloured(done, 'yellow')} {', '.join(_first(archived))}"
    if replaced := [it.path for it in report.items if it.status == "live" and NOT_IMPORTED in (it.reason or "")]:
        done = f"{'Replaced' if report.run else 'Would replace'} {counted(len(replaced), 'note')} that no import made:"
        yield f"{coloured(done, 'yellow')} {', '.join(_first(replaced))}"


def _skipped(skipped: Sequence[Outcome]) -> Iterator[str]:
    for reason, names in _by_reason(skipped).items():
        yield f"{coloured(f'Skipped {len(names)}:', 'yellow')} {line(reason)}"
        yield from (f"  {it}" for it in _first(names))


def _by_reason(items: Sequence[Outcome]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for it in items:
        found[it.reason or ""].append(it.path)
    return found


def _first(names: list[str]) -> list[str]:
    more = [f"and {len(names) - MAX_NAMED} more, which --json lists"] if len(names) > MAX_NAMED else []
    return [*map(line, names[:MAX_NAMED]), *more]
