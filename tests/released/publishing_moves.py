"""The part of `moves.py` for drafts. ANY stands for a column that only repeated another, and was dropped."""

from unittest.mock import ANY

from django.utils.dateparse import parse_datetime

from publishing.drafts.history import by_account
from publishing.models import Attempt, Card, Delivery, Draft, Hold, Media, Mention, Part, Version, Video
from tests.released.problem_moves import found
from tests.released.reading_moves import subject_of


def _draft(old):
    """A row that had consent is the delivery with its id. A copy is nothing else."""
    draft = Draft.unscoped.filter(pk=old.get("original_id") or old["id"]).first()
    if draft is None:
        return None
    if delivery := Delivery.unscoped.filter(pk=old["id"], draft=draft).first():
        row = vars(draft) | vars(delivery)
        repeated = ["created_at", "origin_key", "model_text", "deleted_at"] * (draft.pk != delivery.pk)
    else:
        row = vars(Delivery()) | vars(draft)
        row |= {name: getattr(draft, name) for name in ("status", "scheduled_at", "published_at")}
        repeated = ["price", "scheduled_at", "status"] * bool(draft.deliveries.filter(was_draft=True))
    own, chosen = by_account(list(draft.deliveries.all())), {each.connection_id for each in draft.chosen}
    overrides = [(key, *item) for key, each in old.get("overrides", {}).items() for item in each.items()]
    texts = [[part["text"] for part in version.content["parts"]] for version in draft.versions.all()]
    is_kept = {
        "accounts": chosen >= set(old.get("accounts", ())),
        "overrides": all(_has(own.get(key, {}).get(name), value) for key, name, value in overrides if name != "at"),
        "undo_parts": not old["undo_parts"] or [part["text"] for part in old["undo_parts"]] in texts,
    }
    return {
        **row,
        **subject_of(draft),
        "delay_told": bool(found(old, "delay", old["id"]).told_at),
        "original_id": draft.pk if draft.pk != old["id"] else None,
        **{name: old.get(name) if kept else "lost" for name, kept in is_kept.items()},
        **dict.fromkeys([*repeated, "consent_x_user_id"], ANY),
    }


def _has(now, then):
    """Consent adds the defaults to the options that were chosen."""
    return now.items() >= then.items() if isinstance(now, dict) else now == then


def _moved(model, changes):
    def read(old):
        row = model.unscoped.filter(pk=old["id"]).first()
        return row and vars(row) | changes(row, old)

    return read


def _owner(row, old):
    return {"draft_id": row.delivery_id if row.delivery_id == old["draft_id"] else row.draft_id}


def _number(text):
    return int(text) if text.isdecimal() else None


def _part(row, old):
    return _owner(row, old) | {"x_id": old["x_id"] and _number(row.remote_id), "x_handle": ANY}


def _attempt(row, old):
    if row.connection.network != "x":
        return dict.fromkeys(("x_user_id", "x_id", "reply_to", "not_before")) | {"x_handle": ""}
    return {
        "x_user_id": int(row.connection.remote_id),
        "x_id": _number(row.remote_id),
        "x_handle": row.plan["handle"],
        "reply_to": row.plan["reply_to"],
        "not_before": row.plan["not_before"] and parse_datetime(row.plan["not_before"]),
        "plan": {name: row.plan[name] for name in old.get("plan", {})},
    }


def _media(row, old):
    """A draft that was its own delivery has new parts, at the same positions."""
    parts = Part.unscoped.filter(pk__in=[old["part_id"], row.part_id])
    is_in_place = len({(part.draft_id or part.delivery_id, part.position) for part in parts}) == 1
    return {"part_id": old["part_id"] if is_in_place else row.part_id, "x_media_id": ANY, "uploaded_for": ANY}


def _version(row, old):
    content = row.content | {"overrides": row.content["by_account"]}
    return _owner(row, old) | {"content": {name: content[name] for name in old["content"]}}


MOVED = {
    "publishing_attempt": _moved(Attempt, _attempt),
    "publishing_card": _moved(Card, _owner),
    "publishing_draft": _draft,
    "publishing_hold": _moved(Hold, _owner),
    "publishing_media": _moved(Media, _media),
    "publishing_mention": _moved(Mention, lambda row, old: {"x_id": ANY, "x_author_id": _number(row.author_id)}),
    "publishing_part": _moved(Part, _part),
    "publishing_version": _moved(Version, _version),
    "publishing_video": _moved(
        Video, lambda row, old: {"publish_as": ANY, "stale_told": bool(found(old, "video", row.pk).told_at)}
    ),
}
