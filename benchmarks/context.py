"""How much of LoCoMo's evidence `context` holds within a budget: python -m benchmarks.context

Each conversation is one user's. A turn counts only if its whole text is in the block.
"""

import tempfile
from itertools import groupby
from statistics import fmean

import wellkept
from benchmarks import locomo

BUDGETS = (1000, 2000)


def user_of(application: wellkept.Memory, conversation: locomo.Conversation) -> wellkept.Memory:
    user = application.user(conversation.name)
    for thread, turns in groupby(conversation.turns, lambda it: it.thread):
        user.log(thread, [{"id": it.id, "speaker": it.speaker, "time": it.time, "text": it.text} for it in turns])
    user.index()
    return user


def main() -> None:
    rows: dict[int, list[tuple[float, int, int]]] = {it: [] for it in BUDGETS}
    with tempfile.TemporaryDirectory() as scratch, wellkept.open(scratch) as store:
        for conversation in locomo.load():
            user = user_of(store.space("locomo", create=True), conversation)
            lines = {it.id: f"- {it.speaker}: {' '.join(it.text.split())}\n" for it in conversation.turns}
            for question in conversation.questions:
                for budget, found in rows.items():
                    made = user.context(question.text, tokens=budget)
                    shown = [id for id in question.evidence if lines[id] in made.text]
                    found.append((locomo.recall(shown, question.evidence), len(made.items), made.tokens))
    for budget, found in rows.items():
        share, turns, size = map(fmean, zip(*found, strict=True))
        print(
            f"{budget} tokens, {len(found)} questions: evidence {share:.3f} in {turns:.0f} turns and {size:.0f} tokens"
        )


if __name__ == "__main__":
    main()
