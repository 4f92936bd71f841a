"""How much of the evidence a search finds: python -m benchmarks.recall [STORE]

STORE is a folder or a postgresql:// address, by default a scratch folder. WELLKEPT_EMBEDDINGS=off leaves the model out.
"""

import math
import sys
import tempfile
import tomllib
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean
from urllib.parse import unquote

import wellkept
from benchmarks import locomo, prompt_sets
from wellkept.text.terms import query_terms, terms

PROJECTS = [Path(__file__).with_name("data") / name for name in ("shop.toml", "telemetry.toml")]


def conversation_space(store: wellkept.Store, conversation: locomo.Conversation) -> wellkept.Memory:
    memory = store.space(conversation.name, create=True)
    threads = defaultdict(list)
    for turn in conversation.turns:
        threads[turn.thread].append({"id": turn.id, "speaker": turn.speaker, "time": turn.time, "text": turn.text})
    for thread, messages in threads.items():
        if refused := [it for it in memory.log(thread, messages).items if it.status != "live"]:
            raise RuntimeError(f"a turn was not stored: {refused[0]}")
    memory.index()
    return memory


def project_space(store: wellkept.Store, name: str, notes: list[dict]) -> wellkept.Memory:
    memory = store.space(name, create=True)
    with memory.batch() as batch:
        for note in notes:
            batch.write(note["path"], note["body"], title=note["title"])
    memory.index()
    return memory


def turn_id(path: str) -> str:
    return unquote(Path(path).stem)


def plain_bm25(notes: list[dict], question: str) -> list[str]:
    """The textbook ranking over whole notes, given the same stems and stop words."""
    counts = {note["path"]: Counter(terms(f"{note['title']}\n{note['body']}")) for note in notes}
    average, scores = mean(it.total() for it in counts.values()), Counter()
    for term in query_terms(question):
        having = {path: it for path, it in counts.items() if term in it}
        rarity = math.log(1 + (len(counts) - len(having) + 0.5) / (len(having) + 0.5))
        for path, it in having.items():
            scores[path] += rarity * it[term] * 2.2 / (it[term] + 1.2 * (0.25 + 0.75 * it.total() / average))
    return [path for path, _ in scores.most_common(10)]


def conversations(store: wellkept.Store, label: str, data: list[locomo.Conversation]) -> None:
    found, weak = [], []
    for conversation in data:
        memory = conversation_space(store, conversation)
        for question in conversation.questions:
            hits = memory.search(question.text)
            found.append(([turn_id(hit.path) for hit in hits], question.evidence))
            weak.append(hits.weak)
    at_5, at_10 = (mean(locomo.recall(ids[:k], evidence) for ids, evidence in found) for k in (5, 10))
    print(f"{label}, {len(found)} questions: recall@5 {at_5:.3f}, recall@10 {at_10:.3f}; {mean(weak):.2f} weak")


def project(store: wellkept.Store, file: Path) -> None:
    data = tomllib.loads(file.read_text("utf-8"))
    memory = project_space(store, file.stem, data["notes"])
    rankers = {
        "Wellkept": lambda text: [hit.path.removeprefix("knowledge/") for hit in memory.search(text)],
        "BM25": lambda text: plain_bm25(data["notes"], text),
    }
    for name, ranker in rankers.items():
        places, noise = defaultdict(list), []
        for question in data["questions"]:
            paths = ranker(question["text"])
            if question["answers"]:
                place = next((n for n, path in enumerate(paths, 1) if path in question["answers"]), math.inf)
                places[question["kind"]].append(place)
            else:
                noise.append(len(paths))
        every = [place for kind in places.values() for place in kind]
        by_kind = ", ".join(f"{kind} {mean(1 / it for it in found):.2f}" for kind, found in places.items())
        print(
            f"{file.stem}, {name}: first {mean(it == 1 for it in every):.2f}, "
            f"top five {mean(it <= 5 for it in every):.2f}, "
            f"MRR {mean(1 / it for it in every):.2f} ({by_kind}); "
            f"unanswerable: {mean(noise):.1f} hits each, none for {noise.count(0)} of {len(noise)}"
        )
    texts = [[it["text"] for it in data["questions"] if bool(it["answers"]) == wanted] for wanted in (True, False)]
    confidence(memory, *texts)


def confidence(memory: wellkept.Memory, answerable: list[str], unanswerable: list[str]) -> None:
    for label, questions in (("answerable", answerable), ("unanswerable", unanswerable)):
        confident = sum(bool(hits) and not hits.weak for hits in map(memory.search, questions))
        print(f"  {label}: hits that are not weak for {confident} of {len(questions)}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, wellkept.open(next(iter(sys.argv[1:]), scratch)) as store:
        for file in PROJECTS:
            project(store, file)
        print("clinic, one-line facts")
        questions = tomllib.loads((prompt_sets.OWN / "clinic-questions.toml").read_text("utf-8"))
        confidence(prompt_sets.fill(store, prompt_sets.facts("clinic"))[0], **questions)
        conversations(store, "LoCoMo", locomo.load())
        conversations(store, "LoCoMo in bursts", [locomo.in_bursts(it) for it in locomo.load()])


if __name__ == "__main__":
    main()
