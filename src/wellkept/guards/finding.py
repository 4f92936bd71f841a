"""What a guard reports."""

from collections.abc import Iterable
from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Finding:
    """A match of `rule` at `text[start:end]`. It holds none of that text, so it is safe to log."""

    rule: str
    start: int
    end: int


def merge(findings: Iterable[Finding]) -> list[Finding]:
    """Sort findings and join those that overlap, under the name of the earliest."""
    merged: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: finding.start):
        if merged and finding.start < merged[-1].end:
            merged[-1] = replace(merged[-1], end=max(merged[-1].end, finding.end))
        else:
            merged.append(finding)
    return merged
