"""Reading what is behind a link or a handle that a user gave. Nothing of it is stored or shared."""

from functools import partial

from tenants.clients.errors import Reason, Refused, ServiceError
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.models import Connection
from twitter.articles import pages
from twitter.articles.pages import MAX_PAGE_TEXT, Page
from twitter.polling import fetching
from twitter.sources import NETWORKS, github
from twitter.sources.base import Pace
from twitter.sources.text import line, plain
from twitter.sources.web import Web, path_of


def read_link(context: Context, url: str) -> Page:
    call = Pace(path_of(url)[0], purpose="look-ups"), partial(_read_public, url=url)
    (outcome,) = (some[url] for some in fetching.within_limits(context, {url: call}))
    try:
        return outcome if isinstance(outcome, Page) else _read_with_token(context, url, outcome)
    except ServiceError as error:
        raise InvalidInput(f"I could not read that page, so I wrote nothing. {error}") from None


def _read_public(web: Web, url: str) -> Page:
    """A recent release is read from its repository's feed, which has the notes without the page around them."""
    if tag := github.tag_in(url):
        name = github.repository_in(url)
        for entry in github.fetch(web, name, {}).entries:
            if github.tag_in(entry.link) == tag:
                return Page(f"{name} {entry.title}", entry.text)
    return pages.read(web, url)


def _read_with_token(context: Context, url: str, failure: ServiceError) -> Page:
    tag, name = github.tag_in(url), github.repository_in(url)
    if not (tag and context.has_github and isinstance(failure, Refused) and failure.reason == Reason.NOT_FOUND):
        raise failure
    release = context.github.release(name, tag)
    return Page(line(f"{name} {release.title}"), plain(release.body, MAX_PAGE_TEXT), is_private=True)


def latest_posts(context: Context, account: Connection) -> list[str]:
    """Read what an account has posted in public, newest first."""
    site = NETWORKS[account.network]
    _, fetched = site.resolve(Web(context), site.profile_link(account.server, account.handle))
    return [entry.text for entry in reversed(fetched.entries)]
