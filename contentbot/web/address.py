"""Where the app is. Without `PUBLIC_URL` only `serve` knows, so it leaves a note for the other processes."""

from contextlib import suppress

from django.conf import settings

_NOTE = "web_address"
_USUAL = "http://127.0.0.1:8000"
_ANYWHERE = ("0.0.0.0", "::")
_NOT_FOR_A_PHONE = ("localhost", "127.0.0.1", "[::1]", "*")


def note_listening(host: str, port: int) -> None:
    if host in _ANYWHERE:
        names = (name for name in settings.ALLOWED_HOSTS if name not in _NOT_FOR_A_PHONE and not name.startswith("."))
        host = next(names, "127.0.0.1")
    elif ":" in host:
        host = f"[{host}]"
    with suppress(OSError):
        (settings.HOME / _NOTE).write_text(f"http://{host}:{port}")


def origin() -> str:
    with suppress(OSError):
        return settings.PUBLIC_URL or (settings.HOME / _NOTE).read_text()
    return _USUAL


def is_public() -> bool:
    """Whether Telegram can open it, which takes https."""
    return settings.PUBLIC_URL.startswith("https://")
