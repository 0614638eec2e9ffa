"""A few invented weeks for Ada, so that the web app has something to show. The scores and numbers are made up too."""

from datetime import datetime, timedelta
from random import Random

from django.db import transaction
from django.utils import timezone
from django.utils.text import slugify

from contentbot.api.models import Proposal
from contentbot.sandbox import Sandbox
from publishing.drafts.edit import create_draft, retype
from publishing.models import Draft, Mention, Part
from publishing.schedule.scheduling import schedule
from publishing.schedule.week import week_from
from tenants.connections import Accounts
from tenants.context import open_context
from tenants.models import Tenant
from twitter.models import Folder, Item, Source
from twitter.watchlist import folders
from twitter.watchlist.watching import watch

# Each site's folder, and its articles: a title, a text, a score and the reason for it.
SITES = {
    ("Orbital Dairy Review", "Science"): (
        (
            "Why cheese ripens faster in orbit",
            "Nine months of data from forty wheels of brie, and a control group that never left the cupboard.",
            9,
            "Close to your interest in low gravity",
        ),
        (
            "A field guide to lunar whey",
            "It pools in the shadowed craters. We took a ladle and a spectrometer.",
            7,
            "Like “Why cheese ripens faster in orbit”",
        ),
        (
            "Ten crackers, ranked by drag",
            "The wind tunnel has opinions about sesame.",
            5,
            "A little like your interest in measurements",
        ),
    ),
    ("The Snail Gazette", "Sport"): (
        (
            "Pace beats speed: what 300 races taught us",
            "The winners were never the fastest off the line. They were the ones that did not stop for lettuce.",
            8,
            "Close to your interest in racing snails",
        ),
        (
            "The shell weight debate, settled",
            "Lighter is not better, unless it rains.",
            7,
            "Close to your interest in racing snails",
        ),
    ),
    ("Clockwork Weekly", "Science"): (
        (
            "A postmortem of the thirteenth chime",
            "One worn tooth, two missed alerts, and a town that was late for a week. What we changed afterwards.",
            8,
            "Like a postmortem that you saved",
        ),
        (
            "We replaced our pendulum with a cat",
            "Accuracy fell by a third. Morale has never been higher.",
            6,
            "Close to your interest in measurements",
        ),
    ),
}
PUBLISHED = (
    "A snail that rests every ten centimetres beats one that never does. I have the spreadsheet.",
    "New on the blog: how to time a race that takes all afternoon.",
    "We open-sourced our lettuce scheduler today. Patches welcome, slowly.",
    "Three things I got wrong about low gravity, and one that I got right by accident.",
    "The best benchmark is the one that you still run in March.",
    "Today’s lesson: label the jars.",
    "Gerald has won his fourth race in a row, and remains humble.",
)
SCHEDULED = (
    "Registration for the spring races opens today. Bring your own leaf.",
    "What 300 races taught us about pacing, in one chart.",
    "Ask me anything about cheese in orbit, on Friday at five.",
    "A short history of the finishing line, which used to be a puddle.",
    "Gerald’s training diary, week 12: he has discovered hills.",
    "We are hiring a timekeeper. Patience is essential.",
)
THREAD = (
    "I timed 300 snail races this year. The fastest starter won only 11 of them. Here is what the winners did instead.",
    "They kept one pace from the first centimetre to the last, and they never stopped for lettuce.",
)
MENTIONS = (
    ("demo_gerald", "Does the rest have to be every ten centimetres? Asking for a friend with a heavy shell."),
    ("demo_mooncheese", "We would love to see that spreadsheet. Is the data public?"),
)


def invent(sandbox: Sandbox, user: Tenant) -> None:
    with open_context(user.chat_id) as context:
        feeds = [sandbox.web.feed(f"/{slugify(title)}.xml", title) for title, _ in SITES]
        source_ids = [watch(context, feed.url).ids[0] for feed in feeds]
    with transaction.atomic():
        _add_articles(user, source_ids)
        _add_published(user)
        _add_waiting(user)


def _add_articles(user: Tenant, source_ids: list[int]) -> None:
    now = timezone.now()
    for source_id, ((_, folder), articles) in zip(source_ids, SITES.items(), strict=True):
        source = Source.objects.for_chat(user.chat_id).get(pk=source_id)
        folders.move(Folder.named(user.chat_id, folder), source)
        for number, (title, text, score, reason) in enumerate(articles):
            at, is_picked = (
                now - timedelta(hours=20 * number, minutes=7 * (source_ids.index(source_id) + 1)),
                score >= source.threshold,
            )
            Item.objects.for_chat(user.chat_id).create(
                source=source,
                key=title,
                article=title,
                link=source.page_url,
                title=title,
                text=text,
                score=score,
                relevance=score / 10,
                reason=reason,
                posted_at=at,
                scored_at=at,
                announced_at=at if is_picked else None,
                status=Item.Status.ANNOUNCED if is_picked else Item.Status.LOW,
            )


def _add_published(user: Tenant) -> None:
    chance, now = Random(7), timezone.now()
    for number in range(2 * len(PUBLISHED)):
        day = now.astimezone(user.zone) - timedelta(days=2 + 7 * number // 2)
        at = day.replace(hour=chance.choice((9, 13, 17)), minute=0)
        draft = _scheduled(user, PUBLISHED[number % len(PUBLISHED)], now + timedelta(days=1))
        for delivery in draft.deliveries.all():
            likes = chance.randrange(4, 60 - 3 * number)
            metrics = {"like_count": likes, "reply_count": likes // 9, "retweet_count": likes // 5}
            times = {"scheduled_at": at, "published_at": at, "measured_at": at + timedelta(days=1), "due_at": None}
            draft.deliveries.filter(pk=delivery.pk).update(status=Draft.Status.PUBLISHED, metrics=metrics, **times)
        Part.objects.for_chat(user.chat_id).filter(delivery__draft=draft).update(remote_id=str(number + 1))


def _add_waiting(user: Tenant) -> None:
    tomorrow = timezone.localdate(timezone=user.zone) + timedelta(days=1)
    free = [at for day in week_from(user, tomorrow, posts_a_day=0) for at in day.free]
    *_, changed = (_scheduled(user, text, at) for text, at in zip(SCHEDULED, free[::2], strict=False))
    retype(user.chat_id, changed.pk, changed.revision, texts=["We are hiring two timekeepers. Patience is essential."])
    proposed = create_draft(user, ["Lettuce Scheduler 2.0 is out, with support for rocket and cress."])
    Proposal.objects.for_chat(user.chat_id).create(draft=proposed, proposed_by="Release script")
    create_draft(user, THREAD)
    account = Accounts(user).connected[0]
    for number, (author, text) in enumerate(MENTIONS, start=1):
        Mention.objects.for_chat(user.chat_id).create(
            connection=account,
            remote_id=str(number),
            url=f"https://x.com/{author}/status/{number}",
            author=author,
            text=text,
            posted_at=timezone.now() - timedelta(hours=number),
            group=0,
        )


def _scheduled(user: Tenant, text: str, at: datetime) -> Draft:
    draft = create_draft(user, [text])
    schedule(user, draft.pk, draft.revision, at=at)
    draft.refresh_from_db()
    return draft
