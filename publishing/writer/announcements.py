"""A draft for each new article or release of the user's own. It waits for their tap."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from publishing.drafts.subjects import Subject, with_article
from publishing.models import Draft
from publishing.writer.drafting import save_written, write_about
from tenants.billing.budget import OverBudget
from tenants.clients.errors import Refused
from tenants.context import Context
from tenants.outbox import notify
from tenants.problems import watching_for_problems
from tenants.runtime.leases import Held
from twitter.digests.gathering import is_quiet_now
from twitter.models import Item
from twitter.sources import github

ACTIVITY = "announcing"
_KEY = "own:"
# For so long a model that is down is waited for.
_PATIENCE = timedelta(days=1)


def announce_own_work(context: Context, lease: Held) -> int:
    """Return how many drafts were made. An item that gets none goes to the next digest, with the reason."""
    if is_quiet_now(context.tenant):
        return 0
    waiting = Item.objects.for_chat(context.chat_id).filter(status=Item.Status.OWN, wants_draft=True)
    with watching_for_problems(context.chat_id, activity=ACTIVITY):
        return sum(_announce(context, lease, item) for item in waiting.select_related("source").order_by("posted_at"))


def _announce(context: Context, lease: Held, item: Item) -> bool:
    context.check_wanted()
    row = Item.objects.for_chat(context.chat_id).filter(pk=item.pk, wants_draft=True)
    if not row.exists():
        return False  # Its source was muted while an earlier one was being written.
    subject, drafts = Subject.of(item), Draft.objects.for_chat(context.chat_id)
    has_draft = drafts.filter(source_article=item.article).exists
    texts, reason = ([], "") if has_draft() else _write(context, item)
    with lease.guarding():
        if reason:
            row.update(wants_draft=False, status=Item.Status.PICKED, reason=f"Yours, with no draft: {reason}")
        elif row.update(wants_draft=False) and texts and not has_draft():
            key = f"{_KEY}{item.pk}"
            draft = save_written(context, texts, subject=subject, origin=Draft.Origin.AUTO, origin_key=key)
            notify(context.chat_id, "draft", draft_id=draft.pk, news="own_work", source_name=item.source.handle)
            return True
    return False


def _write(context: Context, item: Item) -> tuple[list[str], str]:
    """Return the parts, or else why there are none."""
    now = timezone.now()
    midnight = now.astimezone(context.tenant.zone).replace(hour=0, minute=0, second=0, microsecond=0)
    today = Draft.objects.for_chat(context.chat_id).filter(origin_key__startswith=_KEY, created_at__gte=midnight)
    if today.count() >= settings.AUTO_APPROVE_PER_DAY:
        return [], f"I write {settings.AUTO_APPROVE_PER_DAY} a day at most."
    if not context.has_model:
        name = f"{item.source.handle} " if item.source.kind == github.KIND else ""
        return [f"{name}{item.title or item.text[:200]}"], ""
    if (item.scored_at or now) < now - _PATIENCE:
        return [], "the model did not answer for a day."
    try:
        return write_about(context, with_article(context, item)), ""
    except OverBudget:
        return [], "this month’s budget is used up."
    except Refused:
        return [], "the model wrote nothing usable."
