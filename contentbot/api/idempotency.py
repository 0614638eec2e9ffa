"""Creating a thing once, however often it is asked for."""

import hashlib
import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import BaseModel

from contentbot.api import tokens
from contentbot.api.errors import ApiError
from contentbot.api.models import ApiToken, IdempotencyKey

KEY_PATTERN = "^[ -~]{1,255}$"


class Answer(NamedTuple):
    content: dict[str, Any]
    is_replay: bool


def once(token: ApiToken, key: str | None, create: Callable[[ApiToken, Any], BaseModel], asked: BaseModel) -> Answer:
    """Run `create(token, asked)`, or return its answer from the first time that this token sent this key.

    The key commits with the thing itself, and a user's writes take turns, so the loser of a race finds it.
    A request that fails uses no key up.
    """
    if key is not None and not re.fullmatch(KEY_PATTERN, key):
        raise ApiError("bad_request", "An idempotency key is 1 to 255 printable ASCII characters.")
    request = [create.__name__, asked.model_dump(exclude_defaults=True)]
    fingerprint = _digest(json.dumps(request, sort_keys=True, default=_digest).encode())
    keys = IdempotencyKey.objects.for_chat(token.chat_id)
    with tokens.writing(token):
        if key and (first := keys.filter(token=token, key=key).first()):
            if first.fingerprint != fingerprint:
                raise ApiError("idempotency_key_reused", "That idempotency key was already used for another request.")
            return Answer(first.unseal(), is_replay=True)
        content = create(token, asked).model_dump(mode="json")
        if key:
            sealed = IdempotencyKey.seal(token.chat_id, content)
            keys.create(token=token, key=key, fingerprint=fingerprint, sealed=sealed)
    return Answer(content, is_replay=False)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
