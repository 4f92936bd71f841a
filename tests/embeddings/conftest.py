import json

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save

WORDS = [
    "the",
    "is",
    "on",
    "day",
    "oven",
    "heated",
    "first",
    "invoices",
    "close",
    "noon",
    "penguins",
    "query",
    "passage",
]
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "normalizer": {"type": "Lowercase"},
    "pre_tokenizer": {"type": "Whitespace"},
    "model": {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "vocab": {token: number for number, token in enumerate(["[UNK]", *WORDS])},
    },
}


@pytest.fixture
def tiny_model(tmp_path):
    """Makes a folder with a model that gives each token a random vector, and fails on a token past its `vocabulary`."""

    def make(name, *, dimensions=64, seed=0, vocabulary=100, offset=0):
        (folder := tmp_path / name).mkdir(exist_ok=True)
        table = np.random.default_rng(seed).standard_normal((vocabulary, dimensions), np.float32) + np.float32(offset)
        graph = helper.make_graph(
            [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
            name,
            [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])],
            [helper.make_tensor_value_info("states", TensorProto.FLOAT, [1, "tokens", dimensions])],
            [numpy_helper.from_array(table, "table")],
        )
        save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), folder / "model.onnx")
        (folder / "tokenizer.json").write_text(json.dumps(TOKENIZER))
        return folder

    return make
