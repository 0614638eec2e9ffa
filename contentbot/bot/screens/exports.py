"""/export: everything that a user has put in, except their keys."""

import json
from collections.abc import Callable

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Sum
from django.forms import model_to_dict

from contentbot.bot.messages import Values, screen
from publishing import voice
from publishing.models import Part, Video
from publishing.sheets.writing import write_csv
from tenants.models import Charge, Tenant
from twitter import taste
from twitter.watching import accounts_of


def _drafts(user: Tenant) -> bytes:
    parts = Part.objects.for_chat(user.chat_id).select_related("draft").order_by("draft_id", "position")
    rows = (
        (
            part.draft_id,
            part.position + 1,
            part.draft.status,
            part.draft.scheduled_at.astimezone(user.zone).isoformat(timespec="seconds")
            if part.draft.scheduled_at
            else "",
            part.outgoing_text,
            part.url,
        )
        for part in parts
    )
    return write_csv(("number", "part", "status", "time", "text", "link"), rows)


def _accounts(user: Tenant) -> bytes:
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
    )
    return write_csv(columns, accounts_of(user.chat_id).order_by("handle").values_list(*columns))


def _spend(user: Tenant) -> bytes:
    days = Charge.objects.for_chat(user.chat_id).values_list("day", "service", "item").annotate(Sum("dollars"))
    rows = ((day.isoformat(), service, item, f"{dollars:.6f}") for day, service, item, dollars in days.order_by("day"))
    return write_csv(("day", "service", "item", "dollars"), rows)


def _profile(user: Tenant) -> bytes:
    profile = {
        "settings": model_to_dict(user),
        "voice": voice.describe(user.chat_id),
        "preferences": taste.taste_of(user.chat_id).preferences,
        "feedback": list(taste.newest_feedback(user.chat_id).values("first_id", "author", "liked", "given_at")),
        "videos": list(Video.objects.for_chat(user.chat_id).values("status", "script", "caption", "page_url")),
    }
    return json.dumps(profile, cls=DjangoJSONEncoder, ensure_ascii=False, indent=2).encode()


FILES: dict[str, Callable[[Tenant], bytes]] = {
    "drafts.csv": _drafts,
    "accounts.csv": _accounts,
    "spend.csv": _spend,
    "profile.json": _profile,
}


@screen
def export(user: Tenant, *, name: str) -> Values:
    return {"document": (name, FILES[name](user))}
