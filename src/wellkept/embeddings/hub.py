"""Finding a model's two files: in a folder, in the Hugging Face cache, or on the hub."""

import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

TOKENIZER = "tokenizer.json"
NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
NO_RUNTIME = "onnxruntime, which runs the model, is not installed. On a Mac, install Wellkept with Python 3.13 for it."
PREFIXES = {"e5": ("query:", "passage:"), "nomic": ("search_query:", "search_document:")}
"""What a family of models was trained to see before a query and a passage. Its files do not say, so its name must."""
_TIMEOUT = 10


class Model(NamedTuple):
    """What an encoder is made from."""

    network: Path
    tokenizer: Path
    query_prefix: str = ""
    passage_prefix: str = ""


def has_runtime() -> bool:
    """Whether a model can run here. Where onnxruntime has no wheel, Wellkept installs without it."""
    return find_spec("onnxruntime") is not None


def find(model: str) -> Model | None:
    """Return a model's files, or None if they are not on this machine."""
    folder = Path(model).expanduser()
    if not _is_folder(model):
        # The hub's client takes longer to import than the model takes to load, and its cache's layout is documented.
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub.constants import HF_HUB_CACHE

        cached = Path(HF_HUB_CACHE, "--".join(["models", *model.split("/")]))
        if not (cached / "refs/main").is_file():
            return None
        folder = cached / "snapshots" / (cached / "refs/main").read_text("utf-8").strip()
    network = next((folder / name for name in NETWORKS if (folder / name).is_file()), None)
    return Model(network, folder / TOKENIZER, *_prefixes(model)) if network and (folder / TOKENIZER).is_file() else None


def download(model: str) -> Model:
    """Download a model's network and tokenizer, with progress on standard error."""
    missing = FileNotFoundError(f"it needs {TOKENIZER} and one of {', '.join(NETWORKS)}")
    if _is_folder(model):
        raise missing
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    _reach_directly_if_local(hf_hub_url(model, TOKENIZER))
    for name in NETWORKS:
        try:
            # Unlike a download this does not retry, so a machine with no network is told at once.
            size = get_hf_file_metadata(hf_hub_url(model, name), timeout=_TIMEOUT).size or 0
        except EntryNotFoundError:
            continue
        print(f"Downloading the search model {model} ({size / 1e6:.0f} MB), once.", file=sys.stderr)
        return Model(Path(hf_hub_download(model, name)), Path(hf_hub_download(model, TOKENIZER)), *_prefixes(model))
    raise missing


def _reach_directly_if_local(url: str) -> None:
    """Exempt a mirror on this machine from any proxy. The hub's client takes that from the environment alone."""
    from urllib.parse import urlsplit
    from urllib.request import getproxies_environment

    from wellkept.system.proxies import is_loopback

    if is_loopback(url) and (named := getproxies_environment()):
        os.environ["no_proxy"] = f"{named.get('no', '')},{urlsplit(url).hostname}".lstrip(",")


def _prefixes(model: str) -> tuple[str, str]:
    words = re.split(r"[\W_]+", Path(model).name.lower())
    return next((PREFIXES[word] for word in words if word in PREFIXES), ("", ""))


def _is_folder(model: str) -> bool:
    """Whether `model` is a path. A relative one needs a dot, so that a repository's folder cannot pose as a model."""
    return model.startswith((".", "~")) or Path(model).is_absolute()
