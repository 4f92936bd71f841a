"""The figures that are reported, each with its unit and its target."""

from collections.abc import Mapping
from dataclasses import dataclass

from benchmarks.peers.systems import SYSTEMS

Values = Mapping[str, float]
"""One figure, by system."""


@dataclass(frozen=True)
class Bound:
    """A limit on Wellkept's own figure."""

    words: str
    least: float = 0
    most: float = float("inf")

    def holds(self, values: Values) -> bool | None:
        ours = [value for name, value in values.items() if not SYSTEMS[name].is_peer]
        return all(self.least <= value <= self.most for value in ours) if ours else None


@dataclass(frozen=True)
class Lead:
    """How many times smaller than every peer's figure Wellkept's must be."""

    words: str
    times: float

    def holds(self, values: Values) -> bool | None:
        """None if it holds against those that ran, but some did not."""
        if (least := lead(values)) is not None and least < self.times:
            return False
        return True if values.keys() == SYSTEMS.keys() else None


def lead(values: Values) -> float | None:
    """The smallest ratio of a peer's figure to Wellkept's through the same kind of interface."""
    ours = {SYSTEMS[name].client.interface: value for name, value in values.items() if not SYSTEMS[name].is_peer}
    peers = [(SYSTEMS[name].client.interface, value) for name, value in values.items() if SYSTEMS[name].is_peer]
    return min((value / ours[interface] for interface, value in peers if interface in ours), default=None)


@dataclass(frozen=True)
class Row:
    figure: str
    title: str
    unit: str
    target: Bound | Lead | None = None
    higher_is_better: bool = False

    def show(self, value: float) -> str:
        if not self.unit:
            return f"{value:.3f}"
        value *= {"ms": 1e3, "KB": 1e-3, "MB": 1e-6}.get(self.unit, 1)
        return f"{number(value)}{'' if self.unit == '×' else ' '}{self.unit}"


def number(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def rows(notes: int, large: int) -> list[Row]:
    growth = f"from {notes:,} to {large:,} notes"
    return [
        Row("recall", "LoCoMo recall@10", "", Bound("0.85 or more", least=0.85), higher_is_better=True),
        Row("recall_no_model", "LoCoMo recall@10, model off", "", Bound("0.77 or more", least=0.77), True),
        Row("search", f"Search p50, {notes:,} notes", "ms", Lead("4× faster", 4)),
        Row("write", f"Write p50, {notes:,} notes", "ms", Lead("3× faster", 3)),
        Row("meaning", "From a write until found by meaning", "ms"),
        Row("start", "Start to first result", "s", Lead("2× faster", 2)),
        Row("search_large", f"Search p50, {large:,} notes", "ms"),
        Row("search_growth", f"Search p50 {growth}", "×", Bound("3× at most", most=3)),
        Row("write_large", f"Write p50, {large:,} notes", "ms"),
        Row("write_growth", f"Write p50 {growth}", "×", Bound("1.5× at most", most=1.5)),
        Row("memory", f"Memory, {notes:,} notes", "MB", Lead("below every peer", 1)),
        Row("disk", "Disk per note", "KB"),
        Row("install", "Install, without the embedding model", "MB"),
    ]
