import shutil

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save


@pytest.fixture
def tiny_model(model_files, tmp_path):
    """Makes a folder with a model that gives each token a random vector, and fails on a token past its `vocabulary`."""

    def make(name, *, dimensions=64, seed=0, vocabulary=31_000):
        (folder := tmp_path / name).mkdir(exist_ok=True)
        table = np.random.default_rng(seed).standard_normal((vocabulary, dimensions), np.float32)
        graph = helper.make_graph(
            [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
            name,
            [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])],
            [helper.make_tensor_value_info("states", TensorProto.FLOAT, [1, "tokens", dimensions])],
            [numpy_helper.from_array(table, "table")],
        )
        save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), folder / "model.onnx")
        shutil.copyfile(model_files[1], folder / "tokenizer.json")
        return folder

    return make
