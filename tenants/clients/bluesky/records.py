"""The names of records, which a client can work out before it writes them."""

import base64
import hashlib
import secrets
from datetime import datetime
from typing import Any

import libipld

POST = "app.bsky.feed.post"
GATE = "app.bsky.feed.postgate"
THREAD_GATE = "app.bsky.feed.threadgate"

_TID_ALPHABET = "234567abcdefghijklmnopqrstuvwxyz"
_CID_PREFIX = bytes.fromhex("01711220")  # version 1, DAG-CBOR, SHA-256


def new_key(moment: datetime) -> str:
    """Make a TID: the time in microseconds, and ten random bits."""
    number = int(moment.timestamp() * 1e6) << 10 | secrets.randbits(10)
    return "".join(_TID_ALPHABET[number >> shift & 31] for shift in range(60, -1, -5))


def uri_of(did: str, key: str) -> str:
    return f"at://{did}/{POST}/{key}"


def key_of(uri: str) -> str:
    return uri.rpartition("/")[2]


def cid_of(record: dict[str, Any]) -> str:
    digest = hashlib.sha256(libipld.encode_dag_cbor(_with_raw_links(record))).digest()
    return libipld.encode_cid(_CID_PREFIX + digest)


def raw_cid(cid: str) -> bytes:
    """Raises ValueError if it is not a CID."""
    libipld.decode_cid(cid)
    return base64.b32decode(cid[1:].upper() + "=" * (-len(cid[1:]) % 8))


def _with_raw_links(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_raw_links(each) for each in value]
    if isinstance(value, dict):
        return raw_cid(value["$link"]) if "$link" in value else {k: _with_raw_links(v) for k, v in value.items()}
    return value
