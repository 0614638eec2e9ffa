"""Unsent notices that called a source an account."""

from django.db import migrations

KINDS = {"account": "source", "accounts": "sources", "ask_account_text": "ask_source_text"}
WITH_IDS = [*KINDS.values(), "muted", "items_skipped", "sources_trouble", "sources_back"]
KEYS = {"account_id": "source_id", "account_ids": "source_ids"}


def rename(apps, schema_editor):
    notices = apps.get_model("tenants", "Notice")._default_manager.exclude(status="sent")
    for old, new in KINDS.items():
        notices.filter(kind=old).update(kind=new)
    for notice in notices.filter(kind__in=WITH_IDS, data__has_any_keys=list(KEYS)):
        notice.data = {KEYS.get(key, key): value for key, value in notice.data.items()}
        notice.save(update_fields=["data"])
    notices.filter(kind="export", data__name="accounts.csv").update(data={"name": "sources.csv"})


class Migration(migrations.Migration):
    dependencies = [("bot", "0006_members_questions"), ("twitter", "0010_key_by_text")]

    operations = [migrations.RunPython(rename)]
