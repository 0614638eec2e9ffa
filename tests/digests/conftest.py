import html

import pytest

from tests.ranking.test_built_in import hub, model  # noqa: F401
from tests.support.people import Person, command

PROSE = "The whole database is five hundred lines of plain code, and it never loses a write. "


class Aggregator:
    """A feed in the shape of Hacker News's, whose articles are on the same loopback server."""

    def __init__(self, sb, path="/news"):
        self._sb, self._path, self._items = sb, path, []
        self.url = self._serve()

    def add(self, title, prose=PROSE * 4):
        """With no prose, the article is missing."""
        number = len(self._items) + 1
        path = f"/articles/{number}"
        paragraphs = "".join(f"<p>{html.escape(each)}</p>" for each in (prose or "").split("\n"))
        page = f"<html><head><title>Page</title></head><body><article>{paragraphs}</article></body></html>"
        link = self._sb.web.page(path, page, status=200 if prose else 404)
        discussion = f"https://news.example/item?id={number}"
        self._items.append(
            f"<item><title>{html.escape(title)}</title><link>{link}</link><comments>{discussion}</comments>"
            f'<description><![CDATA[<a href="{discussion}">Comments</a>]]></description></item>'
        )
        self._serve()
        return link

    @property
    def articles_read(self):
        return [request.path for request in self._sb.requests if request.path.startswith("/articles/")]

    def _serve(self):
        items = "".join(reversed(self._items))
        document = f'<rss version="2.0"><channel><title>Link News</title>{items}</channel></rss>'
        return self._sb.web.page(self._path, document, "application/rss+xml")


@pytest.fixture
def nasa(sb, ada, clock):
    return ada.watch("nasa")


@pytest.fixture
def news(sb, clock):
    return Aggregator(sb)


@pytest.fixture
def cy(sb):
    """Someone with no keys at all."""
    command("add_user", 3003)
    return Person(sb, 3003, "cy")
