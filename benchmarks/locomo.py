"""LoCoMo (Maharana et al., 2024), turn by turn. Its authors' annotators labelled the questions and evidence."""

import json
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

DATA = Path(__file__).parents[2] / "shared/data/locomo/locomo-first-five.json"


@dataclass(frozen=True)
class Turn:
    id: str
    thread: str
    speaker: str
    time: str
    text: str


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]
    category: int


@dataclass(frozen=True)
class Conversation:
    name: str
    turns: list[Turn]
    questions: list[Question]


def load(path: Path = DATA) -> list[Conversation]:
    return [_conversation(sample) for sample in json.loads(Path(path).read_text("utf-8"))]


def recall(found: Iterable[str], evidence: Collection[str]) -> float:
    return len(set(found) & set(evidence)) / len(evidence)


def _conversation(sample: dict) -> Conversation:
    sittings, turns = sample["conversation"], []
    for thread in sorted((it for it in sittings if re.fullmatch(r"session_\d+", it)), key=lambda it: int(it[8:])):
        time = datetime.strptime(sittings[f"{thread}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in sittings[thread]:
            image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            turns.append(Turn(turn["dia_id"], thread, turn["speaker"], time.isoformat(), turn["text"] + image))
    ids = {turn.id for turn in turns}
    questions = [
        Question(str(qa["question"]), evidence, qa["category"])
        for qa in sample["qa"]
        if qa["category"] in (1, 2, 3, 4)
        if (evidence := frozenset(re.findall(r"D\d+:\d+", " ".join(qa.get("evidence", [])))) & ids)
    ]
    return Conversation(sample["sample_id"], turns, questions)
