"""The CIDs that name content: a hash of a blob's bytes, or of a record's DAG-CBOR."""

import base64
import hashlib
from typing import Any

_RAW, _DAG_CBOR = 0x55, 0x71
_CONSTANTS = {False: b"\xf4", True: b"\xf5", None: b"\xf6"}


def blob_cid(data: bytes) -> str:
    return _cid(_RAW, data)


def record_cid(record: Any) -> str:
    return _cid(_DAG_CBOR, _encoded(record))


def _cid(codec: int, data: bytes) -> str:
    digest = bytes([1, codec, 0x12, 0x20]) + hashlib.sha256(data).digest()
    return "b" + base64.b32encode(digest).decode().lower().rstrip("=")


def _encoded(value: Any) -> bytes:
    match value:
        case bool() | None:
            return _CONSTANTS[value]
        case int():
            return _head(0, value) if value >= 0 else _head(1, -1 - value)
        case str():
            return _head(3, len(value.encode())) + value.encode()
        case list():
            return _head(4, len(value)) + b"".join(map(_encoded, value))
        case {"$link": str(link)} if len(value) == 1:
            raw = b"\0" + base64.b32decode(link[1:].upper() + "=" * (-len(link[1:]) % 8))
            return b"\xd8\x2a" + _head(2, len(raw)) + raw
        case dict():
            return _head(5, len(value)) + b"".join(sorted(_encoded(k) + _encoded(v) for k, v in value.items()))
    raise ValueError(f"A record cannot hold {value!r}")


def _head(major: int, number: int) -> bytes:
    if number < 24:
        return bytes([major << 5 | number])
    power = next(power for power in range(4) if number < 256 ** (2**power))
    return bytes([major << 5 | 24 + power]) + number.to_bytes(2**power)
