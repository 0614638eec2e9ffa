"""A sentence-embedding model on one CPU thread. Its weights are loaded only when there is something new to read."""

import hashlib
import os
import tempfile
import threading
from functools import cached_property, lru_cache  # noqa: TID251 - its lock makes the model load once
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import regex
from django.conf import settings

from twitter.ranking.builtin.subjects import Subjects, listing, unit
from twitter.ranking.builtin.words import Floats, words_of

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer

MAX_TOKENS = 128
# A model for English alone has some 30,000 tokens, and one for many languages several times that.
_MULTILINGUAL_TOKENS = 100_000
_ENGLISH = frozenset(("the", "and", "of", "to", "with", "that", "this", "you", "from", "are", "how", "what", "it"))
_LATIN = regex.compile(r"\p{Latin}")
# Those of the fifty languages that the usual multilingual models were taught.
_MANY_SCRIPTS = regex.compile(
    r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Arabic}\p{Hebrew}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}"
    r"\p{Devanagari}\p{Gujarati}\p{Armenian}\p{Georgian}\p{Myanmar}]"
)


class Encoder:
    """Thread-safe. It reads one text at a time, which bounds its memory and keeps a vector the same in any batch."""

    def __init__(self, weights: Path, tokenizer: Path) -> None:
        self._weights, self._tokenizer_file = weights, tokenizer
        self._lock = threading.Lock()
        self._remembered = lru_cache(4096)(self._encode)
        stat = weights.stat()
        self.name = _hashed(f"{weights} {stat.st_size} {stat.st_mtime_ns}")
        self.subjects = Subjects(self._subject_vectors())

    def encode(self, text: str) -> bytes:
        """A byte for each dimension."""
        with self._lock:
            return self._remembered(text)

    def can_read(self, text: str) -> bool:
        with self._lock:
            tokenizer = self._tokenizer
        is_multilingual = tokenizer.get_vocab_size() > _MULTILINGUAL_TOKENS
        script = _MANY_SCRIPTS if is_multilingual else _LATIN
        if len(script.findall(text)) * 2 <= sum(map(str.isalpha, text)):
            return False
        words = [word for word in words_of(text) if word.isalpha()]
        if is_multilingual or sum(word in _ENGLISH for word in words) * 12 > len(words):
            return True
        long = [word for word in words if len(word) > 2]
        return len(long) < 3 or sum(tokenizer.token_to_id(word) is not None for word in long) >= 0.65 * len(long)

    def _encode(self, text: str) -> bytes:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {each.name: inputs[each.name] for each in self._session.get_inputs()})[0]
        vector = tokens[0].mean(0)
        return np.round(vector * 127 / np.abs(vector).max()).astype(np.int8).tobytes()

    @cached_property
    def _tokenizer(self) -> "CompiledTokenizer":
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(self._tokenizer_file)
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MAX_TOKENS)
        return tokenizer.compile()

    @cached_property
    def _session(self) -> Any:
        # Its official builds report to Microsoft unless this is set before they load.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # Without it, malloc keeps what a reading needs once for each thread that has read, some 120 MB in all.
        options.enable_cpu_mem_arena = True
        return onnxruntime.InferenceSession(self._weights, options, providers=["CPUExecutionProvider"])

    def _subject_vectors(self) -> Floats:
        """Worked out once for a model, which also proves that it runs."""
        texts = listing()[0]
        kept = settings.MODELS_FOLDER / f"subjects-{self.name}-{_hashed(str(texts))}"
        if not kept.exists():
            vectors = b"".join(map(self._encode, texts))
            make_models_folder()
            with tempfile.NamedTemporaryFile(dir=kept.parent, delete=False) as new:
                new.write(vectors)
            Path(new.name).replace(kept)
        return unit(np.fromfile(kept, np.int8).reshape(len(texts), -1).astype(np.float32))


def make_models_folder() -> None:
    # `preview` may be the first to make the home, which will hold secrets.
    settings.MODELS_FOLDER.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    settings.MODELS_FOLDER.mkdir(exist_ok=True)


def unpacked(vector: bytes) -> Floats:
    return unit(np.frombuffer(vector, np.int8).astype(np.float32))


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
