"""One "what I shipped" draft a day, from what only the user's GitHub token can read.

That is their merged pull requests, and their private repositories' releases. Nothing of it is stored but the draft.
"""

from datetime import datetime, time, timedelta
from typing import NamedTuple

from django.utils import timezone

from publishing.models import Draft
from publishing.writer import prompts
from publishing.writer.drafting import save_written
from publishing.writer.generation import may_see_private, usual_rules, write
from tenants.billing.budget import OverBudget
from tenants.clients.errors import Reason, ServiceError, TryLater
from tenants.context import Context
from tenants.models import Tenant
from tenants.outbox import notify
from tenants.parsing.clock import resolve_local
from tenants.problems import clear_problems, forget_problems, report_problem
from tenants.runtime.leases import Held
from twitter.digests.gathering import is_quiet_now
from twitter.models import Source
from twitter.sources.github import KIND as GITHUB
from twitter.sources.text import line
from twitter.watchlist.watching import sources_of

DAY_ENDS = time(18)
MAX_CHANGES = 40
_ACTIVITY = "shipping"
# GitHub's clock may be behind ours.
_CLOCK_MARGIN = timedelta(minutes=5)
# For so long after the day's end, an outage is waited out in silence.
_PATIENCE = timedelta(hours=3)
# A repository may have been watched long before it had a token, or was marked as the user's.
_FIRST_LOOK_BACK = timedelta(days=7)


class _Change(NamedTuple):
    repository: str
    title: str
    details: str
    is_private: bool


def draft_what_shipped(context: Context, lease: Held) -> int:
    """A repository that cannot be read keeps its place, so its changes join a later day's."""
    until = _last_days_end(context.tenant)
    key = f"shipped:{until.astimezone(context.tenant.zone).date()}"
    mine = sources_of(context.chat_id).filter(kind=GITHUB, is_mine=True, is_paused=False)
    if context.is_troubled and not mine.exists():
        forget_problems(context.chat_id, activity=_ACTIVITY)
    due = list(mine.filter(watch_from__lt=until).exclude(shipped_until__gte=until))
    if not due or is_quiet_now(context.tenant) or Draft.objects.for_chat(context.chat_id).filter(origin_key=key):
        return 0
    is_patient = timezone.now() < until + _PATIENCE
    read, failure = _read_all(context, due, until)
    if failure and (not is_patient or not isinstance(failure, TryLater)):
        reason = Reason.GITHUB_KEY if failure.reason == Reason.GITHUB_KEY else Reason.GITHUB_ACCESS
        report_problem(context.chat_id, reason, activity=_ACTIVITY, message=str(failure))
    elif failure:
        raise failure
    else:
        clear_problems(context.chat_id, activity=_ACTIVITY)
    changes = [change for some in read.values() for change in some]
    text, why_listed = _write(context, changes, is_patient=is_patient) if changes else ("", "")
    with lease.guarding():
        context.check_wanted()
        mine.filter(pk__in=read).update(shipped_until=until)
        mine.filter(pk__in=read, is_private=True).update(last_polled_at=timezone.now())
        if changes:
            is_private = any(change.is_private for change in changes)
            draft = save_written(context, [text], origin=Draft.Origin.AUTO, origin_key=key, is_private=is_private)
            news = {"news": "shipped", "changes": len(changes), "why_listed": why_listed}
            notify(context.chat_id, "draft", draft_id=draft.pk, **news)
    if failure:
        raise failure
    return int(bool(changes))


def _last_days_end(tenant: Tenant) -> datetime:
    now = timezone.now() - _CLOCK_MARGIN
    today = now.astimezone(tenant.zone).date()
    ends = (resolve_local(datetime.combine(today - timedelta(days=ago), DAY_ENDS), tenant.zone).at for ago in (0, 1))
    return next(end for end in ends if end <= now)


def _read_all(
    context: Context, sources: list[Source], until: datetime
) -> tuple[dict[int, list[_Change]], ServiceError | None]:
    """Return each readable repository's changes, by account id, and the first failure."""
    read: dict[int, list[_Change]] = {}
    failure: ServiceError | None = None
    try:
        login = context.github.login()
    except ServiceError as error:
        return read, error
    for source in sources:
        try:
            read[source.pk] = _read(context, source, login, until)
        except ServiceError as error:
            failure = failure or type(error)(f"{source}: {error}", error.reason)
    return read, failure


def _read(context: Context, source: Source, login: str, until: datetime) -> list[_Change]:
    github, name = context.github, source.address
    after = max(source.watch_from, source.shipped_until or until - _FIRST_LOOK_BACK)
    # It may have been made private since it was added.
    is_private = github.is_private(name)
    # A public one's releases come through its feed, and are announced one by one.
    releases = github.releases(name, after=after, until=until) if source.is_private or is_private else []
    pulls = [pull for pull in github.merged(name, after=after, until=until) if pull.user and pull.user.login == login]
    found = [(f"Released {each.title}", each.body) for each in releases] + [(each.title, each.body) for each in pulls]
    return [_Change(source.handle, line(title, 200), line(body), is_private) for title, body in found]


def _write(context: Context, changes: list[_Change], *, is_patient: bool) -> tuple[str, str]:
    """Return the text and, if it is only a list of the titles, why."""
    shown, more = changes[:MAX_CHANGES], len(changes) - MAX_CHANGES
    listed = "\n".join(["Shipped:", *(f"• {change.title}" for change in shown), *[f"• and {more} more"] * (more > 0)])
    if not context.has_model:
        return listed, "no_model"
    if any(change.is_private for change in changes) and not may_see_private(context):
        return listed, "private"
    source = {"changes": [{"in": each.repository, "title": each.title, "details": each.details} for each in shown]}
    try:
        rules = usual_rules(context)
        return write(context, {"task": prompts.SHIPPED, "source": source}, rules=rules, limit=rules.usual_limit), ""
    except OverBudget:
        return listed, "budget"
    except ServiceError as error:
        if is_patient and isinstance(error, TryLater):
            raise
        return listed, "model_failed"
