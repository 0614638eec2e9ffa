"""Seal each feed's address, and take its keys out of what has been read from it."""

import json
from urllib.parse import urlsplit

from django.db import migrations

from tenants.keys.encryption import seal
from twitter.sources.base import Entry, Profile
from twitter.sources.feeds.address_keys import Keys, without_path

ITEM_FIELDS = ("link", "title", "text", "extras")


def seal_addresses(apps, schema_editor):
    PublicFeed = apps.get_model("twitter", "PublicFeed")
    for feed_id in list(PublicFeed.objects.filter(watchers__kind="feed").values_list("pk", flat=True).distinct()):
        feed = PublicFeed.objects.get(pk=feed_id)
        accounts = list(apps.get_model("twitter", "TwitterAccount").unscoped.filter(feed=feed))
        address, moved_to = accounts[0].key, feed.cursor.pop("moved_to", "")
        keys = Keys(address, moved_to or address)
        feed.host = urlsplit(address).netloc
        feed.sealed = seal(json.dumps({"moved_to": moved_to}), chat_id=0, name="PublicFeed") if moved_to else ""
        feed.save()
        for entry in feed.entries.all():
            cleaned = keys.out_of_entry(Entry.model_validate(entry.content))
            entry.content = cleaned.model_dump(mode="json", exclude_defaults=True)
            entry.save()
        for account in accounts:
            _clean_items(apps, account, keys)
            profile = keys.out_of_profile(
                Profile("feed", address, account.handle, account.name, account.bio, account.page_url)
            )
            account.handle, account.name, account.bio, account.page_url = profile[2:6]
            # Under the name that the model takes next.
            account.sealed = seal(json.dumps({"address": account.key}), chat_id=account.chat_id, name="Source")
            account.key = f"sealed:{feed.key}"
            account.save()


def _clean_items(apps, account, keys):
    tweets = apps.get_model("twitter", "Tweet").unscoped.filter(account=account)
    opinions = apps.get_model("twitter", "Feedback").unscoped.filter(chat_id=account.chat_id)
    for row in list(tweets.values("pk", "key", "posted_at", *ITEM_FIELDS)):
        entry = Entry.model_validate(row)
        if (cleaned := keys.out_of_entry(entry)) != entry:
            tweets.filter(pk=row["pk"]).update(**cleaned.model_dump(include=set(ITEM_FIELDS)))
    for opinion in opinions.filter(first_id__in=tweets.values("first_id")):
        opinion.author, opinion.excerpt = keys.out_of_text([opinion.author, opinion.excerpt])
        opinion.save()


def shorten_typed_addresses(apps, schema_editor):
    notices = apps.get_model("tenants", "Notice").unscoped
    notices.filter(kind="why_link").exclude(status="pending").update(data={"link": ""})
    for notice in notices.filter(kind="watched"):
        if notice.data.get("failed"):
            notice.data["failed"] = [[without_path(name), why] for name, why in notice.data["failed"]]
        if notice.data.get("unknown"):
            notice.data["unknown"] = list(map(without_path, notice.data["unknown"]))
        notice.save()


class Migration(migrations.Migration):
    dependencies = [("twitter", "0007_sealed_addresses"), ("tenants", "0001_initial")]

    operations = [migrations.RunPython(seal_addresses), migrations.RunPython(shorten_typed_addresses)]
