"""Fill mcp-memory-service's database through its `store_batch`, with the rows that its MCP tool would write."""

import asyncio
import os

from mcp_memory_service.models.memory import Memory
from mcp_memory_service.storage.sqlite_vec import SqliteVecMemoryStorage
from mcp_memory_service.utils.hashing import generate_content_hash


class Library:
    def __init__(self, store: str) -> None:
        self.run = asyncio.Runner().run
        self.storage = SqliteVecMemoryStorage(os.environ["MCP_MEMORY_SQLITE_PATH"])
        self.run(self.storage.initialize())
        if type(self.storage.embedding_model).__name__ != "ONNXEmbeddingModel":
            raise RuntimeError("mcp-memory-service could not load its model, and would be measured without it")
        # Padding is masked, so the vectors are the same in a fraction of the time.
        self.storage.embedding_model._tokenizer.no_padding()

    def fill(self, texts: list[str]) -> int:
        memories = [
            Memory(text, generate_content_hash(text), memory_type="note", metadata={"conversation_id": "bench"})
            for text in texts
        ]
        return sum(stored for stored, _ in self.run(self.storage.store_batch(memories)))

    def close(self) -> None:
        self.run(self.storage.close())
