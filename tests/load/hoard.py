"""One user who has a great deal: sources, items, a queue and a history."""

from datetime import timedelta

from django.utils import timezone

from publishing.models import Delivery, Draft, Part
from tenants.models import Connection, Tenant
from twitter.models import Folder, Item, PublicFeed, Source

USER = 1
WORDS = "A sentence of about the length that a feed gives to its summaries, more or less. " * 4
# The usual amounts. The last is of posts that are scheduled, and also of those that have been published.
SOURCES, ITEMS, POSTS = 50, 3000, 300


def fill(times):
    """Stores so many times the usual. Returns the ids of a folder, an item and a draft."""
    Tenant.objects.create(chat_id=USER, timezone="Europe/London")
    (account,) = _add(Connection, [Connection(network="x", remote_id="1", handle="bench", is_default=True)])
    folders = _add(Folder, (Folder(name=f"Folder {n}") for n in range(10)))
    items = _items(_sources(SOURCES * times, folders), ITEMS * times)
    drafts = _posts(account, POSTS * times)
    return {"folder": folders[0].pk, "item": items[0].pk, "draft": drafts[5].pk}


def _sources(count, folders):
    """Their feeds are resting, so none is fetched."""
    now = timezone.now()
    resting = {"checked_at": now, "next_check_at": now + timedelta(days=1)}
    feeds = PublicFeed.objects.bulk_create(PublicFeed(key=f"{n}", host="127.0.0.1", **resting) for n in range(count))
    same = {"kind": "feed", "is_person": False, "cursor": {"after": 0}}
    return _add(
        Source,
        (
            Source(key=f"http://127.0.0.1:9/{n}", handle=f"Site {n}", feed=feed, folder=folders[n % 10], **same)
            for n, feed in enumerate(feeds)
        ),
    )


def _items(sources, count):
    """They are spread over the 14 days that they are kept, and 3 in 10 were picked."""
    now = timezone.now()

    def item(n):
        at, score = now - timedelta(days=14) * n / count, n * 7 % 10 + 1
        about = {
            "title": f"Article number {n}",
            "text": WORDS,
            "link": f"http://127.0.0.1:9/articles/{n}",
            "reason": "Close to an interest",
        }
        rank = {"score": score, "relevance": n % 97 / 97, "status": "announced" if score > 7 else "low"}
        times = {"posted_at": at, "fetched_at": at, "scored_at": at, "announced_at": at if score > 7 else None}
        saved_at = None if n % 100 else at
        source = sources[n * 31 // 10 % len(sources)]
        return Item(source=source, key=n, article=n, saved_at=saved_at, **times, **about, **rank)

    return _add(Item, map(item, range(count)))


def _posts(account, count):
    """Ten go out a day. Returns the drafts of those that are still to go."""
    now, same = timezone.now(), {"connection": account, "consent_revision": 1, "is_frozen": True}
    drafts = _add(Draft, (Draft() for _ in range(2 * count)))
    deliveries = []
    for n, (scheduled, published) in enumerate(zip(drafts[:count], drafts[count:], strict=True)):
        due, out = now + timedelta(hours=1 + 2.4 * n), now - timedelta(hours=1 + 2.4 * n)
        numbers = {"metrics": {"likes": n % 40, "replies": n % 7}, "measured_at": out}
        deliveries += [
            Delivery(draft=scheduled, status="scheduled", scheduled_at=due, due_at=due, **same),
            Delivery(draft=published, status="published", scheduled_at=out, published_at=out, **numbers, **same),
        ]
    _add(Part, (Part(draft=each, position=0, text=WORDS[:200]) for each in drafts))
    _add(Part, map(_frozen_part, _add(Delivery, deliveries)))
    return drafts[:count]


def _frozen_part(delivery):
    out = {"remote_id": delivery.pk, "url": f"http://127.0.0.1:9/posts/{delivery.pk}"} if delivery.published_at else {}
    return Part(delivery=delivery, position=0, text=WORDS[:200], **out)


def _add(model, rows):
    return model.objects.for_chat(USER).bulk_create(rows, batch_size=1000)
