"""Move X's numbers into the text keys that every source and item has."""

from django.db import migrations
from django.db.models import F, OuterRef, Subquery, TextField, Value
from django.db.models.functions import Cast, Coalesce, Concat

from twitter.digests.copies import article_at
from twitter.sources.base import short_key

RENAMED = {"twitteraccount": "source", "tweet": "item", "accountoverview": "sourceoverview"}
# These stay, as the pages of what is on X.
KEPT = {"twitteraccount": "X account", "tweet": "tweet"}
NOTICES = {"account_trouble": "sources_trouble", "account_back": "sources_back"}


def as_text(column):
    return Coalesce(Cast(column, TextField()), Value(""), output_field=TextField())


def key_sources(apps, schema_editor):
    sources = apps.get_model("twitter", "Source").unscoped
    sources.filter(kind__in=["feed", "github"]).update(is_person=False)
    for source in sources.filter(kind="x").iterator():
        cursor = {"since_id": source.since_id} if source.since_id else {}
        if source.gap_before_id is not None:
            cursor["gap"] = {
                "after": source.gap_after_id,
                "before": source.gap_before_id,
                "read": source.gap_posts_read,
            }
        sources.filter(pk=source.pk).update(
            key=str(source.x_id), cursor=cursor, page_url=f"https://x.com/{source.handle}"
        )
    apps.get_model("twitter", "Offer").unscoped.update(list_id=as_text("x_id"))


def key_items(apps, schema_editor):
    items = apps.get_model("twitter", "Item").unscoped
    page = apps.get_model("twitter", "Source").unscoped.filter(pk=OuterRef("source")).values("page_url")
    items.exclude(x_id=None).update(
        key=as_text("first_id"),
        article=as_text("first_id"),
        version=as_text("x_id"),
        conversation=as_text("conversation_id"),
        parent=as_text("parent_id"),
        quoted=as_text("quoted_id"),
        link=Concat(Subquery(page), Value("/status/"), as_text("x_id"), output_field=TextField()),
    )
    items.filter(x_id=None).update(article=F("key"))
    for chat_id in list(items.filter(x_id=None).order_by().values_list("chat", flat=True).distinct()):
        taken, changed = {""}, []
        theirs = items.filter(chat=chat_id, x_id=None).order_by("pk")
        for pk, key, link, is_person in theirs.values_list("pk", "key", "link", "source__is_person"):
            name = "" if is_person else article_at(link)
            article = short_key(key) if name in taken else name
            taken.add(name)
            if article != key:
                changed.append(items.model(pk=pk, key=short_key(key), article=article))
        items.bulk_update(changed, ["key", "article"], batch_size=200)


def key_feedback(apps, schema_editor):
    items = apps.get_model("twitter", "Item").unscoped.filter(chat=OuterRef("chat"), first_id=OuterRef("first_id"))
    article = Coalesce(Subquery(items.values("article")), as_text("first_id"), output_field=TextField())
    apps.get_model("twitter", "Feedback").unscoped.update(article=article)


def merge_notices(apps, schema_editor):
    for notice in apps.get_model("tenants", "Notice").unscoped.filter(kind__in=NOTICES):
        notice.kind, notice.data = NOTICES[notice.kind], {"account_ids": [notice.data["account_id"]]}
        notice.save(update_fields=["kind", "data"])


def move_permissions(apps, schema_editor):
    """Staff keep what they were granted, on the new pages and on those that stay."""
    types, permissions = (
        apps.get_model("contenttypes", "ContentType").objects,
        apps.get_model("auth", "Permission").objects,
    )
    for old, new in RENAMED.items():
        # `migrate` has renamed these already, but a restore has not.
        types.filter(app_label="twitter", model=old).update(model=new)
        for permission in permissions.filter(content_type__app_label="twitter", content_type__model=new):
            action = permission.codename.partition("_")[0]
            if old in KEPT:
                kept, _ = types.get_or_create(app_label="twitter", model=old)
                twin = permissions.create(
                    content_type=kept, codename=f"{action}_{old}", name=f"Can {action} {KEPT[old]}"
                )
                twin.group_set.set(permission.group_set.all())
                twin.user_set.set(permission.user_set.all())
            permission.codename, permission.name = f"{action}_{new}", f"Can {action} {new.replace('over', ' over')}"
            permission.save()
    types.clear_cache()


class Migration(migrations.Migration):
    dependencies = [
        ("twitter", "0009_sources_and_items"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("contenttypes", "0002_remove_content_type_name"),
    ]

    operations = [
        migrations.RunPython(step) for step in (key_sources, key_items, key_feedback, merge_notices, move_permissions)
    ]
