"""Reading a page once for all users. The first job to want it claims it, and the others wait for that."""

import uuid
from collections.abc import Collection
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from tenants.clients.errors import Reason, ServiceError, TryLater
from tenants.clients.web.deadline import Deadline
from tenants.context import Context
from twitter.articles import pages
from twitter.articles.pages import Page
from twitter.models import PublicPage
from twitter.models.public import digest_of
from twitter.polling import fetching
from twitter.sources.base import Pace
from twitter.sources.web import NotAsked, path_of

Outcomes = dict[str, Page | ServiceError]

# A page that is linked to again after this long may well have changed.
_FRESH = timedelta(days=1)
_LOOK_AGAIN_SECONDS = 0.2


def read_alone(context: Context, links: Collection[str]) -> Outcomes:
    """Each link's page, or why there is none. Nothing is stored."""
    calls = {link: (Pace(path_of(link)[0], purpose="articles"), partial(pages.read, url=link)) for link in links}
    return {link: outcome for some in fetching.within_limits(context, calls) for link, outcome in some.items()}


def read_shared(context: Context, links: Collection[str]) -> Outcomes:
    """The same, for public links. One that has failed is tried again only when a user asks for it."""
    link_of = {digest_of("page", link): link for link in links}
    rows, claim, now = PublicPage.objects.filter(key__in=link_of), uuid.uuid4(), timezone.now()
    longest = 2 * settings.HTTP_TIMEOUT_SECONDS

    PublicPage.objects.bulk_create([PublicPage(key=key, claim=claim) for key in sorted(link_of)], ignore_conflicts=True)
    is_abandoned = Q(text="", error="") & ~Q(tried_at__gt=now - timedelta(seconds=longest))
    is_due = Q(tried_at__lt=now - _FRESH) | is_abandoned | (Q() if context.is_unasked else ~Q(error=""))
    rows.filter(is_due).update(claim=claim, tried_at=now, text="", error="")

    mine = rows.filter(claim=claim)
    outcomes = read_alone(context, [link_of[key] for key in mine.values_list("key", flat=True)])
    for link, outcome in outcomes.items():
        row = mine.filter(key=digest_of("page", link))
        if isinstance(outcome, Page):
            row.update(text=outcome.text, picture=outcome.picture)
        elif isinstance(outcome, NotAsked) or outcome.reason == Reason.OUT_OF_TIME:
            # That was this user's limit, and says nothing of the page.
            row.delete()
        else:
            row.update(error=str(outcome))

    theirs, patience = rows.exclude(claim=claim), Deadline(min(longest, context.deadline.remaining))
    while theirs.filter(text="", error="").exists() and patience.remaining > 2 * _LOOK_AGAIN_SECONDS:
        patience.sleep(_LOOK_AGAIN_SECONDS)
    for page in theirs.exclude(text="", error=""):
        outcomes[link_of[page.key]] = TryLater(page.error) if page.error else Page("", page.text, picture=page.picture)
    return {link: outcomes.get(link) or TryLater("Its page took too long to read.") for link in links}
