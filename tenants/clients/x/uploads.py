"""Media uploads. Each call is safe to repeat: media that no post names is never seen."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import IO, Any

from tenants.clients.errors import Refused, quote_safely
from tenants.clients.x.objects import as_id, as_text
from tenants.clients.x.session import XSession, reading_answer

CHUNK_BYTES = 2**20
LONGEST_PAUSE_SECONDS = 15


@dataclass(frozen=True)
class Uploaded:
    id: str
    expires_at: datetime


class Uploads:
    def __init__(self, session: XSession) -> None:
        self._session = session

    def image(self, file: IO[bytes], *, mime: str) -> Uploaded:
        form = {"media_category": "tweet_image"}
        return _uploaded(self._post("/2/media/upload", data=form, files={"media": ("media", file.read(), mime)}))

    def in_chunks(
        self, file: IO[bytes], *, mime: str, size: int, category: str, on_progress: Callable[[], object]
    ) -> Uploaded:
        """Returns once X has finished processing."""
        description = {"media_type": mime, "total_bytes": size, "media_category": category}
        uploaded = _uploaded(self._post("/2/media/upload/initialize", json=description))
        for index, chunk in enumerate(iter(lambda: file.read(CHUNK_BYTES), b"")):
            on_progress()
            files = {"media": ("media", chunk, "application/octet-stream")}
            self._post(f"/2/media/upload/{uploaded.id}/append", data={"segment_index": str(index)}, files=files)
        finalized = self._post(f"/2/media/upload/{uploaded.id}/finalize")
        self._session.bill("media_finalize")
        uploaded = _uploaded(finalized)
        self._await_processing(uploaded.id, finalized, on_progress)
        return uploaded

    def describe(self, media_id: str, alt_text: str) -> None:
        self._post("/2/media/metadata", json={"id": media_id, "metadata": {"alt_text": {"text": alt_text}}})
        self._session.bill("media_metadata")

    def _await_processing(self, media_id: str, body: dict[str, Any], on_progress: Callable[[], object]) -> None:
        while True:
            with reading_answer():
                processing = body["data"].get("processing_info") or {"state": "succeeded"}
                state = as_text(processing["state"])
                why = (processing.get("error") or {}).get("message") or "it gave no reason"
                pause = max(0, min(int(processing.get("check_after_secs", 1)), LONGEST_PAUSE_SECONDS))
            if state == "succeeded":
                return
            if state == "failed":
                raise Refused(f"X could not process the media: {quote_safely(why)}")
            on_progress()
            self._session.deadline.sleep(pause)
            body, _ = self._session.request("GET", "/2/media/upload", {"command": "STATUS", "media_id": media_id})

    def _post(self, path: str, **content: Any) -> dict[str, Any]:
        return self._session.request("POST", path, **content)[0]


def _uploaded(body: dict[str, Any]) -> Uploaded:
    with reading_answer():
        lifetime = timedelta(seconds=body["data"].get("expires_after_secs", 3600))
        return Uploaded(str(as_id(body["data"]["id"])), datetime.now(UTC) + lifetime)
