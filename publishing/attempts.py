"""Making one write: plan it, write that down, commit, call, record."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from publishing.claims import Claim, require_working
from publishing.models import Attempt, Draft, Hold, Part
from publishing.networks import publisher_of, rules_of
from publishing.networks.base import NotFound, Outgoing, Posted, Publisher, Thread
from publishing.networks.x.publisher import posted
from publishing.states import leave_queue, locked, open_hold
from publishing.threads import move_to_end
from publishing.variants import override_for
from tenants.clients.errors import OutcomeUnknown, Reason, ServiceError, TryLater
from tenants.context import Context
from tenants.outbox import notify

# Handles what the user has said lately, which may be /pause.
Listen = Callable[[], object] | None


def send_next(
    publisher: Publisher, claim: Claim, parts: Sequence[Part], *, out: Sequence[Posted], listen: Listen = None
) -> list[Posted]:
    """Send the first of `parts`, and as many more as the network takes at once. They follow those that are `out`."""
    context, connection = publisher.context, publisher.connection
    context.deadline.check()
    thread = _thread(publisher, parts, out)
    text, media = thread.parts[0]
    attempt = Attempt(chat_id=context.chat_id, connection=connection, part=parts[0], token=claim.token, text=text)
    attempt.media_ids = [item.upload_id for item in media]
    publisher.plan(attempt, thread)
    # Uploads, reads and earlier parts may have taken a while.
    if listen and listen():
        require_working(context, connection)
        raise TryLater("I could not hear Telegram, where a /pause may have been waiting.", Reason.OUT_OF_TIME)
    with transaction.atomic():
        require_working(context, connection)
        attempt.started_at, attempt.deadline = timezone.now(), claim.renew()
        attempt.save()
    still_open = Attempt.objects.for_chat(context.chat_id).filter(pk=attempt.pk).exclude(outcome=Attempt.Outcome.SENT)
    try:
        # A process that was frozen here must not send what others may already have given up on.
        if timezone.now() > attempt.deadline - timedelta(seconds=settings.ATTEMPT_SECONDS / 2):
            raise TryLater("The attempt could not start in time.", Reason.OUT_OF_TIME)
        posts = publisher.send(attempt)
    except OutcomeUnknown as error:
        still_open.update(error=str(error))
        if not (posts := _found_at_once(publisher, attempt)):
            raise
    except ServiceError as error:
        still_open.update(outcome=Attempt.Outcome.UNSENT, error=str(error))
        raise
    record_posts(attempt, posts)
    return posts


def post_of(part: Part) -> Posted:
    return Posted(part.remote_id, part.url, part.remote_ref, part.x_id)


def reopen_written_off(draft: Draft) -> bool:
    """For when a resend is called a duplicate: the attempt that was given up on most likely did go out."""
    attempts = Attempt.objects.for_chat(draft.chat_id)
    last = attempts.filter(part__draft=draft, part__remote_id="", outcome=Attempt.Outcome.WRITTEN_OFF).last()
    return bool(last and attempts.filter(pk=last.pk).update(outcome=Attempt.Outcome.UNKNOWN, may_resend=False))


def record_posts(attempt: Attempt, posts: Sequence[Posted]) -> None:
    """Needs no claim: a post that exists is recorded however late the news comes."""
    chat_id = attempt.chat_id
    with locked(chat_id, attempt.part.draft_id) as draft:
        row = Attempt.objects.for_chat(chat_id).filter(pk=attempt.pk)
        row.update(outcome=Attempt.Outcome.SENT, remote_id=posts[0].id, x_id=posts[0].x_id)
        first = attempt.part.position
        is_news = [_record(attempt, position, post) for position, post in enumerate(posts, start=first)]
        if not any(is_news):
            return
        if (question := open_hold(draft)) and question.reason == Hold.Reason.UNKNOWN:
            leave_queue(draft, Draft.Status.SCHEDULED)
            draft.due_at = draft.waiting_since = timezone.now()
        elif draft.status not in Draft.QUEUED:
            notify(chat_id, "draft", draft_id=draft.pk, news="arrived_late")


def send_part(context: Context, claim: Claim, part: Part, *, reply_to: int | None) -> int:
    """`send_next`, for one part on X."""
    assert part.draft.connection
    out = [posted(part.draft.connection.handle, reply_to)] if reply_to else []
    return int(send_next(publisher_of(context, part.draft.connection), claim, [part], out=out)[0].id)


def record_sent(attempt: Attempt, post_id: int) -> None:
    """`record_posts`, for one post on X."""
    record_posts(attempt, [posted(attempt.x_handle, post_id)])


def _thread(publisher: Publisher, parts: Sequence[Part], out: Sequence[Posted]) -> Thread:
    draft, connection, is_start = parts[0].draft, publisher.connection, parts[0].position == 0
    if is_start:
        move_to_end(draft)
    return Thread(
        draft,
        [Outgoing(part.outgoing_text, list(part.media.all())) for part in parts],
        rules_of(connection, override_for(draft, connection).get("options")).options,
        root=out[0] if out else None,
        parent=out[-1] if out else None,
        quote_url=draft.source_url if is_start and draft.quote == Draft.Quote.NATIVE else "",
        reply_url=draft.reply_url if is_start else "",
        earlier=parts[0].attempts.filter(connection=connection).last(),
    )


def _found_at_once(publisher: Publisher, attempt: Attempt) -> list[Posted]:
    with suppress(ServiceError):
        if publisher.looks_at_once and not isinstance(found := publisher.find(attempt), NotFound):
            return found
    return []


def _record(attempt: Attempt, position: int, post: Posted) -> bool:
    """Says whether the part was not known to be out."""
    parts = Part.objects.for_chat(attempt.chat_id).filter(draft=attempt.part.draft_id)
    part = parts.filter(pk=attempt.part_id) if position == attempt.part.position else parts.filter(position=position)
    fields = {"remote_id": post.id, "remote_ref": post.ref, "url": post.url, "x_id": post.x_id}
    if part.filter(remote_id="").update(**fields, x_handle=attempt.x_handle):
        return True
    if not part.filter(remote_id=post.id).exists():
        notify(attempt.chat_id, "posted_twice", url=post.url)
    return False
