"""The figures as a Markdown table."""

from collections.abc import Mapping, Sequence

from benchmarks.peers.rows import Lead, Row, Values, lead, number
from benchmarks.peers.systems import SYSTEMS, System

LEGEND = (
    "In brackets: the figure divided by the best peer's. "
    "The lead is Wellkept's smallest over any peer, each through the same kind of interface."
)
COUNTS = {
    "empty_searches": "searches found nothing and were not timed",
    "empty_searches_large": "searches of the large store found nothing and were not timed",
    "missed_by_meaning": "notes were never found by their paraphrase",
}


def table(rows: Sequence[Row], systems: Sequence[System], figures: Mapping[str, Values]) -> str:
    lines = [
        ["Measure", *(system.label for system in systems), "Target", "Holds"],
        ["---", *["--:"] * len(systems), "---", "---"],
    ]
    for row in rows:
        if values := figures.get(row.figure):
            lines.append([row.title, *(_cell(row, values, it.name) for it in systems), *_verdict(row, values)])
    remarks = [
        f"{SYSTEMS[name].label}: {count} {words}."
        for figure, words in COUNTS.items()
        for name, count in figures.get(figure, {}).items()
        if count
    ]
    return "\n".join([*(f"| {' | '.join(line)} |" for line in lines), "", LEGEND, *remarks]) + "\n"


def _cell(row: Row, values: Values, name: str) -> str:
    if name not in values:
        return "–"
    peers = [value for other, value in values.items() if SYSTEMS[other].is_peer]
    best = (max if row.higher_is_better else min)(peers, default=0)
    return row.show(values[name]) + (f" ({number(values[name] / best)}×)" if best else "")


def _verdict(row: Row, values: Values) -> list[str]:
    if row.target is None:
        return ["", ""]
    verdict = {True: "yes", False: "**no**", None: "not all ran"}[row.target.holds(values)]
    if isinstance(row.target, Lead) and (least := lead(values)):
        verdict += f", lead {number(least)}×"
    return [row.target.words, verdict]
