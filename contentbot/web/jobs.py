"""Slow work for a page. It is an ordinary job, so it holds none of the server's threads, and outlives the page."""

import logging
from collections.abc import Callable
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction
from django.http import HttpResponse
from django.urls import reverse

from contentbot.bot.chat import MAX_WAITING_JOBS
from contentbot.jobs.models import Job
from contentbot.jobs.queue import runners
from contentbot.web.door import EXPECTED, Visit, came_from, explain, go
from contentbot.web.models import WebJob, WebSession
from publishing.schedule.pricing import held_back
from tenants.actors import acting_as, actor_for
from tenants.context import open_context
from tenants.errors import InvalidInput

logger = logging.getLogger(__name__)

_CUT_OFF = "That was interrupted, and may or may not have been done. Look before you try again."


class Outcome(NamedTuple):
    """The page to go to, which by default is the one that asked, and what it is to say."""

    url: str = ""
    text: str = ""
    is_error: bool = False


Work = Callable[..., Outcome]
doings: dict[str, str] = {}
_works: dict[str, Work] = {}
_names: dict[Work, str] = {}


def job(name: str, *, doing: str) -> Callable[[Work], Work]:
    """Declare `work(context, **arguments)`. The name is stored with each waiting job, so it never changes."""

    def declare(work: Work) -> Work:
        _works[name], _names[work], doings[name] = work, name, doing
        return work

    return declare


@transaction.atomic
def _start(request: Visit, work: Work, *, back: str = "", **arguments: Any) -> WebJob:
    """Asking again while it waits runs it once. A failure is told on the page that asked, or else on `back`."""
    chat_id, session, name = request.chat_id, request.web_session, _names[work]
    WebSession.objects.for_chat(chat_id).select_for_update().get(pk=session.pk)
    own = WebJob.objects.for_chat(chat_id)
    for row in own.filter(name=name, user_id=session.user_id).exclude(job=None).select_related("job"):
        if row.job and row.job.unseal()["args"] == arguments:
            return row
    if Job.objects.for_chat(chat_id).count() >= MAX_WAITING_JOBS:
        raise InvalidInput("Too much is waiting to be done. Try again in a minute.")
    sealed = Job.seal(chat_id, {"args": arguments})
    waiting = Job.objects.for_chat(chat_id).create(door=Job.Door.WEB, name=name, sealed=sealed)
    if_cut_off = WebJob.seal(chat_id, Outcome(back or came_from(request), _CUT_OFF, is_error=True)._asdict())
    return own.create(job=waiting, user_id=session.user_id, name=name, sealed=if_cut_off)


def wait_for(request: Visit, work: Work, **arguments: Any) -> HttpResponse:
    return go(request, reverse("web:waiting", args=[_start(request, work, **arguments).pk]))


def _run(waiting: Job, was_cut_off: bool) -> None:
    rows = WebJob.objects.for_chat(waiting.chat_id).filter(job=waiting)
    row = rows.first()
    actor = row and actor_for(waiting.chat, row.user_id)
    if was_cut_off or not (row and actor and waiting.chat.is_active):
        return
    try:
        with acting_as(actor), open_context(waiting.chat_id, seconds=settings.JOB_SECONDS) as context:
            context.held_back = held_back(waiting.chat_id)
            outcome = _works[waiting.name](context, **waiting.unseal()["args"])
    except EXPECTED as error:
        outcome = Outcome(text=explain(error), is_error=True)
    except Exception:
        logger.exception("chat=%s could not be served", waiting.chat_id)
        outcome = Outcome(text="Something went wrong here. The operator’s log has the cause.", is_error=True)
    outcome = outcome._replace(url=outcome.url or row.unseal()["url"])
    rows.update(sealed=WebJob.seal(waiting.chat_id, outcome._asdict()))


runners[Job.Door.WEB] = _run
