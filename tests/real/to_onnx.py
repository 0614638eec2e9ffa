"""Export a sentence-embedding model's weights to ONNX, quantised to 8 bits as its makers publish it.

Usage: to_onnx.py WEIGHTS_FOLDER OUTPUT_FOLDER
"""

import shutil
import sys
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import AutoModel

INPUTS = ["input_ids", "attention_mask", "token_type_ids"]
OUTPUT = "last_hidden_state"


class Tokens(torch.nn.Module):
    def __init__(self, weights):
        super().__init__()
        self.model = AutoModel.from_pretrained(weights, attn_implementation="eager")

    def forward(self, *inputs):
        return self.model(**dict(zip(INPUTS, inputs, strict=True))).last_hidden_state


def main(weights, output):
    (output / "onnx").mkdir(parents=True, exist_ok=True)
    whole = output / "whole.onnx"
    ids = torch.ones((2, 8), dtype=torch.int64)
    padded = torch.tensor([[1] * 8, [1] * 5 + [0] * 3])
    torch.onnx.export(
        Tokens(weights).eval(),
        (ids, padded, torch.zeros_like(ids)),
        whole,
        input_names=INPUTS,
        output_names=[OUTPUT],
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in [*INPUTS, OUTPUT]},
        dynamo=False,
    )
    quantize_dynamic(
        whole, output / "onnx/model_quantized.onnx", weight_type=QuantType.QInt8, per_channel=True, reduce_range=True
    )
    whole.unlink()
    shutil.copy(weights / "tokenizer.json", output)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
