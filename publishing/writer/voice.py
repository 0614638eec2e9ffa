"""Who the user is and how they write: a profile, real posts, phrases to avoid, and their edits of drafts."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import chain, zip_longest
from typing import TypedDict

from pydantic import BaseModel

from publishing.models import Correction, Voice
from publishing.networks import can_read, publisher_of, rules_of
from publishing.text.dividers import divide
from publishing.writer import own_posts, prompts
from tenants.billing.budget import require_within_cap
from tenants.clients.errors import ServiceError
from tenants.clients.llm.model import Task, ask_to_fit
from tenants.connections import Accounts
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.models import Connection, Tenant
from tenants.parsing.validation import require_valid_text, within

MAX_PROFILE = 1500
MAX_BANNED = 30
MAX_PHRASE = 60
KEPT_CORRECTIONS = 5
EXCERPT_CHARACTERS = 500
SAMPLE_POSTS = 50
MIN_SAMPLE_POSTS = 3
MAX_ABOUT = 1500
MAX_EXAMPLES = 20
_SHOWN_POSTS = 5
_SHOWN_LATELY = 8
_LATELY_CHARACTERS = 200


class _Profile(BaseModel):
    profile: str


class Style(TypedDict):
    voice: str
    banned_phrases: list[str]
    recent_edits: list[dict[str, str]]


class Background(TypedDict):
    about: str
    interests: str
    own_posts: list[str]
    posted_lately: list[str]


def voice_of(chat_id: int) -> Voice:
    return Voice.objects.for_chat(chat_id).first() or Voice(chat_id=chat_id)


def describe(chat_id: int) -> Style:
    voice = voice_of(chat_id)
    edits = Correction.objects.for_chat(chat_id).order_by("pk")
    return {
        "voice": voice.profile,
        "banned_phrases": voice.banned_phrases,
        "recent_edits": [{"before": edit.before, "after": edit.after} for edit in edits],
    }


def of_accounts(connections: Sequence[Connection]) -> str:
    """The voice that these accounts share. With none, it is the user's own."""
    voices = {connection.voice for connection in connections}
    return voices.pop() if len(voices) == 1 else ""


def background(tenant: Tenant) -> Background:
    """Gather what the model has to draw on, beyond the style."""
    voice, published = voice_of(tenant.chat_id), own_posts.published(tenant.chat_id)
    if tenant.model_choice == Tenant.ModelChoice.SHARED:
        # Such a draft's own words may not be those that went out, or may have gone only to followers.
        published = [draft for draft in published if not draft.is_private]
    elsewhere = own_posts.from_own_accounts(tenant.chat_id)
    # Some of each kind, so that a few quick posts do not crowd out the examples that the user chose.
    kinds = zip_longest(voice.examples, own_posts.written_by_hand(published), elsewhere)
    real = dict.fromkeys(post[:EXCERPT_CHARACTERS] for post in chain.from_iterable(kinds) if post)
    lately = dict.fromkeys(text[:_LATELY_CHARACTERS] for text in (*(draft.text for draft in published), *elsewhere))
    return {
        "about": voice.about,
        "interests": tenant.interests,
        "own_posts": list(real)[:_SHOWN_POSTS],
        "posted_lately": list(filter(None, lately))[:_SHOWN_LATELY],
    }


def build_price(tenant: Tenant) -> Decimal:
    """The most that the networks can charge for it."""
    prices = (rules_of(account).own_post_price() for account in _readable_accounts(tenant))
    return SAMPLE_POSTS * sum(prices, Decimal(0))


def _readable_accounts(tenant: Tenant) -> list[Connection]:
    return [account for account in Accounts(tenant).connected if can_read(account)]


def build_profile(context: Context) -> None:
    """Learn from the latest posts of the user's connected accounts."""
    # A missing model should show before X is paid.
    _ = context.model
    posts = own_posts.without_the_models(context.chat_id, _read_own_accounts(context))
    if len(posts) < MIN_SAMPLE_POSTS:
        raise InvalidInput(
            "You have too few posts of your own to learn from. Paste some, or describe your voice, in /voice."
        )
    _keep_examples(context.chat_id, list(dict.fromkeys([*voice_of(context.chat_id).examples[:_SHOWN_POSTS], *posts])))
    _describe_writing(context, posts)


def _read_own_accounts(context: Context) -> list[str]:
    """Take posts from each in turn. One that cannot be read is left out, unless none can."""
    if not (accounts := _readable_accounts(context.tenant)):
        raise InvalidInput("No account that I can read is connected. Connect one in /settings, or paste examples.")
    found, failure = [], None
    for account in accounts:
        try:
            if price := rules_of(account).own_post_price():
                context.record_spend()
                require_within_cap(context.tenant, SAMPLE_POSTS * price)
            found.append(publisher_of(context, account).own_posts(SAMPLE_POSTS))
        except (InvalidInput, ServiceError) as error:
            failure = error
    if failure and not found:
        raise failure
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*found)))))


def learn_from_examples(context: Context, text: str) -> None:
    """Keep pasted posts, divided by `---` or else by blank lines. Enough of them make a first profile too."""
    require_valid_text(text)
    posts = divide(text) if len(divide(text)) > 1 else [post for post in re.split(r"\n\s*\n", text) if post.strip()]
    if len(posts) > MAX_EXAMPLES:
        raise InvalidInput(f"That is {len(posts)} posts; the limit is {MAX_EXAMPLES}.")
    if not (posts := own_posts.without_the_models(context.chat_id, posts)):
        raise InvalidInput("Send posts that you wrote yourself, rather than links or my own drafts.")
    _keep_examples(context.chat_id, posts)
    if context.has_model and len(posts) >= MIN_SAMPLE_POSTS and not voice_of(context.chat_id).profile:
        _describe_writing(context, posts)


def forget_examples(chat_id: int) -> None:
    _keep_examples(chat_id, [])


def _keep_examples(chat_id: int, posts: list[str]) -> None:
    examples = [post.strip()[:EXCERPT_CHARACTERS] for post in posts[:MAX_EXAMPLES]]
    Voice.objects.for_chat(chat_id).update_or_create(defaults={"examples": examples})


def _describe_writing(context: Context, posts: list[str]) -> None:
    data = {"posts": [post[:EXCERPT_CHARACTERS] for post in posts[:SAMPLE_POSTS]]}
    answer = ask_to_fit(context.model, Task.SCORING, prompts.VOICE_PROFILE, data, answer=_Profile)
    set_profile(context.chat_id, answer.profile.strip()[:MAX_PROFILE])


def set_about(chat_id: int, text: str) -> None:
    Voice.objects.for_chat(chat_id).update_or_create(defaults={"about": within(text, MAX_ABOUT)})


def set_profile(chat_id: int, text: str) -> None:
    Voice.objects.for_chat(chat_id).update_or_create(defaults={"profile": within(text, MAX_PROFILE)})


def set_banned_phrases(chat_id: int, text: str) -> None:
    phrases = list(dict.fromkeys(within(phrase, MAX_PHRASE) for phrase in re.split(r"[,\n]", text) if phrase.strip()))
    if len(phrases) > MAX_BANNED:
        raise InvalidInput(f"That is {len(phrases)} phrases; the limit is {MAX_BANNED}.")
    Voice.objects.for_chat(chat_id).update_or_create(defaults={"banned_phrases": phrases})


def record_correction(chat_id: int, *, before: str, after: str, is_continued: bool = False) -> None:
    """One that `is_continued` is more of the same edit, and so extends the correction that it starts from."""
    corrections = Correction.objects.for_chat(chat_id)
    if is_continued and corrections.filter(after=before[:EXCERPT_CHARACTERS]).update(after=after[:EXCERPT_CHARACTERS]):
        return
    corrections.create(before=before[:EXCERPT_CHARACTERS], after=after[:EXCERPT_CHARACTERS])
    corrections.filter(
        pk__in=list(corrections.order_by("-pk").values_list("pk", flat=True)[KEPT_CORRECTIONS:])
    ).delete()
