"""Stored questions, jobs, notices and setup steps whose names or shapes the bot no longer knows."""

from django.db import migrations

STEPS = {"accounts": "sources", "gemini": "model", "x": "account"}


def close_first_previews(apps, schema_editor):
    """Release 1 kept a spreadsheet's preview as a question. Its user is asked for the file again."""
    notices = apps.get_model("tenants", "Notice")._default_manager
    apps.get_model("bot", "Conversation")._default_manager.filter(
        question__in=["await_decision", "take_rest_of_paste"]
    ).delete()
    for job in apps.get_model("jobs", "Job")._default_manager.filter(name="schedule_rows"):
        notices.create(chat_id=job.chat_id, kind="preview_closed", is_answer=True)
        job.delete()
    unsent = notices.filter(kind="import_preview", status="pending").exclude(data__has_key="preview_id")
    unsent.update(kind="preview_closed", data={})


def rename(apps, schema_editor):
    apps.get_model("jobs", "Job")._default_manager.filter(name="remove_from_x").update(name="take_down")
    notices = apps.get_model("tenants", "Notice")._default_manager
    for notice in notices.filter(kind="posted_twice").exclude(data__has_key="url"):
        notice.data = {"url": f"https://x.com/{notice.data['handle'] or 'i'}/status/{notice.data['post_id']}"}
        notice.save(update_fields=["data"])
    for user in apps.get_model("tenants", "Tenant")._default_manager.exclude(setup_left=[]):
        user.setup_left = [STEPS.get(step, step) for step in user.setup_left]
        user.save(update_fields=["setup_left"])


class Migration(migrations.Migration):
    dependencies = [("bot", "0004_hand_over_jobs"), ("jobs", "0003_waiting_jobs"), ("tenants", "0010_restored_at")]

    operations = [migrations.RunPython(close_first_previews), migrations.RunPython(rename)]
