"""What recording exposure adds to a search: python -m benchmarks.exposure

Searches within a run are timed with the record on and off, in turns. Writing the record out is part of the time.
"""

import tempfile
import time
from contextlib import nullcontext
from statistics import median
from unittest.mock import patch

import wellkept
from benchmarks import locomo
from benchmarks.peers.corpus import Corpus
from wellkept.memory.history.recorder import Recorder

NOTES, SEARCHES, ROUNDS = 1000, 40, 15


def main() -> None:
    corpus, ratios = Corpus(locomo.load()), []
    with tempfile.TemporaryDirectory() as scratch, wellkept.open(scratch) as store:
        memory = store.space("bench", create=True)
        with memory.batch() as batch:
            for text in corpus.notes(NOTES):
                batch.remember(text)
        memory.index()
        memory.search("warm up")
        for round in range(ROUNDS):
            queries, seconds = corpus.queries()[round * SEARCHES :][:SEARCHES], {}
            for recorded in (round % 2, 1 - round % 2):
                with memory.run(agent="reader") as run, nullcontext() if recorded else patch.object(Recorder, "record"):
                    started = time.perf_counter()
                    for query in queries:
                        run.search(query)
                    store._client.backend._exposure.flush()
                    seconds[recorded] = time.perf_counter() - started
            ratios.append(seconds[1] / seconds[0])
        assert memory.exposure(memory.search(queries[0])[0].id), "nothing was recorded"
    print(f"A recorded search takes {median(ratios):.3f} times as long, from {min(ratios):.2f} to {max(ratios):.2f}")


if __name__ == "__main__":
    main()
