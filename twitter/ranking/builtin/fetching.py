"""Getting a model ready: from the operator's folder, or from the hub into the home, once."""

import fcntl
import io
import logging
import os
import re
import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from django.conf import settings

from tenants.clients.errors import ServiceError, TryLater
from tenants.clients.web.deadline import Deadline
from tenants.clients.web.guarded import GuardedClient
from tenants.clients.web.http import waiting
from twitter.ranking.builtin.encoder import Encoder, make_models_folder

logger = logging.getLogger(__name__)

TOKENIZER = "tokenizer.json"
# Where publishers put them, the smaller first.
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx")
MAX_BYTES = 2**30
RETRY_SECONDS = 300
_LONGEST_DOWNLOAD_SECONDS = 3600
_PROGRESS_BYTES = 10 * 2**20
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)

Progress = Callable[[str], object]

_lock = threading.Lock()
_attempts: dict[tuple[str, Path], tuple[Future[Encoder], float]] = {}
os.register_at_fork(after_in_child=_attempts.clear)


class NoModel(Exception):
    pass


def model_for(language: str) -> str:
    """Empty if the operator has chosen words alone."""
    name = settings.RANKING_MODEL if language in ("", "en") else settings.RANKING_MULTILINGUAL_MODEL
    return "" if name == "none" else name


def is_at_hand(name: str) -> bool:
    """Whether it can be loaded with no download."""
    return bool(name and (_weights_in(Path(name).expanduser()) or _weights_in(_folder_for(name))))


def load(name: str, *, seconds: float | None, progress: Progress = logger.info) -> Encoder:
    """Wait no longer than `seconds` for a download. A slow one goes on meanwhile, and a failed one is tried again."""
    key = name, settings.MODELS_FOLDER
    with _lock:
        attempt, started = _attempts.get(key, (None, 0.0))
        if not attempt or (attempt.done() and attempt.exception() and time.monotonic() - started > RETRY_SECONDS):
            attempt, started = _attempts[key] = Future(), time.monotonic()
            # A process may abandon a download, but ONNX Runtime aborts one that exits while it works.
            is_download = not is_at_hand(name)
            threading.Thread(target=_attempt, args=(name, attempt, progress), name="model", daemon=is_download).start()
    if not attempt.done():
        seconds = None if is_at_hand(name) else seconds
        try:
            with waiting():
                attempt.exception(None if seconds is None else max(0, started + seconds - time.monotonic()))
        except TimeoutError:
            raise NoModel("It is still being fetched.") from None
    if error := attempt.exception():
        raise NoModel(str(error))
    return attempt.result()


def _attempt(name: str, attempt: Future[Encoder], progress: Progress) -> None:
    try:
        attempt.set_result(_prepare(name, progress))
    except Exception as error:  # ONNX Runtime's errors have no other class in common
        logger.warning("The ranking model %s cannot be had: %s", name, error)
        is_plain = isinstance(error, ServiceError | NoModel)
        attempt.set_exception(error if is_plain else NoModel("Its files could not be loaded. The log says why."))


def _prepare(name: str, progress: Progress) -> Encoder:
    if (given := Path(name).expanduser()).is_dir():
        return _open(given.resolve())
    if not _HUB_NAME.fullmatch(name):
        raise NoModel("Its setting is neither a folder nor a name on the hub, such as owner/model.")
    make_models_folder()
    folder = _folder_for(name)
    with (settings.MODELS_FOLDER / f"{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            if not _weights_in(folder):
                _download(name, folder, progress)
            return _open(folder)
        except Exception:
            # Whatever came, a Wi-Fi sign-in page for one, must not stand in the way of the next try.
            shutil.rmtree(folder, ignore_errors=True)
            raise


def _folder_for(name: str) -> Path:
    return settings.MODELS_FOLDER / name.replace("/", "--")


def _weights_in(folder: Path) -> Path | None:
    return next((path for file in WEIGHTS for path in (folder / file, folder / Path(file).name) if path.exists()), None)


def _open(folder: Path) -> Encoder:
    if not (weights := _weights_in(folder)) or not (folder / TOKENIZER).exists():
        raise NoModel(f"Its folder needs {TOKENIZER} and an ONNX file, such as {WEIGHTS[-1]}.")
    return Encoder(weights, folder / TOKENIZER)


def _download(name: str, folder: Path, progress: Progress) -> None:
    hub = GuardedClient(
        allowed=settings.ALLOW_PRIVATE_HOSTS,
        trusted=[settings.HF_ENDPOINT],
        timeout=settings.HTTP_TIMEOUT_SECONDS,
        deadline=Deadline(_LONGEST_DOWNLOAD_SECONDS),
    )
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    partial = folder / "partial"

    def fetch(file: str) -> None:
        with _Counting(partial, lambda size: progress(f"Fetching {name}: {size // 2**20} MB so far")) as into:
            hub.download(f"{settings.HF_ENDPOINT}/{name}/resolve/main/{file}", into, max_bytes=MAX_BYTES)
        partial.replace(folder / file)

    progress(f"Fetching the ranking model {name}, once, into {settings.MODELS_FOLDER}")
    fetch(TOKENIZER)
    for file in WEIGHTS:
        try:
            fetch(file)
            break
        except TryLater:
            if partial.stat().st_size or file == WEIGHTS[-1]:
                raise


class _Counting(io.BufferedWriter):
    def __init__(self, path: Path, on_progress: Callable[[int], object]) -> None:
        super().__init__(io.FileIO(path, "w"))
        self._on_progress = on_progress

    def write(self, chunk: Any, /) -> int:
        written = super().write(chunk)
        if self.tell() % _PROGRESS_BYTES < written:
            self._on_progress(self.tell())
        return written
