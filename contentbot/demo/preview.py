"""`preview`: the real cycle on real free sources, for a user who exists only while it runs."""

from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings

from contentbot.cron.cycle import run_cycle
from contentbot.ops.schema import create_throwaway_tables
from tenants.context import open_context
from tenants.llm.model_choice import has_shared_model, record_choice
from tenants.models import Tenant
from tenants.users import set_interests, set_language
from twitter.digests.gathering import open_page
from twitter.models import Digest, Item
from twitter.watchlist.naming import sort_names
from twitter.watchlist.watching import accept_offer, sources_of, watch

_CHAT_ID = 1
_NOT_FREE = "X charges for reading and needs keys, so a preview cannot show it."
_NOT_A_SOURCE = "That is not a feed, a site, a GitHub repository or a Bluesky or Mastodon account."


@dataclass
class Preview:
    items: dict[Item, list[Item]]  # best first, each with the others on its story
    sources: int  # that were read
    has_model: bool
    threshold: int
    below_threshold: int
    failures: list[tuple[str, str]]  # what failed, and why


def make_preview(text: str, *, interests: str, language: str, tell: Callable[[str], object]) -> Preview:
    """`tell` takes the news of the ranking's model."""
    create_throwaway_tables()
    user = Tenant.objects.create(chat_id=_CHAT_ID, wants_summary=False)
    set_interests(user, interests)
    set_language(user, language)
    if has_shared_model():
        record_choice(user, Tenant.ModelChoice.SHARED)
    failures = _watch(text)
    if user.interests and not has_shared_model() and sources_of(_CHAT_ID).exists():
        _fetch_model(user.language, tell)
    elif not has_shared_model():
        # Nothing is ranked, and folding stories is not worth a download.
        settings.RANKING_MODEL = settings.RANKING_MULTILINGUAL_MODEL = "none"
    # An overview is a call to the model that only a later cycle would gain from.
    sources_of(_CHAT_ID).update(posts_since_overview=0)
    failures += _cycle()
    stored = Item.objects.for_chat(_CHAT_ID)
    if stored.filter(status=Item.Status.PENDING).exists():
        # No later cycle will score what the model did not get to, so the built-in ranking does.
        record_choice(user, Tenant.ModelChoice.NONE)
        failures += _cycle()
    items: dict[Item, list[Item]] = {}
    for digest in Digest.objects.for_chat(_CHAT_ID).order_by("pk"):
        items |= open_page(digest, size=stored.count())[1]
    return Preview(
        items=items,
        sources=sources_of(_CHAT_ID).count(),
        has_model=has_shared_model(),
        threshold=user.default_threshold,
        below_threshold=stored.filter(status=Item.Status.LOW).count(),
        failures=failures,
    )


def _fetch_model(language: str, tell: Callable[[str], object]) -> None:
    from twitter.ranking.builtin import fetching

    if name := fetching.model_for(language):
        try:
            fetching.load(name, seconds=None, progress=tell)
        except fetching.NoModel as error:
            tell(f"The ranking model {name} cannot be had, so words alone rank this time. {error}")


def _watch(text: str) -> list[tuple[str, str]]:
    named = sort_names(text)
    on_x = [*(f"@{handle}" for handle in named.handles), *(f"List {number}" for number in named.lists)]
    failures = [(name, _NOT_FREE) for name in on_x] + [(name, _NOT_A_SOURCE) for name in named.words + named.unreadable]
    if named.addresses or named.follows or not failures:
        with open_context(_CHAT_ID) as context:
            follows = " ".join(f"follows of {source}" for source in named.follows)
            watched = watch(context, follows, feeds=dict.fromkeys(named.addresses, ""), catch_up=True)
            failures += watched.failed
            # An offer waits for a yes because it could cost money or last. This one does neither.
            for offer_id in watched.previews:
                failures += accept_offer(context, offer_id, catch_up=True).failed
    return failures


def _cycle() -> list[tuple[str, str]]:
    return [(f"The {step['name']} step", step["error"]) for step in run_cycle(_CHAT_ID).steps if step["error"]]
