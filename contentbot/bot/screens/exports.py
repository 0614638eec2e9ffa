"""/export: everything that a user has put in, except their keys."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from operator import attrgetter

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import QuerySet, Sum
from django.forms import model_to_dict

from contentbot.bot.models import UserMessage
from contentbot.bot.outbox.messages import Values, screen
from publishing.drafts.history import by_account
from publishing.imports.sheets.writing import write_csv
from publishing.mentions.inboxes import open_inboxes
from publishing.models import AccountSet, Delivery, Draft, Mention, Video
from publishing.writer import voice
from tenants.connections import Accounts
from tenants.keys.encryption import CannotDecrypt
from tenants.models import Charge, Connection, Tenant
from twitter.digests.saving import saved_items
from twitter.digests.word_rules import rules_of
from twitter.models import Folder, Offer, Source, SourceOverview
from twitter.ranking import taste
from twitter.watchlist.subscriptions import export_feeds
from twitter.watchlist.watching import sources_of

_AT_ONCE = 100  # rows in memory


def _drafts(user: Tenant) -> Iterator[bytes]:
    drafts = Draft.objects.for_chat(user.chat_id).order_by("pk").prefetch_related("parts", "deliveries__parts")
    accounts = Accounts(user)
    names_accounts = len(accounts.connected) > 1 or user.is_team
    columns = ("number", "part", "status", "time", "text", "link", *(["account"] if names_accounts else []))
    columns += ("written by", "approved by") if user.is_team else ()
    rows = (row[: len(columns)] for draft in drafts.iterator(_AT_ONCE) for row in _rows_of(draft, user, accounts))
    return write_csv(columns, rows)


def _rows_of(draft: Draft, user: Tenant, accounts: Accounts) -> Iterator[tuple[object, ...]]:
    """One for each part of what an account got or is to get. Before consent, that is what was written."""
    threads: list[tuple[Draft | Delivery, list[Delivery]]] = [(each, [each]) for each in draft.chosen if each.is_frozen]
    if (following := [each for each in draft.chosen if not each.is_frozen]) or not threads:
        threads.append((draft, following))
    for owner, deliveries in threads:
        number = owner.number if isinstance(owner, Delivery) and len(threads) > 1 else draft.pk
        at = owner.scheduled_at.astimezone(user.zone).isoformat(timespec="seconds") if owner.scheduled_at else ""
        names = ", ".join(str(accounts[each.connection_id]) for each in deliveries)
        approvers = dict.fromkeys(str(each.approver) for each in deliveries if each.is_frozen and each.approver)
        people = str(draft.author or ""), ", ".join(approvers)
        for part in owner.parts.all():
            yield number, part.position + 1, owner.status, at, part.outgoing_text, part.url, names, *people


def _sources(user: Tenant) -> Iterator[bytes]:
    columns = (
        "handle",
        "name",
        "is_paused",
        "threshold",
        "auto_approve",
        "tone",
        "language",
        "hashtags",
        "use_picture",
        "kind",
        "address",
        "is_mine",
        "is_private",
        "folder",
    )
    sources = sources_of(user.chat_id).select_related("folder").order_by("handle")
    return write_csv(columns, ((*attrgetter(*columns[:-1])(each), str(each.folder or "")) for each in sources))


def _feeds(user: Tenant) -> Iterator[bytes]:
    yield export_feeds(user.chat_id)


def _spend(user: Tenant) -> Iterator[bytes]:
    days = Charge.objects.for_chat(user.chat_id).values_list("day", "service", "item").annotate(Sum("dollars"))
    rows = ((day.isoformat(), service, item, f"{dollars:.6f}") for day, service, item, dollars in days.order_by("day"))
    return write_csv(("day", "service", "item", "dollars"), rows)


def _details(draft: Draft) -> Iterator[Values]:
    """What does not fit in drafts.csv. A post for several accounts is followed by what each was sent."""
    chosen = draft.chosen
    copies = [delivery for delivery in chosen if delivery.is_frozen and len(chosen) > 1]
    owners: list[Draft | Delivery] = [draft, *copies]
    for owner in owners:
        deliveries = [owner] if isinstance(owner, Delivery) else chosen
        yield {
            "number": owner.number if isinstance(owner, Delivery) else draft.pk,
            "source_url": draft.source_url,
            "copy_of": None if owner is draft else draft.pk,
            "accounts": [delivery.connection_id for delivery in deliveries],
            "by_account": by_account(list(draft.deliveries.all()) if owner is draft else deliveries),
            "reply_url": owner.reply_url,
            "numbers": deliveries[0].metrics if len(deliveries) == 1 else {},
            "parts": _worded(
                {"text": part.text, "media": [{"alt_text": media.alt_text} for media in part.media.all()]}
                for part in owner.parts.all()
            ),
            "earlier_versions": [
                {
                    "replaced_at": version.replaced_at,
                    "parts": _worded(version.content["parts"]),
                    "by_account": version.content.get("by_account", {}),
                }
                for version in (draft.versions.all() if owner is draft else ())
            ],
        }


def _worded(parts: Iterable[Values]) -> list[Values]:
    return [{"text": part["text"], "alt_texts": [media["alt_text"] for media in part["media"]]} for part in parts]


def _loose_words(user: Tenant) -> Iterator[str]:
    """Requests, and words that the user was asked the purpose of. An answer that might be a key is left out."""
    for message in UserMessage.objects.for_chat(user.chat_id).filter(draft_id=None).order_by("message_id").iterator():
        with suppress(CannotDecrypt):
            content = message.unseal()
            if "about" in content and ("question" not in content or "draft_id" in content["question"][1]):
                yield content.get("whole", content["text"])


def _profile(user: Tenant) -> Iterator[bytes]:
    overviews = SourceOverview.objects.for_chat(user.chat_id).order_by("pk")
    removed = Source.objects.for_chat(user.chat_id).filter(is_removed=True)
    named = Offer.objects.for_chat(user.chat_id).filter(kind=Offer.Kind.HANDLES, accepted_at=None)
    drafts = Draft.objects.for_chat(user.chat_id).order_by("pk")
    drafts = drafts.prefetch_related("parts__media", "deliveries__parts__media", "versions")
    videos = Video.objects.for_chat(user.chat_id).order_by("pk")
    mentions = Mention.objects.for_chat(user.chat_id).exclude(author="").order_by("pk")
    profile = {
        "settings": model_to_dict(user),
        "connections": [model_to_dict(each, exclude=["chat"]) for each in Connection.objects.for_chat(user.chat_id)],
        "account_sets": AccountSet.objects.for_chat(user.chat_id).values("name", "accounts", "is_default"),
        "voice": voice.describe(user.chat_id),
        "about": voice.voice_of(user.chat_id).about,
        "examples": voice.voice_of(user.chat_id).examples,
        "preferences": taste.taste_of(user.chat_id).preferences,
        "own_preferences": taste.taste_of(user.chat_id).own_preferences,
        "feedback": taste.newest_feedback(user.chat_id).values("article", "author", "excerpt", "liked", "given_at"),
        "word_rules": rules_of(user.chat_id).values("kind", "phrase", "folder__name"),
        "saved": (
            {"link": item.url, "title": item.title, "text": item.full_text, "saved_at": item.saved_at}
            for item in saved_items(user.chat_id).iterator(_AT_ONCE)
        ),
        "overviews": list(overviews.values("source__handle", *SourceOverview.FIELDS, "edited_fields")),
        "folders": Folder.objects.for_chat(user.chat_id).order_by("name").values("name", "threshold"),
        "removed_sources": [
            {name: getattr(each, name) for name in ("handle", "address", "tone", "language", "hashtags")}
            for each in removed
        ],
        "handles_to_watch": list(named.values_list("members", flat=True)),
        "drafts": (entry for draft in drafts.iterator(_AT_ONCE) for entry in _details(draft)),
        "words_in_no_draft": _loose_words(user),
        "mentions_read_for": [str(inbox.connection) for inbox in open_inboxes(user.chat_id)],
        "mentions": mentions.values("connection__handle", "author", "url", "text", "posted_at"),
        "videos": videos.values("status", "script", "caption", "earlier_words", "look_name", "voice_name", "page_url"),
    }
    profile |= {name: section(user) for name, section in SECTIONS.items()}
    return (text.encode() for text in _as_json(profile))


def _as_json(value: object, margin: str = "\n") -> Iterator[str]:
    """Write a query or an iterator one item at a time, which the json module cannot."""
    if isinstance(value, QuerySet):
        value = value.iterator(_AT_ONCE)
    inner = f"{margin}  "
    if isinstance(value, dict):
        yield "{"
        for index, (name, each) in enumerate(value.items()):
            yield f"{',' if index else ''}{inner}{_dump(str(name), inner)}: "
            yield from _as_json(each, inner)
        yield margin + "}"
    elif isinstance(value, Iterator):
        yield "["
        for index, each in enumerate(value):
            yield f"{',' if index else ''}{inner}{_dump(each, inner)}"
        yield margin + "]"
    else:
        yield _dump(value, margin)


def _dump(value: object, margin: str) -> str:
    return json.dumps(value, cls=DjangoJSONEncoder, ensure_ascii=False, indent=2).replace("\n", margin)


# More of profile.json, from the packages above this one.
SECTIONS: dict[str, Callable[[Tenant], Values]] = {}
FILES: dict[str, Callable[[Tenant], Iterator[bytes]]] = {
    "drafts.csv": _drafts,
    "sources.csv": _sources,
    "sources.opml": _feeds,
    "spend.csv": _spend,
    "profile.json": _profile,
}


@screen("export")
def export(user: Tenant, *, name: str) -> Values:
    return {"document": (name, FILES[name](user))}
