"""A real ONNX model and tokenizer, small enough to make here. It knows which of a few words go together."""

import json
import re
import zlib
from functools import cache

import numpy as np

from twitter.ranking.builtin.subjects import listing

WIDTH = 128
KINDRED = [
    "databases postgres index query vacuum",
    "crypto bitcoin ethereum",
    "baking sourdough loaf oven",
    "volcano volcanic erupts eruption lava",
]
PLAIN = "faster planner rally tips tuning iceland near town overnight begins forces evacuation starter"


@cache
def files():
    """By their paths in a repository on the hub."""
    text = " ".join([*listing()[0], *KINDRED, PLAIN]).lower()
    words = ["[UNK]", *sorted(set(re.findall(r"\w+", text)))]
    table = np.array([_random(word) for word in words])
    for group in KINDRED:
        table[[words.index(word) for word in group.split()]] += 4 * _random(group)
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": {word: at for at, word in enumerate(words)}, "unk_token": "[UNK]"},
    }
    return {"tokenizer.json": json.dumps(tokenizer).encode(), "onnx/model.onnx": _onnx(table)}


def _random(seed):
    return np.random.default_rng(zlib.crc32(seed.encode())).standard_normal(WIDTH, np.float32)


def _onnx(table):
    """One Gather node, in the field numbers of onnx.proto."""
    node = _message((1, b"table"), (1, b"input_ids"), (2, b"tokens"), (4, b"Gather"))
    weights = _message((1, len(table)), (1, WIDTH), (2, 1), (8, b"table"), (9, table.tobytes()))
    given, result = (
        _message((1, name), (2, _message((1, _message((1, kind))))))
        for name, kind in ((b"input_ids", 7), (b"tokens", 1))
    )
    graph = _message((1, node), (2, b"tiny"), (5, weights), (11, given), (12, result))
    return _message((1, 8), (7, graph), (8, _message((2, 17))))


def _message(*fields):
    return b"".join(
        _varint(number << 3) + _varint(value)
        if isinstance(value, int)
        else _varint(number << 3 | 2) + _varint(len(value)) + value
        for number, value in fields
    )


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
