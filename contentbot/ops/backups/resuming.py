"""A restored database is behind the world: posts and messages have gone out that it never heard of."""

from datetime import datetime

from django.apps import apps
from django.db.models import F, Max, Q
from django.utils import timezone

from contentbot.api.tokens import suspend_after_restore
from contentbot.bot.models import Conversation, Update
from contentbot.cron.models import Alert, Heartbeat
from contentbot.jobs.models import Job
from contentbot.ops.backups.rebuilding import set_last_id
from contentbot.web.models import WebJob, WebSession
from publishing.delivery.holds import ask_after_restore, mark_bin_after_restore
from publishing.models import Delivery, Draft, Inbox, Video, with_status
from tenants.models import Lease, Notice, Tenant, Throttle
from tenants.outbox import notify
from tenants.scoping import TenantOwned
from twitter.models import Source
from twitter.polling.readers import BILLED
from twitter.watchlist.watching import start_from_now

# More ids or revisions than can have been handed out since the backup, yet few enough to fit in a button.
SKIPPED_AT_LEAST = 100_000
SKIPPED_PER_SECOND = 10


def make_safe_to_resume(*, since: datetime) -> int:
    """Returns how many drafts now wait for their users."""
    seconds = max(0, int((timezone.now() - since).total_seconds()))
    _outdate_buttons(skip=SKIPPED_AT_LEAST + SKIPPED_PER_SECOND * seconds)
    _clear_work_in_progress()
    suspend_after_restore()
    # Any of them may have paused or left since. Free sources keep their places, and so catch up.
    Tenant.objects.update(restored_at=timezone.now())
    start_from_now(Source.unscoped.filter(kind__in=BILLED))
    # Such a video may have been paid for and published since. It is looked for at HeyGen, and arrives unscheduled.
    Video.unscoped.filter(status=Video.Status.GENERATING).update(may_be_ordered=True, publish_at=None)

    unfinished = Draft.unscoped.filter(_with(*Draft.UNFINISHED))
    with_drafts = set(unfinished.filter(_with(Draft.Status.DRAFT)).values_list("chat_id", flat=True))
    for chat_id in list(Tenant.objects.filter(is_active=True).values_list("pk", flat=True)):
        notify(chat_id, "restored", since=since.isoformat(), has_drafts=chat_id in with_drafts)

    deleted = Draft.unscoped.filter(_with(Draft.Status.DELETED) | Q(deleted_at__isnull=False))
    for chat_id in list(deleted.values_list("chat_id", flat=True).distinct()):
        mark_bin_after_restore(chat_id)
    # Skipping to now would lose those that came while the bot was down, so they are read again, with a warning.
    for chat_id in set(Inbox.unscoped.filter(connection__disconnected_at=None).values_list("chat_id", flat=True)):
        notify(chat_id, "mentions_again", since=since.isoformat())

    held = 0
    for chat_id in list(unfinished.values_list("chat_id", flat=True).distinct()):
        held += ask_after_restore(chat_id)
    return held


def _outdate_buttons(*, skip: int) -> None:
    """Buttons sent since the backup are still in Telegram. Their ids and revisions must never mean something else."""
    # A deleted draft or a failed video may have been brought back.
    may_go = [*Draft.UNFINISHED, Draft.Status.DELETED]
    Draft.unscoped.filter(_with(*may_go) | Q(deleted_at__isnull=False)).update(revision=F("revision") + skip)
    Delivery.unscoped.filter(status__in=may_go).update(revision=F("revision") + skip)
    Video.unscoped.filter(status__in=[Video.Status.SCRIPT, Video.Status.FAILED]).update(revision=F("revision") + skip)
    for model in apps.get_models():
        if issubclass(model, TenantOwned) and not model._meta.proxy:
            set_last_id(model, model.unscoped.aggregate(last=Max("pk", default=0))["last"] + skip)
    # Some deliveries have ids that were drafts'.
    set_last_id(
        Draft, max(model.unscoped.aggregate(last=Max("pk", default=0))["last"] for model in (Draft, Delivery)) + skip
    )


def _with(*statuses: str) -> Q:
    return with_status(Delivery.unscoped.all(), *statuses)


def _clear_work_in_progress() -> None:
    for model in (Alert, Conversation, Heartbeat, Job, Lease, Throttle, WebJob, WebSession):
        model._default_manager.all().delete()
    # A tap that was waiting has been acted on since.
    Update.objects.exclude(sealed="").update(sealed="")
    # An answer would overwrite a newer message. Other notices stay: one told twice is better than one never told.
    Notice.unscoped.filter(status=Notice.Status.PENDING, is_answer=True).update(
        status=Notice.Status.FAILED, error="Dropped when a backup was restored."
    )
