"""Running an ONNX sentence encoder on the CPU, for one vector of the whole text and one of each word."""

import math
import re
from pathlib import Path

import numpy as np

from wellkept.embeddings import loading
from wellkept.embeddings.embedding import Array, Embedding
from wellkept.text.terms import COMBINING, FUNCTION_WORDS, terms

MAX_TOKENS = 256
_WORD = re.compile(rf"[\w{COMBINING}]{{1,100}}(?:['’]\w{{1,4}})?|\S")
_NOT_LATIN = re.compile(r"[^\W\d_a-zA-Z\u00c0-\u024f]")
_SYMBOL = re.compile(r"[\u2190-\u2bff\ud800-\udfff\ufe0f\U0001f000-\U0001faff]")
"""Arrows, shapes and emoji, and the half of one that cutting a UTF-16 string can leave."""
_SMALLEST_MULTILINGUAL_VOCABULARY = 60_000
_RAREST = 30_000
_ASSORTED = """Please check the error and run the build again.|The server stores its data in one table.|Who owns this?|
We met on a rainy Tuesday in March.|Prices rose by 12% last year.|Never leave the door unlocked.|She plays the cello.|
How do I add a test for this function?|Rivers carry sand to the sea.|Use version 3 of the config file.|Thanks, go on.|
The customer asked for a report by Friday.|Wo ist der Bahnhof?|Сегодня тепло.|明天开会。"""


class Encoder:
    """An ONNX network and its tokenizer, loaded. `fingerprint` identifies what makes its vectors of passages."""

    def __init__(self, network: Path, tokenizer: Path, query_prefix: str = "", passage_prefix: str = "") -> None:
        self._session, self._tokenizer, self.fingerprint = loading.load(network, tokenizer)
        self._inputs = [it.name for it in self._session.get_inputs()]
        self._english_only = self._tokenizer.get_vocab_size() < _SMALLEST_MULTILINGUAL_VOCABULARY
        framed, bare = (self._tokenizer.encode("a", add_special_tokens=it).ids for it in (True, False))
        start = framed.index(bare[0]) if bare else 0
        self._opening, self._closing = framed[:start], framed[start + len(bare) :]
        self._commonest = min(self._tokenizer.encode("the", add_special_tokens=False).ids, default=0)
        self._query_prefix, self._passage_prefix = query_prefix, passage_prefix
        # The models that take a prefix put all texts close together. Without their mean, unrelated ones come out apart.
        self._centres = {prefix: self._mean_state(prefix) for prefix in (query_prefix, passage_prefix) if prefix}
        # Format 1 stores hold vectors made without a prefix, and with words split at their vowel marks.
        if passage_prefix or not self._english_only:
            self.fingerprint += f"-2{passage_prefix}"

    def understands(self, text: str) -> bool:
        """Whether the model is multilingual, or half of a text's letters are Latin. Others look alike to it."""
        return (
            text.isascii() or not self._english_only or 2 * len(_NOT_LATIN.findall(text)) <= sum(map(str.isalpha, text))
        )

    def encode(self, text: str, *, message: bool = False) -> Embedding:
        """Embed a passage's first `MAX_TOKENS` tokens. With `message`, the words of its questions are kept apart."""
        return self._embed(self._passage_prefix, text, message=message)

    def encode_query(self, text: str) -> Embedding:
        """Embed a query's first `MAX_TOKENS` tokens, less its symbols: all that a model lacks look the same to it."""
        return self._embed(self._query_prefix, _SYMBOL.sub(" ", text), message=False)

    def _embed(self, prefix: str, text: str, *, message: bool) -> Embedding:
        words = _WORD.findall(text)[:MAX_TOKENS]
        ids, spans = self._tokenize(prefix, words)
        states = self._run(ids) - self._centres.get(prefix, 0)
        asked = _in_a_question(words) if message else [False] * len(words)
        found = [terms(word) for word in words[: len(spans)]]
        kept = [n for n, (start, end) in enumerate(spans) if end > start and not FUNCTION_WORDS.issuperset(found[n])]
        kept.sort(key=lambda n: asked[n])
        vectors = np.array([states[slice(*spans[n])].sum(axis=0) for n in kept]).reshape(-1, states.shape[1])
        whole = states.mean(axis=0)
        return Embedding(
            whole=whole / (np.linalg.norm(whole) or 1),
            words=vectors,
            stated=sum(not asked[n] for n in kept),
            word_of={term: row for row, n in enumerate(kept) for term in found[n]},
            rarity={term: self._rarity(ids[slice(*spans[n])]) for n in kept for term in found[n]},
        )

    def _tokenize(self, prefix: str, words: list[str]) -> tuple[list[int], list[tuple[int, int]]]:
        """Return the ids of the first `MAX_TOKENS` tokens, and where each word that fits starts and ends among them."""
        ids, spans = [*self._opening, *self._tokenizer.encode(prefix, add_special_tokens=False).ids], []
        for word in words:  # Not `encode_batch`, which starts threads of its own.
            encoding = self._tokenizer.encode(word, add_special_tokens=False)
            if len(ids) + len(encoding) + len(self._closing) > MAX_TOKENS:
                break
            spans.append((len(ids), len(ids) + len(encoding)))
            ids += encoding.ids
        return [*ids, *self._closing], spans

    def _run(self, ids: list[int]) -> Array:
        """Return a vector for each token. One text at a time: a quantised network's output depends on its batch."""
        tokens = np.array([ids or [0]], np.int64)
        given = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
        return np.asarray(self._session.run(None, {name: given[name] for name in self._inputs})[0][0])

    def _mean_state(self, prefix: str) -> Array:
        texts = (self._tokenize(prefix, _WORD.findall(text))[0] for text in _ASSORTED.split("|"))
        return np.asarray(np.concatenate([self._run(ids) for ids in texts]).mean(axis=0))

    def _rarity(self, tokens: list[int]) -> float:
        """Judge a word by its place in the vocabulary, which lists common tokens first and has none for a rare word."""
        rank = _RAREST if len(tokens) > 1 else min(max(tokens[0] - self._commonest, 10), _RAREST)
        return math.log(rank, _RAREST) ** 2


def _in_a_question(words: list[str]) -> list[bool]:
    """Return, for each word, whether the next closing mark after it is a question mark."""
    asked, inside = [], False
    for word in reversed(words):
        inside = word in "?？" if word in ".!?。！？" else inside
        asked.append(inside)
    return asked[::-1]
