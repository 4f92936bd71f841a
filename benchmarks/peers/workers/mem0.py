"""mem0 with no language model: `infer=False`, local Qdrant, and its hybrid of vectors and BM25."""

from mem0 import Memory

USER = "bench"


class Library:
    def __init__(self, store: str) -> None:
        qdrant = {"path": f"{store}/qdrant", "embedding_model_dims": 384, "on_disk": True}
        self.memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": qdrant},
                "embedder": {"provider": "fastembed", "config": {"model": "sentence-transformers/all-MiniLM-L6-v2"}},
                # It builds a client whether or not one is called, and `infer=False` calls none.
                "llm": {"provider": "openai", "config": {"api_key": "unused"}},
                "history_db_path": f"{store}/history.db",
            }
        )

    def fill(self, texts: list[str]) -> int:
        if self.memory.vector_store._get_bm25_encoder() is None:
            raise RuntimeError("mem0 could not load BM25, and would be measured without it")
        return self._add(texts)

    def write(self, text: str) -> bool:
        return self._add([text]) == 1

    def search(self, query: str, limit: int) -> list[str]:
        return [hit["memory"] for hit in self.memory.search(query, top_k=limit, filters={"user_id": USER})["results"]]

    def close(self) -> None:
        self.memory.vector_store.client.close()

    def _add(self, texts: list[str]) -> int:
        added = self.memory.add([{"role": "user", "content": text} for text in texts], user_id=USER, infer=False)
        return sum(result["event"] == "ADD" for result in added["results"])
