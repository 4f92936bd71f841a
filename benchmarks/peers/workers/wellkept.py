"""Wellkept through its Python API."""

import os

import wellkept


class Library:
    def __init__(self, store: str) -> None:
        self.store = wellkept.open(store)
        self.memory = self.store.space(os.environ["WELLKEPT_SPACE"], create=True)
        self.turns: dict[str, str] = {}

    def fill(self, texts: list[str]) -> int:
        with self.memory.batch() as batch:
            for text in texts:
                batch.remember(text)
        return sum(written.status == "live" for written in batch.results)

    def log(self, thread: str, messages: list[dict[str, str]]) -> None:
        report = self.memory.log(thread, messages)
        self.turns |= {item.path: message["id"] for item, message in zip(report.items, messages, strict=True)}

    def index(self) -> None:
        self.memory.index()

    def write(self, text: str) -> bool:
        return self.memory.remember(text).status == "live"

    def search(self, query: str, limit: int) -> list[str]:
        """Each hit's turn id if it was logged, or else its text."""
        return [self.turns.get(hit.path, hit.snippet) for hit in self.memory.search(query, limit=limit)]

    def close(self) -> None:
        self.store.close()
