"""AES-256-GCM. A sealed value opens only for the chat and the name it was sealed for."""

import base64
import hashlib
import os
from functools import cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings

NONCE_BYTES = 12


class CannotDecrypt(Exception):
    pass


def seal(text: str, *, chat_id: int, name: str) -> str:
    key_id, cipher = _cipher(settings.ENCRYPTION_KEYS[0])
    nonce = os.urandom(NONCE_BYTES)
    ciphertext = cipher.encrypt(nonce, text.encode(), f"{chat_id}/{name}".encode())
    return f"{key_id}:{base64.b64encode(nonce + ciphertext).decode()}"


def unseal(sealed: str, *, chat_id: int, name: str) -> str:
    key_id, _, payload = sealed.partition(":")
    cipher = dict(map(_cipher, settings.ENCRYPTION_KEYS)).get(key_id)
    if cipher is None:
        raise CannotDecrypt(
            f"Stored data is encrypted with a key (id {key_id}) that is not in ENCRYPTION_KEYS. "
            "Nothing is lost: the operator has to put that key back."
        )
    try:
        raw = base64.b64decode(payload)
        return cipher.decrypt(raw[:NONCE_BYTES], raw[NONCE_BYTES:], f"{chat_id}/{name}".encode()).decode()
    except (InvalidTag, ValueError):
        raise CannotDecrypt(f"The stored {name} is damaged or belongs to another user. Save it again.") from None


def current_key_id() -> str:
    return _cipher(settings.ENCRYPTION_KEYS[0])[0]


@cache
def _cipher(secret: str) -> tuple[str, AESGCM]:
    key = HKDF(hashes.SHA256(), length=32, salt=None, info=b"contentbot data key").derive(secret.encode())
    return hashlib.sha256(key).hexdigest()[:8], AESGCM(key)
