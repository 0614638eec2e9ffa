"""Take the user's own thread parts and follow-ups out of the replies that were counted so far."""

from django.db import migrations
from django.db.models import Q


def subtract_own_replies(apps, schema_editor):
    drafts, parts = (apps.get_model("publishing", name)._base_manager for name in ("Draft", "Part"))
    for pk in list(drafts.filter(metrics__reply_count__gt=0).exclude(measured_at=None).values_list("pk", flat=True)):
        draft = drafts.get(pk=pk)
        if any(each.get("options", {}).get("visibility") == "private" for each in draft.overrides.values()):
            continue
        was_up = Q(removed_at=None) | Q(removed_at__gt=draft.measured_at)
        up = parts.filter(was_up, chat=draft.chat_id).exclude(remote_id="")
        if first := up.filter(draft=draft, position=0).exclude(url="").first():
            follow_ups = up.filter(position=0, draft__reply_url=first.url, draft__published_at__lte=draft.measured_at)
            own = up.filter(draft=draft, position=1).count() + follow_ups.count()
            replies = max(draft.metrics["reply_count"] - own, 0)
            drafts.filter(pk=pk).update(metrics=draft.metrics | {"reply_count": replies})


class Migration(migrations.Migration):
    dependencies = [("publishing", "0008_mentions_and_numbers")]

    operations = [migrations.RunPython(subtract_own_replies, migrations.RunPython.noop)]
