"""Measuring what docs/going-live.md assumes of each network, on a thread that has just been published."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from django.conf import settings

from contentbot.ops.doctor.findings import Finding, failed, note, ok
from contentbot.ops.doctor.trial import Trial, patience
from publishing.models import Delivery
from publishing.networks.base import Posted
from publishing.networks.x.timeline import CLOCK_MARGIN
from tenants.clients.bluesky.records import POST, key_of
from tenants.clients.bluesky.repository import Repository
from tenants.clients.errors import ServiceError
from tenants.clients.mastodon.client import MastodonClient
from tenants.clients.mastodon.objects import Instance
from tenants.clients.x.client import MAX_PAGE, XClient

_LINK = "A link to the test: {url}"
_NO_SETTING = "No setting changes this. After a lost answer, look at the profile for a second post."


class Probe(NamedTuple):
    """`measure` is also given the seconds that the thread took to be found, or None if it never was."""

    measure: Callable[[Trial, Delivery, int | None], Iterator[Finding]]
    more_posts: tuple[str, ...] = ()  # like those that it publishes, for the price
    unmeasured: str = ""


def _measure_x(trial: Trial, thread: Delivery, waited: int | None) -> Iterator[Finding]:
    subject, allowed = f"{trial.subject}, timeline", f"{patience().total_seconds():.0f} s"
    if waited is None:
        yield failed(subject, f"New posts were not on it after {allowed}.", fix="Raise LOOK_AGAIN_SECONDS.")
        return
    yield ok(subject, f"New posts were on it {_after(waited)}, and {allowed} is allowed.")
    yield _self_replies(trial, thread)
    (link,) = trial.post([_LINK.format(url=thread.url)]).live_parts
    is_quote = _x_client(trial).post(int(link.remote_id)).quoted_id == int(thread.live_parts[0].remote_id)
    subject = f"{trial.subject}, link to a post"
    yield ok(subject, "It shows as a quote.") if is_quote else note(subject, "It shows as a link, not as a quote.")


def _self_replies(trial: Trial, thread: Delivery) -> Finding:
    subject, start = f"{trial.subject}, exclude=replies", trial.attempts_at(thread)[0]
    clock = start.plan["not_before"]
    since = (datetime.fromisoformat(clock) if clock else start.started_at) - CLOCK_MARGIN
    page = _x_client(trial).timeline(
        int(trial.connection.remote_id), size=MAX_PAGE, start_time=since, exclude=("replies", "retweets")
    )
    is_kept = int(thread.live_parts[-1].remote_id) in {post.first_id for post in page.posts}
    text = f"It {'keeps' if is_kept else 'drops'} an author’s replies to themselves."
    if is_kept == settings.X_EXCLUDE_KEEPS_SELF_REPLIES:
        return ok(subject, text)
    if is_kept:
        return note(subject, f"{text} Set X_EXCLUDE_KEEPS_SELF_REPLIES=true to pay for fewer posts.")
    return failed(subject, text, fix="Set X_EXCLUDE_KEEPS_SELF_REPLIES=false.")


def _x_client(trial: Trial) -> XClient:
    return trial.context.x_with(trial.publisher.secrets, x_user_id=trial.connection.x_user_id)


def _measure_bluesky(trial: Trial, thread: Delivery, waited: int | None) -> Iterator[Finding]:
    subject = f"{trial.subject}, records"
    repository = Repository(trial.context.web(), trial.connection.server, trial.connection.remote_id)
    if waited == 0 and all(repository.has(POST, key_of(part.remote_id)) for part in thread.live_parts):
        yield ok(subject, "Its server showed every part at once.")
    else:
        fix = "Connect the account again, naming the server that holds it."
        yield failed(subject, "Its server did not show every part at once.", fix=fix)


def _measure_mastodon(trial: Trial, thread: Delivery, waited: int | None) -> Iterator[Finding]:
    subject = f"{trial.subject}, listing"
    if waited is None:
        yield failed(subject, "New posts were not listed.", fix="Raise LOOK_AGAIN_SECONDS and ATTEMPT_SECONDS.")
        return
    if waited < settings.ATTEMPT_SECONDS:
        yield ok(subject, f"New posts were listed {_after(waited)}.")
    else:
        yield failed(subject, f"New posts were listed {_after(waited)}.", fix=f"Raise ATTEMPT_SECONDS above {waited}.")
    client = MastodonClient(trial.context.web(), trial.connection.server, trial.publisher.secrets["ACCESS_TOKEN"])
    subject, first = f"{trial.subject}, quotes", client.status(thread.live_parts[0].remote_id)
    if first and first.quote_approval.current_user != "unknown":
        yield ok(subject, "The server says whether a post may be quoted.")
    else:
        yield note(subject, "The server does not say whether a post may be quoted, so a quote goes as a link.")
    yield from _repeat_a_key(trial, thread, client)


def _repeat_a_key(trial: Trial, thread: Delivery, client: MastodonClient) -> Iterator[Finding]:
    subject, last = f"{trial.subject}, idempotency key", trial.attempts_at(thread)[-1]
    if not Instance.model_validate(trial.connection.limits).honours_keys:
        yield note(subject, "This server is not trusted to keep one, so the user is asked before any resend.")
        return
    extra: dict[str, str] = {}
    # Some servers answer a repeat with a 500, so what counts is whether it made a post.
    with suppress(ServiceError):
        extra |= {post.id: post.url for post in trial.publisher.send(last) if post.id != last.remote_id}
    if not extra:
        try:
            later = client.statuses_of(trial.connection.remote_id, after=last.remote_id)
        except ServiceError as error:
            fix = f"Look for “{trial.tag}” on the profile, and delete it by hand."
            yield failed(subject, f"A repeated request may have made a second post. {error}", fix=fix)
            return
        ours = {part.remote_id for part in thread.live_parts}
        extra = {each.id: each.url for each in later if trial.tag in each.content and each.id not in ours}
    if not extra:
        yield ok(subject, "A repeated request made no second post.")
        return
    yield failed(subject, "A repeated request made a second post.", fix=_NO_SETTING)
    for post_id, url in extra.items():
        try:
            trial.publisher.delete(Posted(post_id, url))
        except ServiceError as error:
            yield failed(trial.subject, f"Could not delete {url} {error}", fix="Delete that by hand.")


def _after(seconds: int) -> str:
    return f"after {seconds} s" if seconds else "at once"


PROBES = {
    "x": Probe(
        _measure_x,
        more_posts=(_LINK.format(url="https://x.com/i/status/1"),),
        unmeasured="1080p video, and the prices: compare the one above with your usage at console.x.com",
    ),
    "bluesky": Probe(_measure_bluesky, unmeasured="whether a video plays"),
    "mastodon": Probe(_measure_mastodon, unmeasured="whether a key lasts the whole hour"),
}
