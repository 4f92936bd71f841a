"""LoCoMo (Maharana et al., 2024), turn by turn. Its authors' annotators labelled the questions and evidence."""

import json
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count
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
    answer: str


@dataclass(frozen=True)
class Conversation:
    name: str
    turns: list[Turn]
    questions: list[Question]


def load(path: Path = DATA) -> list[Conversation]:
    return [_conversation(sample) for sample in json.loads(Path(path).read_text("utf-8"))]


def in_bursts(conversation: Conversation) -> Conversation:
    """The conversation as people type in a chat, a message for each sentence, so that speakers no longer alternate.

    Of a turn that is evidence, the evidence is now the sentence that shares most words with the question and answer.
    """
    ids = map(str, count())
    split = {
        turn.id: [replace(turn, id=next(ids), text=it) for it in re.split(r"(?<=[.!?]) +(?=\S)", turn.text)]
        for turn in conversation.turns
    }

    def evidence(question: Question) -> frozenset[str]:
        def shared(message: Turn) -> tuple[int, int]:
            words = _words(message.text)
            return 2 * len(words & _words(question.answer)) + len(words & _words(question.text)), len(words)

        return frozenset(max(split[id], key=shared).id for id in question.evidence)

    questions = [replace(it, evidence=evidence(it)) for it in conversation.questions]
    return Conversation(f"{conversation.name}-bursts", [it for found in split.values() for it in found], questions)


def _words(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{4,}", text.lower())}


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
        Question(str(qa["question"]), evidence, qa["category"], str(qa.get("answer", "")))
        for qa in sample["qa"]
        if qa["category"] in (1, 2, 3, 4)
        if (evidence := frozenset(re.findall(r"D\d+:\d+", " ".join(qa.get("evidence", [])))) & ids)
    ]
    return Conversation(sample["sample_id"], turns, questions)
