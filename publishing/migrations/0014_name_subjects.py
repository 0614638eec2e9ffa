"""Off X, a draft named its item by a negative hash, and could hold the key of a private feed that it came from."""

import json

from django.db import migrations

from tenants.keys.encryption import unseal
from twitter.sources.feeds.address_keys import Keys


def name_subjects(apps, schema_editor):
    drafts = apps.get_model("publishing", "Draft").unscoped
    items = apps.get_model("twitter", "Item").unscoped.select_related("source")
    drafts.filter(source_article="0").update(source_article="")
    for draft in list(drafts.filter(source_article__startswith="-")):
        item = items.filter(chat=draft.chat_id, first_id=int(draft.source_article)).first()
        if item and draft.origin_key.endswith(f":{draft.source_article}"):
            draft.origin_key = draft.origin_key.replace(draft.source_article, str(item.pk))
        draft.source_article = item.article if item else ""
        if item and item.source.sealed:
            keys = Keys(json.loads(unseal(item.source.sealed, chat_id=item.chat_id, name="Source"))["address"])
            draft.source_url, draft.source_text = (
                keys.out_of_link(draft.source_url),
                keys.out_of_text(draft.source_text),
            )
            if not draft.source_url:
                draft.quote = "none"
                apps.get_model("publishing", "Delivery").unscoped.filter(draft=draft).update(quote="none", own_quote="")
        draft.save(update_fields=["source_article", "source_url", "source_text", "origin_key", "quote"])


class Migration(migrations.Migration):
    dependencies = [("publishing", "0013_subjects_as_text"), ("twitter", "0010_key_by_text")]
    run_before = [("twitter", "0011_drop_x_columns")]

    operations = [migrations.RunPython(name_subjects)]
