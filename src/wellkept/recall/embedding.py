"""What a model makes of a text, and how two such things compare. Only each dimension's sign is stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_SIGN_GAIN = np.sqrt(np.pi / 2)
"""How much of a cosine is lost when one of the two vectors is cut down to its signs."""


@dataclass(frozen=True, slots=True)
class Embedding:
    whole: Array
    words: Array
    """The packed signs of each word that is not a function word. A message has those of its questions last."""
    stated: int
    word_of: Mapping[str, int]
    """The row of `words` that each search term came from."""

    @property
    def signs(self) -> Array:
        return pack(self.whole)


def pack(vectors: Array) -> Array:
    """Signs as 64-bit words, with zeros to fill the last."""
    padded = np.zeros((*vectors.shape[:-1], -(-vectors.shape[-1] // 64) * 64), bool)
    padded[..., : vectors.shape[-1]] = vectors > 0
    return np.packbits(padded, axis=-1).view(np.uint64)


def rows(stored: bytes, width: int) -> Array:
    return np.frombuffer(stored, np.uint64).reshape(-1, width)


def distances(these: Array, columns: Array) -> Array:
    """The Hamming distance from each row of `these` to each column of `columns`."""
    total = np.zeros((len(these), columns.shape[1]), np.uint16)
    for word, column in zip(these.T, columns, strict=True):
        total += np.bitwise_count(word[:, None] ^ column)
    return total


def cosines(whole: Array, signs: Array) -> Array:
    bits = np.unpackbits(signs.view(np.uint8), axis=1, count=len(whole))
    estimates: Array = (2 * np.einsum("nd,d->n", bits, whole) - whole.sum()) * _SIGN_GAIN / np.sqrt(len(whole))
    return estimates
