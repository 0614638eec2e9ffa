"""The web app's pages, for one user who has a great deal, on an idle `serve`."""

import re
import time
from urllib.parse import urlsplit

import httpx

from contentbot.web.sessions import make_link
from tests.load.hoard import ITEMS, USER, fill
from tests.load.reporting import percentile, report, require
from tests.load.stage import analyse, stage

TIMES_THE_USUAL = 10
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


def measure_web(*, sqlite, rounds=20):
    with stage(sqlite=sqlite) as staged:
        ids = fill(TIMES_THE_USUAL)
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
    report(f"Searching {ITEMS * TIMES_THE_USUAL:,} items, median of 3", f"{percentile(searches, 0.5):.0f} ms")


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
