"""Give each draft a delivery for each of its accounts.

A row that had consent for an account becomes a delivery with the same id, and its parts, attempts and holds go with
it. If it was a copy, it is then deleted. Otherwise it also stays as the draft, with new parts that say the same.
"""

from itertools import count

from django.core.management.color import no_style
from django.db import migrations
from django.db.models import CharField, F, Max
from django.db.models.functions import Cast

MOVED = (
    *("revision", "quote", "scheduled_at", "price", "source_waived"),
    *("due_at", "backoff_until", "waiting_since", "upload_at", "claim", "tries", "last_error", "delay_told"),
    *("published_at", "metrics", "measured_at", "measure_at"),
)
OWN = {
    "texts": "own_texts",
    "files": "own_files",
    "quote": "own_quote",
    "reply_url": "own_reply_url",
    "options": "options",
    "dropped": "dropped_handles",
}
NOT_UPLOADED: dict[str, object] = {"uploaded_to": None, "upload_id": "", "upload_data": {}, "upload_expires_at": None}


class Conversion:
    def __init__(self, apps):
        for name in ("Draft", "Delivery", "Part", "Media", "Attempt", "Hold", "Version", "Card"):
            setattr(self, name, apps.get_model("publishing", name)._base_manager)
        self.connections = apps.get_model("tenants", "Connection")._base_manager.order_by("connected_at", "pk")
        self.new_ids = count(self.Draft.aggregate(last=Max("pk", default=0))["last"] + 1)

    def convert(self, draft, own_connections):
        copies = {}
        for copy in self.Draft.filter(original=draft).order_by("pk"):
            if copies.setdefault(copy.connection_id, copy) != copy:
                # Two of its accounts were replaced by the same one.
                copy.original = None
                copy.save()
                self.convert(copy, own_connections)
        self.adopt_undo_parts(draft)
        if draft.connection_id:
            self.bind_own_row(draft)
        for copy in copies.values():
            self.bind_copy(draft, copy)

        served = {draft.connection_id, *copies} - {None}
        successors = {each.pk: each.replaced_by_id or each.pk for each in own_connections}
        first = [each.pk for each in own_connections if not each.disconnected_at][:1]
        is_complete = draft.connection_id or (copies and draft.status in ("copied", "published", "taken_down"))
        waiting = [] if is_complete else [pk for pk in draft.accounts or first if pk in successors]
        waiting = [pk for pk in dict.fromkeys(waiting) if successors[pk] not in {successors[each] for each in served}]
        for connection_id in waiting:
            self.add_waiting(draft, connection_id, is_first=connection_id == waiting[0])
        for connection_id in {*map(int, draft.overrides)} & {*successors} - served - {*waiting}:
            self.add(draft, connection_id, is_chosen=False)
        self.move_unsent_attempts(draft)

        if not waiting:
            self.Hold.filter(draft=draft, delivery=None, resolved_at=None).update(resolved_at=F("created_at"))
        for version in self.Version.filter(draft=draft):
            version.content = converted(version.content, draft, [*served, *waiting])
            version.save()
        deleted_at = (draft.deleted_at or draft.created_at) if draft.status == "deleted" else None
        self.Draft.filter(pk=draft.pk).update(is_approved=draft.status == "approved", deleted_at=deleted_at)

    def add(self, draft, connection_id, *, own=None, **fields):
        own = draft.overrides.get(str(connection_id), {}) | (own or {})
        fields = {field: own[name] for name, field in OWN.items() if name in own} | fields
        fields.setdefault("pk", next(self.new_ids))
        return self.Delivery.create(chat_id=draft.chat_id, draft=draft, connection_id=connection_id, **fields)

    def add_waiting(self, draft, connection_id, *, is_first):
        """For an account that has no consent. A held or deleted draft keeps its times."""
        status = draft.status if draft.status in ("held", "deleted") else "draft"
        at = draft.overrides.get(str(connection_id), {}).get("at", draft.scheduled_at) if status != "draft" else None
        same = {"revision": draft.revision, "source_waived": draft.source_waived}
        self.add(draft, connection_id, status=status, scheduled_at=at, price=draft.price * is_first, **same)

    def bind(self, draft, row, **fields):
        fields |= {name: getattr(row, name) for name in MOVED}
        fields |= {"consent_revision": row.consent_revision or 0, "status": row.status.replace("approved", "draft")}
        delivery = self.add(draft, row.connection_id, pk=row.pk, is_frozen=True, **fields)
        self.Part.filter(draft=row).update(draft=None, delivery=delivery)
        self.Hold.filter(draft=row).update(draft=draft, delivery=delivery)
        return delivery

    def bind_own_row(self, draft):
        delivery = self.bind(draft, draft, own_texts=[], own_files=[], own_quote="")
        parts = list(self.Part.filter(delivery=delivery).order_by("position"))
        tried = self.Attempt.filter(part__delivery=delivery).exclude(outcome="unsent")
        # Buttons and versions name media by id, so the old rows go where changes will be made.
        is_begun = any(part.remote_id for part in parts) or tried.exists()
        for part in parts:
            written = self.Part.create(chat_id=draft.chat_id, draft=draft, position=part.position, text=part.text)
            for media in list(self.Media.filter(part=part).order_by("pk")):
                if is_begun:
                    self.clone(media.pk, part=written, **NOT_UPLOADED)
                else:
                    self.clone(media.pk, part=part)
                    self.Media.filter(pk=media.pk).update(part=written)
        if is_begun:
            self.Version.filter(draft=draft).update(delivery=delivery)

    def bind_copy(self, draft, copy):
        """What the user changed on the copy is that account's own from now on."""
        own = {**copy.overrides.get(str(copy.connection_id), {})}
        parts = list(self.Part.filter(draft=copy).order_by("position"))
        earlier, now = [each.content for each in self.Version.filter(draft=copy)], self.parts_of(copy)
        if any(files_in(content["parts"]) != files_in(now) for content in earlier):
            own["files"] = [
                [self.clone(media["id"], part=None, removed_from=draft, **NOT_UPLOADED) for media in part["media"]]
                for part in now
            ]
        if any(content["parts"] != now for content in earlier):
            own["texts"] = [part.text for part in parts]
        if any(content["quote"] != copy.quote for content in earlier):
            own["quote"] = copy.quote
        if copy.reply_url != draft.reply_url:
            own["reply_url"] = copy.reply_url
        delivery = self.bind(draft, copy, own=own, was_draft=True)
        for rows in (self.Version, self.Card):
            rows.filter(draft=copy).update(draft=draft, delivery=delivery)
        self.Media.filter(removed_from=copy).update(removed_from=draft)
        copy.delete()

    def move_unsent_attempts(self, draft):
        """A draft that was freed from its account kept them, and a retry may use their keys again."""
        for attempt in self.Attempt.filter(part__draft=draft).select_related("part"):
            delivery = self.Delivery.filter(draft=draft, connection=attempt.connection_id).first()
            delivery = delivery or self.add(draft, attempt.connection_id, is_chosen=False)
            if not self.Part.filter(delivery=delivery).exists():
                for part in self.Part.filter(draft=draft):
                    self.Part.create(chat_id=draft.chat_id, delivery=delivery, position=part.position, text=part.text)
            parts = self.Part.filter(delivery=delivery, position__lte=attempt.part.position).order_by("position")
            self.Attempt.filter(pk=attempt.pk).update(part=parts.last())

    def adopt_undo_parts(self, draft):
        """Turn the one rewrite that release 1 remembered into a version."""
        if not draft.undo_parts:
            return
        files = {media["id"]: media for part in self.parts_of(draft) for media in part["media"]}
        parts = [
            {"text": part["text"], "media": [files.pop(pk) for pk in part["media"] if pk in files]}
            for part in draft.undo_parts
        ]
        # Files that were attached since the rewrite.
        parts[0]["media"] += files.values()
        content = {"parts": parts, "quote": draft.quote, "model_text": draft.model_text, "overrides": draft.overrides}
        self.Version.create(chat_id=draft.chat_id, draft=draft, content=content)

    def parts_of(self, draft):
        return [
            {"text": part.text, "media": list(self.Media.filter(part=part).order_by("pk").values("id", "alt_text"))}
            for part in self.Part.filter(draft=draft).order_by("position")
        ]

    def clone(self, media_id, **changes):
        """Make another row for the same stored file, and return its id."""
        media = self.Media.get(pk=media_id)
        for name, value in {"pk": None, **changes}.items():
            setattr(media, name, value)
        media.save(force_insert=True)
        for fitting_id in list(self.Media.filter(fitted_from=media_id).values_list("pk", flat=True)):
            self.clone(fitting_id, fitted_from=media)
        return media.pk


def files_in(parts):
    return [(position, media) for position, part in enumerate(parts) for media in part["media"]]


def converted(content, draft, accounts):
    """A version now always says where the draft was to go."""
    own = {
        key: {name: each[name] for name in OWN if name in each} for key, each in content.get("overrides", {}).items()
    }
    kept = {name: value for name, value in content.items() if name != "overrides"}
    defaults = {"accounts": accounts, "reply_url": "" if draft.source_url else draft.reply_url}
    return defaults | kept | {"by_account": {key: values for key, values in own.items() if values}}


def make_deliveries(apps, schema_editor):
    conversion = Conversion(apps)
    for chat_id in set(conversion.Draft.values_list("chat", flat=True)):
        connections = list(conversion.connections.filter(chat=chat_id))
        for draft in list(conversion.Draft.filter(chat=chat_id, original=None).order_by("pk")):
            conversion.convert(draft, connections)
    with schema_editor.connection.cursor() as cursor:
        for statement in schema_editor.connection.ops.sequence_reset_sql(no_style(), [conversion.Delivery.model]):
            cursor.execute(statement)


def move_what_is_xs(apps, schema_editor):
    attempts, mentions = (apps.get_model("publishing", name)._base_manager for name in ("Attempt", "Mention"))
    for attempt_id in list(attempts.exclude(x_user_id=None).values_list("pk", flat=True)):
        attempt = attempts.get(pk=attempt_id)
        clock = attempt.not_before and attempt.not_before.isoformat()
        plan = {"handle": attempt.x_handle, "not_before": clock, "reply_to": attempt.reply_to}
        attempt.plan = {"quote": None, "made_with_ai": False, "is_summoned": False} | attempt.plan | plan
        attempt.save(update_fields=["plan"])
    mentions.exclude(x_author_id=None).update(author_id=Cast("x_author_id", CharField()))


class Migration(migrations.Migration):
    dependencies = [("publishing", "0010_deliveries")]

    operations = [migrations.RunPython(make_deliveries), migrations.RunPython(move_what_is_xs)]
