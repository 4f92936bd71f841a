"""The main figures as an SVG of bar charts, which follows the reader's light or dark theme."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape

from benchmarks.peers.rows import Row, Values
from benchmarks.peers.systems import SYSTEMS

CHARTED = ("recall", "search", "write", "start", "memory", "disk")
MARGIN, PANEL, LABEL, BAR, STEP, HEADING = 20, 430, 180, 165, 22, 30
# The chart has its own background, since a page's theme may not be the system's.
STYLE = """
text { font: 12px system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
.title { font-size: 14px; font-weight: 600 } .hint { font-size: 12px; font-weight: 400; fill: #59636e }
.page { fill: #ffffff } rect.peer { fill: #8c959f } rect.ours { fill: #0969da } text.ours { font-weight: 600 }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .hint { fill: #9198a1 }
  .page { fill: #0d1117 } rect.peer { fill: #656c76 } rect.ours { fill: #4493f8 }
}
"""


def chart(rows: Sequence[Row], figures: Mapping[str, Values]) -> str:
    panels = [(row, figures[row.figure]) for row in rows if row.figure in CHARTED and row.figure in figures]
    tall = HEADING + STEP * max((len(values) for _, values in panels), default=0) + MARGIN
    width, height = 2 * MARGIN + 2 * PANEL, MARGIN + tall * ((len(panels) + 1) // 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" role="img">',
        "<title>Wellkept beside its peers</title>",
        f"<style>{STYLE}</style>",
        f'<rect class="page" width="{width}" height="{height}" rx="8"/>',
    ]
    for at, (row, values) in enumerate(panels):
        place = f"{MARGIN + PANEL * (at % 2)} {MARGIN + tall * (at // 2)}"
        parts += [f'<g transform="translate({place})">', *_panel(row, values), "</g>"]
    return "\n".join([*parts, "</svg>"]) + "\n"


def _panel(row: Row, values: Values) -> Iterator[str]:
    hint = f"{'higher' if row.higher_is_better else 'lower'} is better"
    yield f'<text class="title" y="14">{escape(row.title)}<tspan class="hint" dx="10">{hint}</tspan></text>'
    longest = 1 if row.higher_is_better else max(values.values())
    systems = sorted((SYSTEMS[name] for name in values), key=lambda system: system.is_peer)
    for at, system in enumerate(systems):
        value, top, kind = values[system.name], HEADING + STEP * at, "peer" if system.is_peer else "ours"
        length = max(1, BAR * value / longest)
        yield f'<text class="{kind}" x="{LABEL - 8}" y="{top + 12}" text-anchor="end">{escape(system.label)}</text>'
        yield f'<rect class="{kind}" x="{LABEL}" y="{top}" width="{length:.1f}" height="15" rx="2"/>'
        yield f'<text class="{kind}" x="{LABEL + length + 6:.1f}" y="{top + 12}">{row.show(value)}</text>'
