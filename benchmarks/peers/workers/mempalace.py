"""Fill a palace in batches, as mempalace's miners do, with the rows that its MCP tool would write."""

from datetime import datetime

from mempalace.embedding import get_embedding_function
from mempalace.ids import ID_RECIPE, make_drawer_id_from_content
from mempalace.palace import get_collection

WING, ROOM = "bench", "notes"


class Library:
    def __init__(self, store: str) -> None:
        self.drawers = get_collection(store)
        self.embed = get_embedding_function()
        self.embed.tokenizer.no_padding()  # Padding is masked, so the vectors are the same in a fraction of the time.

    def fill(self, texts: list[str]) -> int:
        before, now = self.drawers.count(), datetime.now().isoformat()  # noqa: DTZ005 - its own format
        about = {"wing": WING, "room": ROOM, "added_by": "mcp", "id_recipe": ID_RECIPE, "chunk_index": 0}
        ids = [make_drawer_id_from_content(WING, ROOM, text) for text in texts]
        self.drawers.upsert(
            ids=ids,
            documents=texts,
            embeddings=[self.embed([text])[0].tolist() for text in texts],
            # Each note needs a source of its own, or `union` search drops its keyword candidates.
            metadatas=[about | {"source_file": id, "filed_at": now, "last_modified": now} for id in ids],
        )
        return self.drawers.count() - before

    def close(self) -> None:
        pass
