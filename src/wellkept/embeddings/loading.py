"""Reading a model's files. That is done in native code, on threads, so Python can do other work meanwhile."""

import mmap
import os
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from wellkept.embeddings import hub

_started: dict[tuple[Path, Path], "_Loading"] = {}


def load(network: Path, tokenizer: Path) -> tuple[Any, Any, str]:
    """Return a model's ONNX session, its tokenizer, and a checksum of the two files."""
    loading = _started.pop((network, tokenizer), None) or _Loading(network, tokenizer)
    return loading.session.result(), loading.tokenizer.result(), loading.checksum.result()


@contextmanager
def ahead(model: str) -> Iterator[None]:
    """Start to read a model that is on this machine, for a `load` within the block."""
    with suppress(Exception):  # `load` then meets the same failure, where it is reported.
        if found := hub.find(model):
            _started[found.network, found.tokenizer] = _Loading(found.network, found.tokenizer)
    try:
        yield
    finally:
        _started.clear()


class _Loading:
    def __init__(self, network: Path, tokenizer: Path) -> None:
        pool = ThreadPoolExecutor()
        self.tokenizer = pool.submit(_load_tokenizer, tokenizer)
        self.checksum = pool.submit(_checksum, network, tokenizer)
        # An import holds the interpreter's lock, so on another thread it would only finish later.
        self.session = pool.submit(_load_network, _import_runtime(), network)
        pool.shutdown(wait=False)


def _import_runtime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _load_network(runtime: Any, file: Path) -> Any:
    options = runtime.SessionOptions()
    # Texts are short, and several threads read one each, which beats sharing one text between them.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return runtime.InferenceSession(file, options, providers=["CPUExecutionProvider"])


def _load_tokenizer(file: Path) -> Any:
    from tokenizers import Tokenizer

    tokenizer: Any = Tokenizer.from_file(str(file))
    if not hasattr(tokenizer, "compile"):  # Before version 1, which many other libraries still need.
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer
    tokenizer.padding = tokenizer.truncation = None
    return tokenizer.compile()


def _checksum(*files: Path) -> str:
    """Return a checksum of a model's files. Vectors are tied to it, since a name can come to mean another model."""
    return "-".join(f"{_crc32(file):08x}" for file in files)


def _crc32(file: Path) -> int:
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return zlib.crc32(data)
