"""The PDS's calls on an account's records and blobs."""

import re

from ..wire import Json, Refusal
from .call import Call, error
from .identifiers import blob_cid, record_cid
from .models import Blob, User
from .sessions import logged_in, spend
from .validation import check_record

_APPLY = "com.atproto.repo.applyWrites#"
_POINTS = {"create": 3, "update": 2, "delete": 1}
_MAX_WRITES = 200
_MAX_JSON_BYTES = 1_000_000
_SNIFFED = {
    rb"\x89PNG": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8": "image/gif",
    rb"RIFF....WEBP": "image/webp",
    rb"....ftypqt": "video/quicktime",
    rb"....ftyp": "video/mp4",
}


def upload_blob(call: Call) -> Json:
    user = logged_in(call)
    spend(call, "uploads", user.did)
    if not (upload := call.request.uploads.get("")):
        raise error("A request body is expected but none was provided")
    if len(upload.data) > call.world.max_blob_bytes:
        raise _too_large()
    sniffed = (mime for start, mime in _SNIFFED.items() if re.match(start, upload.data, re.DOTALL))
    cid = blob_cid(upload.data)
    blob = user.blobs[cid] = Blob(upload.data, next(sniffed, call.request.content_type))
    return {"blob": {"$type": "blob", "ref": {"$link": cid}, "mimeType": blob.mime, "size": len(blob.data)}}


def create_record(call: Call) -> Json:
    user = _writer(call, _POINTS["create"])
    rkey = call.request.json.get("rkey") or call.world.new_tid()
    [result] = _commit(call, user, [("create", call.field("collection", str), rkey, call.field("record", dict))])
    return result | {"commit": user.commit}


def put_record(call: Call) -> Json:
    user = _writer(call, _POINTS["update"])
    collection, rkey, record = call.field("collection", str), call.field("rkey", str), call.field("record", dict)
    check_record(user, collection, rkey, record)
    current = user.records.get((collection, rkey))
    if current == record:
        return _result(user, collection, rkey)
    _check_swap(call, "swapRecord", current and record_cid(current))
    [result] = _commit(call, user, [("update" if current else "create", collection, rkey, record)])
    return result | {"commit": user.commit}


def delete_record(call: Call) -> Json:
    user = _writer(call, _POINTS["delete"])
    collection, rkey = call.field("collection", str), call.field("rkey", str)
    if not (current := user.records.get((collection, rkey))):
        return {}
    _check_swap(call, "swapRecord", record_cid(current))
    _commit(call, user, [("delete", collection, rkey, {})])
    return {"commit": user.commit}


def apply_writes(call: Call) -> Json:
    logged_in(call)
    try:
        writes = [
            (
                w["$type"].removeprefix(_APPLY),
                w["collection"],
                w.get("rkey") or call.world.new_tid(),
                w.get("value", {}),
            )
            for w in call.field("writes", list)
        ]
        points = sum(_POINTS[action] for action, *_ in writes)
    except (KeyError, TypeError):
        raise error("Invalid writes") from None
    user = _writer(call, points)
    if len(writes) > _MAX_WRITES:
        raise error(f"Too many writes. Max: {_MAX_WRITES}")
    results = zip(writes, _commit(call, user, writes), strict=True)
    return {"commit": user.commit, "results": [{"$type": f"{_APPLY}{w[0]}Result", **result} for w, result in results]}


def get_record(call: Call) -> Json:
    user, query = call.world.find(call.required("repo", "at-identifier")), call.request.query
    key = query.get("collection", ""), query.get("rkey", "")
    if not user or user.deactivated or key not in user.records:
        raise error("Could not locate record", "RecordNotFound")
    return _entry(user, *key)


def list_records(call: Call) -> Json:
    user, size, query = _repository(call, "repo"), call.page_size(), call.request.query
    collection = query.get("collection", "")
    keys = sorted((k for c, k in user.records if c == collection and k < query.get("cursor", "~")), reverse=True)[:size]
    return {"records": [_entry(user, collection, key) for key in keys], **({"cursor": keys[-1]} if keys else {})}


def latest_commit(call: Call) -> Json:
    return _repository(call, "did").commit


def _commit(call: Call, user: User, writes: list[tuple[str, str, str, Json]]) -> list[Json]:
    """Apply all of the writes or none."""
    for action, collection, rkey, record in writes:
        if action != "delete":
            check_record(user, collection, rkey, record)
    _check_swap(call, "swapCommit", user.commit["cid"])
    keys = set(user.records)
    for action, collection, rkey, _ in writes:
        # The real one has no name for a key that is in use, or that is missing.
        if ((collection, rkey) in keys) == (action == "create"):
            raise error("Internal Server Error", "InternalServerError", 500)
        (keys.discard if action == "delete" else keys.add)((collection, rkey))
    results = []
    for action, collection, rkey, record in writes:
        call.world.store(user, collection, rkey, None if action == "delete" else record)
        results.append({} if action == "delete" else _result(user, collection, rkey))
    return results


def _writer(call: Call, points: int) -> User:
    user = logged_in(call)
    if int(call.request.headers.get("content-length", 0)) > _MAX_JSON_BYTES:
        raise _too_large()
    spend(call, "writes", user.did, points)
    if call.world.find(call.field("repo", str)) is not user:
        raise error("Authentication Required", "AuthenticationRequired", 401)
    if user.deactivated:
        raise error("Account is deactivated", "AccountDeactivated", 401)
    return user


def _repository(call: Call, parameter: str) -> User:
    user = call.world.find(call.required(parameter, "at-identifier"))
    if not user or user.deactivated:
        raise error("Could not find repo", "RepoDeactivated" if user else "RepoNotFound")
    return user


def _check_swap(call: Call, name: str, current: object) -> None:
    if call.request.json.get(name, current) != current:
        raise error(f"{name.removeprefix('swap')} was at {current or 'null'}", "InvalidSwap")


def _entry(user: User, collection: str, rkey: str) -> Json:
    record = user.records[collection, rkey]
    return {"uri": f"at://{user.did}/{collection}/{rkey}", "cid": record_cid(record), "value": record}


def _result(user: User, collection: str, rkey: str) -> Json:
    entry = _entry(user, collection, rkey)
    return {"uri": entry["uri"], "cid": entry["cid"], "validationStatus": "valid"}


def _too_large() -> Refusal:
    return error("request entity too large", "PayloadTooLarge", 413)
