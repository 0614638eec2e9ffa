"""The web app's pages, for one user who has a great deal, on an idle `serve`."""

import re
import time
from datetime import timedelta
from urllib.parse import urlsplit

import httpx
from django.utils import timezone

from contentbot.web.sessions import make_link
from publishing.models import Delivery, Draft, Part
from tenants.models import Connection, Tenant
from tests.load.reporting import percentile, report, require
from tests.load.stage import analyse, stage
from twitter.models import Folder, Item, Source

USER = 1
WORDS = "A sentence of about the length that a feed gives to its summaries, more or less. " * 4
PAGES = (
    *("", "?folder={folder}", "?view=missed", "items/{item}/", "sources/", "sources/?q=site+4", "inbox/", "results/"),
    *(
        "drafts/",
        "drafts/{draft}/",
        "drafts/{draft}/send/",
        "drafts/{draft}/move/",
        "calendar/",
        "calendar/?view=month",
    ),
)
SEARCH = "?q=number+4242"


def measure_web(*, sqlite, sources=500, items=30_000, scheduled=3000, rounds=20):
    with stage(sqlite=sqlite) as staged:
        ids = _fill(sources, items, scheduled)
        analyse()
        with staged.serving() as serve, httpx.Client(base_url=serve.url, trust_env=False, timeout=60) as client:
            link = urlsplit(make_link(USER)).path
            client.post(link, data={"csrfmiddlewaretoken": client.get(link).cookies["csrftoken"]})
            sizes = {page: _first_visit(client, f"/app/{page.format(**ids)}") for page in PAGES}
            times = {page: [] for page in PAGES}
            for _ in range(rounds):
                for page in PAGES:
                    times[page].append(_time(client, f"/app/{page.format(**ids)}"))
            searches = [_time(client, f"/app/{SEARCH}") for _ in range(3)]

    for page, taken in times.items():
        spread = f"median {percentile(taken, 0.5):.0f} ms; first visit {sizes[page] / 1000:.0f} kB"
        report(f"/app/{page}, p95 of {rounds}", f"{percentile(taken, 0.95):.0f} ms ({spread})")
    report("Every page, p95", f"{percentile([each for taken in times.values() for each in taken], 0.95):.0f} ms")
    report("The largest first visit, apart from pictures", f"{max(sizes.values()) / 1000:.0f} kB")
    report(f"Searching {items:,} items, median of 3", f"{percentile(searches, 0.5):.0f} ms")


def _time(client, url):
    started = time.perf_counter()
    response = client.get(url)
    require("every page opens", [url] * (response.status_code != 200))
    return (time.perf_counter() - started) * 1000


def _first_visit(client, url):
    """The bytes of the page and of every static file that it names, as they are sent."""
    page = client.get(url)
    files = [client.get(path).raise_for_status() for path in set(re.findall(r'"(/static/[^"#]+)', page.text))]
    return sum(response.num_bytes_downloaded for response in (page, *files))


def _fill(sources, items, scheduled):
    """Items are spread over the 14 days that they are kept, and 3 in 10 were picked. Ten posts go out a day."""

    def add(model, rows):
        return model.objects.for_chat(USER).bulk_create(rows, batch_size=1000)

    now = timezone.now()
    Tenant.objects.create(chat_id=USER, timezone="Europe/London")
    (account,) = add(Connection, [Connection(network="x", remote_id="1", handle="bench")])
    folders = add(Folder, (Folder(name=f"Folder {n}") for n in range(10)))
    feeds = (
        Source(kind="feed", key=f"{n}", handle=f"Site {n}", is_person=False, folder=folders[n % 10])
        for n in range(sources)
    )
    watched = add(Source, feeds)

    def item(n):
        at, score = now - timedelta(days=14) * n / items, n * 7 % 10 + 1
        about = {
            "title": f"Article number {n}",
            "text": WORDS,
            "link": f"https://example.com/{n}",
            "reason": "Close to an interest",
        }
        rank = {"score": score, "relevance": n % 97 / 97, "status": "announced" if score > 7 else "low"}
        return Item(
            source=watched[n * 31 // 10 % sources], key=n, article=n, posted_at=at, scored_at=at, **about, **rank
        )

    stored = add(Item, map(item, range(items)))
    drafts = add(Draft, (Draft() for _ in range(scheduled)))
    consent = {"connection": account, "status": "scheduled", "consent_revision": 1, "is_frozen": True}
    times = [now + timedelta(hours=1 + 2.4 * n) for n in range(scheduled)]
    deliveries = add(
        Delivery,
        (Delivery(draft=each, scheduled_at=at, due_at=at, **consent) for each, at in zip(drafts, times, strict=True)),
    )
    add(Part, (Part(draft=each, position=0, text=WORDS[:200]) for each in drafts))
    add(Part, (Part(delivery=each, position=0, text=WORDS[:200]) for each in deliveries))
    return {"folder": folders[0].pk, "item": stored[0].pk, "draft": drafts[5].pk}
