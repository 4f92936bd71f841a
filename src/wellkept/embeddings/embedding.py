"""Embeddings, and how they are packed and compared. Only the sign of each dimension is stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

SAME_STEM_LIKENESS = 0.55
"""The least likeness of two words that have the same stem, whatever their vectors say."""

_SIGNS_OF_BYTE = 2 * np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32) - 1


@dataclass(frozen=True)
class Embedding:
    """A text's vectors: `whole` for all of it, and a row of `words` for each word that is not a function word."""

    whole: Array
    words: Array
    stated: int
    """How many rows of `words` are from statements. The rest, which come last, are from a message's questions."""
    word_of: Mapping[str, int]
    """The row of `words` that each search term came from."""
    rarity: Mapping[str, float]
    """How rare each term's word is in the language that the model learned, from near 0 to 1."""

    @cached_property
    def signs(self) -> Array:
        return pack(self.whole)


def pack(vectors: Array) -> Array:
    """Return each vector's signs as 64-bit words, with zeros to fill the last."""
    padded = np.zeros((*vectors.shape[:-1], (vectors.shape[-1] + 63) // 64 * 64), bool)
    padded[..., : vectors.shape[-1]] = vectors > 0
    return np.packbits(padded, axis=-1).view(np.uint64)


def rows(stored: bytes, width: int) -> Array:
    """Return stored signs as an array with `width` 64-bit words in each row."""
    return np.frombuffer(stored, np.uint64).reshape(-1, width)


def distances(signs: Array, columns: Array) -> Array:
    """Return the Hamming distance from one vector's signs to each column's."""
    total = np.zeros(columns.shape[1], np.uint16)
    for word, column in zip(signs, columns, strict=True):
        total += _count_bits(word ^ column)
    return total


def _count_bits(words: Array) -> Array:
    if hasattr(np, "bitwise_count"):  # From NumPy 2, and several times faster.
        return np.asarray(np.bitwise_count(words))
    return np.asarray(np.unpackbits(words.view(np.uint8)).reshape(-1, 64).sum(axis=1, dtype=np.uint8))


def cosines(vectors: Array, signs: Array) -> Array:
    """Estimate the cosine between each vector (a row of the result) and each row of packed signs (a column).

    Each byte of signs is looked up in a table of its 256 possible products. That beats a matrix product, whose library
    would also start threads that stall on a busy machine.
    """
    stored = np.ascontiguousarray(signs.view(np.uint8).T)
    width = 1 << (len(vectors) - 1).bit_length() if len(vectors) <= 8 else len(vectors)  # `take` is quicker so.
    scaled = np.zeros((8 * len(stored), width), np.float32)
    scaled[: vectors.shape[1], : len(vectors)] = vectors.T / np.maximum(np.abs(vectors).sum(axis=1), 1e-9)
    table = _SIGNS_OF_BYTE @ scaled.reshape(len(stored), 8, -1)
    estimates = np.zeros((len(signs), width), np.float32)
    for products, byte in zip(table, stored, strict=True):  # One at a time, it all stays in the processor's cache.
        estimates += products.take(byte, axis=0, mode="clip")
    return np.ascontiguousarray(estimates.T[: len(vectors)])
