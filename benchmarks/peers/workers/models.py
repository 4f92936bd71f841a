"""Put the one embedding model where a peer looks for it: python -m benchmarks.peers.workers.models PEER DOWNLOADS"""

import os
import shutil
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download

MODEL = "Xenova/all-MiniLM-L6-v2"
FILES = "onnx/model.onnx config.json special_tokens_map.json tokenizer.json tokenizer_config.json vocab.txt"
FOLDERS = {
    "mempalace": ".cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx",
    "mcp-memory-service": ".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx",
}


def place_model(folder: Path, downloads: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in FILES.split():
        shutil.copyfile(hf_hub_download(MODEL, name, cache_dir=downloads), folder / Path(name).name)


def fastembed_folder(repository: str) -> Path:
    """A snapshot in the layout of Hugging Face's cache, which fastembed reads before it tries the network."""
    root, revision = Path(os.environ["FASTEMBED_CACHE_PATH"], f"models--{repository.replace('/', '--')}"), "0" * 40
    (root / "refs").mkdir(parents=True, exist_ok=True)
    (root / "refs/main").write_text(revision)
    (root / "snapshots" / revision).mkdir(parents=True, exist_ok=True)
    return root / "snapshots" / revision


def place_stop_words() -> None:
    """fastembed's BM25 model is only lists of stop words. spaCy's English one stands in."""
    from fastembed.sparse.bm25 import supported_bm25_models
    from spacy.lang.en.stop_words import STOP_WORDS

    (model,) = supported_bm25_models
    folder = fastembed_folder(model.sources.hf)
    for name in model.additional_files:
        (folder / name).touch()
    (folder / model.model_file).write_text("{}")
    (folder / "english.txt").write_text("\n".join(sorted(STOP_WORDS)), "utf-8")


if __name__ == "__main__":
    peer, downloads = sys.argv[1:]
    if peer == "mem0":
        place_model(fastembed_folder("Qdrant/all-MiniLM-L6-v2-onnx"), downloads)
        place_stop_words()
    else:
        place_model(Path.home() / FOLDERS[peer], downloads)
