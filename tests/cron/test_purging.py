from contentbot.bot.models import Update
from contentbot.cron.housekeeping import tidy
from contentbot.cron.models import CycleRun
from tenants import purging
from tenants.models import Notice
from twitter.models import Digest, Item


def test_each_app_forgets_what_is_old_and_keeps_what_is_recent(sb, clock, ada, bob, settings, monkeypatch):
    monkeypatch.setattr(purging, "BATCH", 1)
    for person, days_before in ((ada, 0), (bob, settings.RETENTION_DAYS + 1)):
        clock.advance(days=days_before)
        source = person.watch("nasa")
        clock.advance(seconds=2)
        for text in ("Launch", "Landing"):
            sb.x.post(source, f"{text} [score 9]")
        person.say("/help")
        person.cycle()

    tidy()

    assert list(Item.objects.for_chat(ada.id).values_list("text", flat=True)) == ["", ""]
    for rows in (Item.unscoped.exclude(text=""), Digest.unscoped, Notice.unscoped, CycleRun.unscoped, Update.objects):
        assert set(rows.values_list("chat_id", flat=True)) == {bob.id}, rows.model
