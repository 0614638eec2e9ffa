"""AES-256-GCM. A sealed value opens only for the chat and the name it was sealed for."""

import base64
import hashlib
import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings

from tenants.parsing.decoding import decode_text

NONCE_BYTES = 12


class CannotDecrypt(Exception):
    pass


def seal(text: str, *, chat_id: int, name: str) -> str:
    key_id, cipher = _cipher(current_keys()[0])
    nonce = os.urandom(NONCE_BYTES)
    ciphertext = cipher.encrypt(nonce, text.encode(), f"{chat_id}/{name}".encode())
    return f"{key_id}:{base64.b64encode(nonce + ciphertext).decode()}"


def unseal(sealed: str, *, chat_id: int, name: str) -> str:
    key_id, _, payload = sealed.partition(":")
    cipher = dict(map(_cipher, current_keys())).get(key_id)
    if cipher is None:
        raise _missing(key_id)
    try:
        raw = base64.b64decode(payload)
        return cipher.decrypt(raw[:NONCE_BYTES], raw[NONCE_BYTES:], f"{chat_id}/{name}".encode()).decode()
    except (InvalidTag, ValueError):
        raise CannotDecrypt(f"The stored {name} is damaged or belongs to another user. Save it again.") from None


def new_secret() -> str:
    return secrets.token_urlsafe(48)


def split_keys(text: str) -> list[str]:
    return [key.strip() for key in text.replace("\n", ",").split(",") if key.strip()]


def current_keys() -> list[str]:
    """Newest first. The generated file is read every time, so that running processes follow `rotate_keys`."""
    if settings.ENCRYPTION_KEYS_FILE:
        with suppress(OSError):
            return split_keys(decode_text(settings.ENCRYPTION_KEYS_FILE.read_bytes())) or settings.ENCRYPTION_KEYS
    return settings.ENCRYPTION_KEYS


def current_key_ids() -> list[str]:
    return [_cipher(key)[0] for key in current_keys()]


def key_id_of(sealed: str) -> str:
    return sealed.partition(":")[0]


def require_keys(key_ids: Iterable[str]) -> None:
    if unknown := set(key_ids) - set(current_key_ids()):
        raise _missing(min(unknown))


def _missing(key_id: str) -> CannotDecrypt:
    return CannotDecrypt(
        f"Stored data is encrypted with a key (id {key_id:.8}) that is not in ENCRYPTION_KEYS. "
        "Nothing is lost: the operator has to put that key back."
    )


@cache
def _cipher(secret: str) -> tuple[str, AESGCM]:
    key = HKDF(hashes.SHA256(), length=32, salt=None, info=b"contentbot data key").derive(secret.encode())
    return hashlib.sha256(key).hexdigest()[:8], AESGCM(key)
