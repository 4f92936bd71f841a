"""The notes and queries, the same for every system and on every run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from random import Random

from benchmarks.locomo import Conversation, Turn

SPARE = 1000
"""Notes that no store is filled with, for the timed writes."""

PARAPHRASES = [
    ("The physician prescribed antibiotics for my infection.", "doctor gave medicine against bacteria"),
    ("Our automobile needs its tyres replaced.", "car requires new wheels"),
    ("The aeroplane departure was postponed by fog.", "flight delayed, misty weather"),
    ("The attorney billed us for the lawsuit.", "lawyer fees from court case"),
    ("An earthquake destroyed several buildings.", "seismic tremor collapsed houses"),
    ("The laptop battery drains rapidly.", "notebook computer loses charge fast"),
    ("Burglars stole the jewellery.", "thieves robbed necklaces and rings"),
]
"""Model-written notes, each with a query that shares no word with it."""


@dataclass(frozen=True)
class Corpus:
    conversations: Sequence[Conversation]

    def notes(self, count: int) -> list[str]:
        return self._distinct(SPARE + count)[SPARE:]

    def new_notes(self) -> list[str]:
        return self._distinct(SPARE)

    def queries(self) -> list[str]:
        questions = sorted({question.text for it in self.conversations for question in it.questions})
        Random(2).shuffle(questions)
        return questions

    def _distinct(self, count: int) -> list[str]:
        """There are too few turns to go round, so a note is a speaker and two sentences: about as long as a turn."""
        sentences = [
            (turn.speaker, sentence)
            for conversation in self.conversations
            for turn in conversation.turns
            for sentence in re.split(r"(?<=[.!?]) ", " ".join(turn.text.split()))
            if len(sentence.split()) >= 6
        ]
        random, notes = Random(1), {}
        while len(notes) < count:
            (speaker, first), (_, second) = random.sample(sentences, 2)
            note = f"{speaker}: {first} {second}"
            notes.setdefault(note.lower(), note)
        return list(notes.values())


def as_note(turn: Turn) -> str:
    """The peers search only a note's text, so the speaker and the date go in it."""
    time = datetime.fromisoformat(turn.time)
    return f"[{time.day} {time:%B %Y}] {turn.speaker}: {' '.join(turn.text.split())}"
