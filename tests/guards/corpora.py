"""Real text that no guard should refuse. It is kept beside the repository, under its own licences."""

import json
from pathlib import Path

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


def notes() -> list[str]:
    """Each memory or rule file, under the path that it would be given."""
    files = sorted(path for path in (DATA / "notes").rglob("*") if path.is_file())
    return [f"knowledge/{path.name}\n{path.read_text(encoding='utf-8')}" for path in files]


def turns() -> list[str]:
    """Each turn of the LoCoMo conversations."""
    samples = [sample for path in sorted((DATA / "locomo").glob("*.json")) for sample in json.loads(path.read_bytes())]
    sessions = [part for sample in samples for part in sample["conversation"].values() if isinstance(part, list)]
    return [turn["text"] for session in sessions for turn in session]
