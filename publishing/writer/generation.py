"""Getting a post out of the model: in the user's voice, fit for their accounts, and with nothing of the model's own."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, Field, create_model

from publishing.accounts.variants import MAX_PARTS
from publishing.networks import tightest
from publishing.networks.base import Rules
from publishing.text.links import find_links
from publishing.writer import prompts, voice
from tenants.clients.errors import Reason, Refused
from tenants.clients.llm.model import Attachment, Task, ask_to_fit
from tenants.connections import Accounts
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.models import Tenant

T = TypeVar("T")

# How many parts a thread has when the user names no number.
_USUAL_PARTS = (3, 6)
_ANGLES = 3

# For a small context the source and the examples are cut, but never what the user wrote or asked for.
_NEVER_CUT = ("task", "draft", "instruction", "topic", "language", "max_characters", "fix")

_PREAMBLE = re.compile(
    r"(sure|certainly|of course|absolutely|okay)[,!.:]\s+(here|i can|i'll|i’ll)\b"
    r"|here(['’]s| is| are)\b[^\n:]{0,40}"
    r"\b(tweet|post|draft|commentary|version|rewrite|reply|script|option)s?\b[^\n:]{0,40}:"
    r"|(tweet|post|draft|commentary|option \d)\s*:|as an ai\b",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"""```|^\s*\{.*\}\s*$|^\s*\[\s*["{]|["']text["']\s*:""", re.DOTALL)
_MENTION = re.compile(r"(?<![A-Za-z0-9_])[@＠](\w+)")


class _Words(BaseModel):
    text: str


class _Takes(BaseModel):
    takes: list[str] = Field(min_length=_ANGLES, max_length=_ANGLES)


def usual_rules(context: Context) -> Rules:
    """Those to write a new draft by."""
    return tightest(context.tenant, Accounts(context.tenant).default)


def write(
    context: Context,
    request: dict[str, object],
    *,
    rules: Rules,
    limit: int,
    users_own: str = "",
    attachments: Sequence[Attachment] = (),
    split: Callable[[str], list[str]] = lambda text: [text],
) -> str:
    """Asks twice at most. Links and mentions may appear only if they are in `users_own`.

    The `rules` are for each post, so a caller that makes a thread of the text says how it will `split` it.
    """
    banned = voice.voice_of(context.chat_id).banned_phrases

    def attempt(request: dict[str, object]) -> tuple[str, str]:
        text = _unquoted(_ask(context, request, _Words, attachments).text)
        fault = _fault(rules, text, limit=limit, users_own=users_own, banned=banned)
        return text, fault or _broken_rule(rules, text, split)

    return _until_usable(context, {**request, "max_characters": limit}, attempt)


def write_parts(
    context: Context, request: dict[str, object], *, rules: Rules, limits: Sequence[int], users_own: str
) -> list[str]:
    """Like `write`, for a thread of exactly one part for each limit."""
    return _write_parts(context, {**request, "max_characters": list(limits)}, rules, limits, len(limits), users_own)


def write_thread(
    context: Context,
    request: dict[str, object],
    *,
    rules: Rules,
    count: int | None,
    reserve_first: int = 0,
    users_own: str = "",
) -> list[str]:
    """Like `write`, for a new thread of `count` parts, or of as many as the model sees fit."""
    if count and count > MAX_PARTS:
        raise InvalidInput(f"That is {count} parts; a thread can have up to {MAX_PARTS}.")
    least, most = (count, count) if count else _USUAL_PARTS
    limits = [rules.usual_limit - reserve_first, *[rules.usual_limit] * (most - 1)]
    as_thread = prompts.AS_THREAD.format(count=f"exactly {count}" if count else f"{least} to {most}")
    request = {**request, "task": f"{request['task']} {as_thread}", "max_characters": limits[0]}
    return _write_parts(context, request, rules, limits, count or 2, users_own)


def _write_parts(
    context: Context, request: dict[str, object], rules: Rules, limits: Sequence[int], fewest: int, users_own: str
) -> list[str]:
    banned = voice.voice_of(context.chat_id).banned_phrases
    shape: Any = create_model("Thread", parts=(list[str], Field(min_length=fewest, max_length=len(limits))))

    def attempt(request: dict[str, object]) -> tuple[list[str], str]:
        texts = [_unquoted(text) for text in _ask(context, request, shape).parts]
        return texts, _first_fault(rules, "Part", texts, limits, users_own=users_own, banned=banned)

    return _until_usable(context, request, attempt)


def write_takes(context: Context, request: dict[str, object], *, rules: Rules, limit: int, users_own: str) -> list[str]:
    """Like `write`, for three posts that differ from each other and from the request's `draft`."""
    banned = voice.voice_of(context.chat_id).banned_phrases

    def attempt(request: dict[str, object]) -> tuple[list[str], str]:
        texts = [_unquoted(text) for text in _ask(context, request, _Takes).takes]
        fault = _first_fault(rules, "Take", texts, [limit] * _ANGLES, users_own=users_own, banned=banned)
        different = set(map(_plain, texts)) - {_plain(str(request.get("draft", "")))}
        return texts, fault or ("" if len(different) == _ANGLES else "It said the same thing twice.")

    return _until_usable(context, {**request, "max_characters": limit}, attempt)


def may_see_private(context: Context) -> bool:
    """Whether the model is the user's own, rather than the operator's."""
    return context.tenant.model_choice != Tenant.ModelChoice.SHARED


def require_own_model(context: Context) -> None:
    if not may_see_private(context):
        raise InvalidInput(
            "That comes from a private repository, and I never show one to the shared model. "
            "Write it yourself, or add a model of your own in /settings."
        )


def _first_fault(
    rules: Rules, noun: str, texts: list[str], limits: Sequence[int], *, users_own: str, banned: list[str]
) -> str:
    for number, (text, limit) in enumerate(zip(texts, limits, strict=False), start=1):
        fault = _fault(rules, text, limit=limit, users_own=users_own, banned=banned)
        if fault := fault or _broken_rule(rules, text, lambda text: [text]):
            return f"{noun} {number}: {fault}"
    return ""


def _until_usable(
    context: Context, request: dict[str, object], attempt: Callable[[dict[str, object]], tuple[T, str]]
) -> T:
    """`attempt` returns an answer and what is wrong with it, which the second request is told."""
    of_account = request["voice"] if "voice" in request else voice.of_accounts(Accounts(context.tenant).default)
    style = {**voice.describe(context.chat_id), **({"voice": of_account} if of_account else {})}
    request = {name: value for name, value in {**request, **style, **voice.background(context.tenant)}.items() if value}
    for _ in range(2):
        try:
            answer, fault = attempt(request)
        except Refused as error:
            # Only a bad answer can be mended by asking again.
            if error.reason != Reason.REFUSED:
                raise
            fault = str(error)
        if not fault:
            return answer
        request["fix"] = fault
    raise Refused(f"{context.model.name} wrote nothing usable. {fault}")


def _ask(context: Context, request: dict[str, object], answer: type[T], attachments: Sequence[Attachment] = ()) -> T:
    return ask_to_fit(
        context.model, Task.DRAFTING, prompts.WRITING, request, answer=answer, keep=_NEVER_CUT, attachments=attachments
    )


def _unquoted(text: str) -> str:
    wrapped = re.fullmatch(r'["“]([^"“”]*)["”]', text.strip())
    return (wrapped[1] if wrapped else text).strip()


def _fault(rules: Rules, text: str, *, limit: int, users_own: str, banned: list[str]) -> str:
    if not text:
        return "It was empty."
    if (length := rules.length(text)) > limit:
        return f"It was too long: {length} of {limit} characters."
    if _PREAMBLE.match(text) or _MARKUP.search(text):
        return "It had a preamble, JSON or code around the words."
    if _links_and_mentions(text) - _links_and_mentions(users_own):
        return "It added a link or an @mention."
    for phrase in banned:
        if re.search(rf"(?<![a-z0-9]){re.escape(_plain(phrase))}(?![a-z0-9])", _plain(text)):
            return f"It used the banned phrase “{phrase}”."
    return ""


def _broken_rule(rules: Rules, text: str, split: Callable[[str], list[str]]) -> str:
    try:
        for post in split(text):
            rules.check_wording(post)
    except InvalidInput as error:
        return str(error)
    return ""


def _links_and_mentions(text: str) -> set[str]:
    return {link.url for link in find_links(text)} | {f"@{name.lower()}" for name in _MENTION.findall(text)}


def _plain(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split())
