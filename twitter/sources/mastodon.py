"""Mastodon accounts, read without a login from the author's own server."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

import httpx

from tenants.clients.errors import Reason, Refused
from tenants.clients.web.guarded import Reply, parse_address
from twitter.sources import chains
from twitter.sources.base import MAX_NEW_ENTRIES, Entry, Fetched, Follows, Json, Pace, Profile, reading_answer
from twitter.sources.markup import content_of, line_of
from twitter.sources.text import MAX_LINK, line, plain, web_link
from twitter.sources.web import NeedsLogin, Web, host_of, path_of, require_success

KIND, NAME = "mastodon", "Mastodon"
IS_CERTAIN = False

_PAGE = 40
_FOLLOWS_PAGE = 80
# Answers are read in the shared worker, so one fetch asks for no more once it has had this much.
_MAX_BYTES = 4 * 2**20
_BYTES_OF_A_POST = 2000  # at the least, since a tiny one costs as much to read as a usual one
_THREAD_HEIGHT = 100
_NAME = r"\w[\w.-]{0,63}"
DOMAIN = r"[\w-]+(?:\.[\w-]+)+(?::\d+)?|localhost:\d+"
_HANDLE = re.compile(rf"@?({_NAME})@({DOMAIN})")
# Their profile links have the same shape.
_NOT_MASTODON = ("x.com", "twitter.com", "youtube.com", "m.youtube.com", "medium.com", "substack.com")
_SHOWN = ("public", "unlisted")


def recognises(typed: str) -> bool:
    return _named(typed) is not None


def resolve(web: Web, typed: str) -> tuple[Profile, Fetched]:
    profile, account_id = _look_up(web, typed)
    return profile, _read(web, profile.address, {"id": account_id, "checked_on": _today()})


def resolve_actor(web: Web, actor: str) -> tuple[Profile, Fetched] | None:
    """Resolve an ActivityPub address. Returns None unless it is an account's, on a server that lets its API be read."""
    server, name = server_of(actor), "".join(path_of(actor)[1][-1:]).removeprefix("@")
    if not re.fullmatch(_NAME, name):
        return None
    try:
        account = _get(web, f"{server}/api/v1/accounts/lookup", acct=name).json()
    except Refused:
        return None
    is_theirs = isinstance(account, dict) and actor in (account.get("uri"), account.get("url"))
    return resolve(web, f"{server}/@{name}") if is_theirs else None


def fetch(web: Web, address: str, cursor: Json) -> Fetched:
    # A suspended account looks like a quiet one, so the account itself is read once a day.
    if cursor.get("checked_on") != _today():
        server, name = _split(address)
        with reading_answer(host_of(server)):
            cursor = cursor | {"id": str(_account(web, server, name)["id"]), "checked_on": _today()}
    return _read(web, address, cursor)


def follows(web: Web, typed: str, *, most: int) -> Follows:
    profile, account_id = _look_up(web, typed)
    server, _ = _split(profile.address)
    url = f"{server}/api/v1/accounts/{account_id}/following?limit={_FOLLOWS_PAGE}"
    found: list[Json] = []
    spent = 0
    with reading_answer(host_of(server)):
        while url and len(found) <= most and spent < 2 * _MAX_BYTES:
            reply = _get(web, url)
            spent += len(reply.body)
            found += reply.json()[: most + 1]
            following = httpx.Response(200, headers={"link": reply.headers.get("link", "")}).links.get("next", {})
            url = following.get("url", "") if reply.json() else ""
        # Each is read from its own server, since copies elsewhere are partial.
        members = [_profile(each, server_of(each["url"])) for each in found if web_link(each.get("url"))]
    return Follows(profile, members)


def profile_link(server: str, handle: str) -> str:
    return f"{server}/@{handle.partition('@')[0]}"


def pace(address: str) -> Pace:
    return Pace(host_of(address), fetches=250)


def stored_link(link: str, profile: Profile) -> str:
    named = _named(link)
    is_theirs = named and (named[0].lower(), named[1]) == (_split(profile.address)[1], host_of(profile.address))
    return link if is_theirs or link.startswith(f"{profile.page_url}/") else ""


def _named(typed: str) -> tuple[str, str] | None:
    """The name and the domain in a handle or in a link to a profile."""
    if match := _HANDLE.fullmatch(typed):
        return match[1], match[2].lower()
    host, path = path_of(typed)
    if not path or not host or host in _NOT_MASTODON or path[-1].endswith((".rss", ".atom", ".xml", ".json")):
        return None
    if match := _HANDLE.fullmatch(path[0]):
        return match[1], match[2].lower()
    match = re.fullmatch(rf"(?:@|users/)({_NAME})(?:/.*)?", "/".join(path))
    return (match[1], host) if match else None


def _look_up(web: Web, typed: str) -> tuple[Profile, str]:
    name, domain = _named(typed) or ("", "")
    is_link_to_home = "://" in typed and path_of(typed)[0] == domain
    server = server_of(typed if is_link_to_home else web.with_scheme(domain))
    with reading_answer(domain):
        # The domain in a handle need not be the server's.
        if not is_link_to_home:
            with suppress(Refused, TypeError):
                links = _get(web, f"{server}/.well-known/webfinger", resource=f"acct:{name}@{domain}").json()["links"]
                server = next((server_of(link["href"]) for link in links if link.get("rel") == "self"), server)
        account = _account(web, server, name)
        return _profile(account, server, domain=domain), str(account["id"])


def _account(web: Web, server: str, name: str) -> Json:
    try:
        account = _get(web, f"{server}/api/v1/accounts/lookup", acct=name).json()
    except Refused as error:
        if error.reason in (Reason.NOT_FOUND, Reason.GONE):
            raise Refused(f"{host_of(server)} has no account called {name}.", error.reason) from None
        raise
    if account.get("suspended"):
        raise Refused("Its server has suspended it.", Reason.SUSPENDED)
    if moved := account.get("moved"):
        raise Refused(f"It has moved to {web_link(moved['url'])}. Watch that instead.", Reason.GONE)
    return account


def _read(web: Web, address: str, cursor: Json) -> Fetched:
    return read_timeline(web, _split(address)[0], f"accounts/{cursor['id']}/statuses", cursor)


def read_timeline(web: Web, server: str, path: str, cursor: Json) -> Fetched:
    """Pages forward from the newest post read. What is left after MAX_NEW_ENTRIES is read next time.

    It is one account's timeline if the cursor has that account's `id`, and otherwise many people's.
    """
    seen, after = cursor.get("seen", []), cursor.get("after")
    post_of = partial(_post, account_id=cursor["id"]) if "id" in cursor else partial(_anyones_post, server=server)
    # Not `exclude_replies`: on some servers it also drops the later parts of the author's own threads.
    query = {"limit": _PAGE, "exclude_reblogs": "true"}
    statuses: dict[str, Json] = {}
    spent = 0

    def ancestors(status_id: str) -> list[chains.Post]:
        nonlocal spent
        with suppress(Refused):
            if spent < 2 * _MAX_BYTES:
                reply = _get(web, f"{server}/api/v1/statuses/{status_id}/context")
                above = reply.json()["ancestors"][-_THREAD_HEIGHT:]
                spent += max(len(reply.body), len(above) * _BYTES_OF_A_POST)
                return [post_of(status) for status in above]
        return []

    with reading_answer(host_of(server)):
        while len(statuses) < MAX_NEW_ENTRIES and spent < _MAX_BYTES:
            reply = _get(web, f"{server}/api/v1/{path}", **query, min_id=after)
            spent += len(reply.body)
            page = _next_of({str(status["id"]): status for status in reply.json()}, after)
            # A short page need not be the last, and some servers ignore every one of the parameters.
            has_more = after is not None and page.keys() - {*seen, *statuses}
            statuses |= page
            after = max([after or "0", *page], key=_id_order)
            if not has_more:
                break
        posts = [post_of(statuses[each]) for each in sorted(statuses, key=_id_order)]
        new = (post for post in posts if post.id not in seen)
        entries = chains.join(new, others=posts, ancestors=ancestors)
    return Fetched(entries, cursor | {"after": after, "seen": chains.remembered(seen, list(statuses))})


def _next_of(page: dict[str, Json], after: str | None) -> dict[str, Json]:
    """Of a page that is longer than a fetch may take, the part that comes next."""
    ids = sorted(page, key=_id_order)
    unread = [each for each in ids if after and _id_order(each) > _id_order(after)]
    taken = unread[:MAX_NEW_ENTRIES] if len(unread) > MAX_NEW_ENTRIES else ids[-MAX_NEW_ENTRIES:]
    return {each: page[each] for each in taken}


def _id_order(status_id: str) -> tuple[int, str]:
    return len(status_id), status_id


def _get(web: Web, url: str, **query: Any) -> Reply:
    given = {name: value for name, value in query.items() if value is not None}
    headers = {"Accept": "application/json"}
    reply = web.get(url, params=given or None, headers=headers, max_bytes=_MAX_BYTES)
    # That is how it refuses a stranger a timeline that is closed.
    if reply.status == 422:
        raise NeedsLogin(reply.url.host, reply.status)
    return require_success(reply)


def _anyones_post(status: Json, server: str) -> chains.Post:
    name, _, domain = line(status["account"]["acct"]).partition("@")
    return _post(status, str(status["account"]["id"])).by(f"{name}@{domain or host_of(server)}")


def _post(status: Json, account_id: str) -> chains.Post:
    authors = {str(status["account"]["id"]), str(status.get("in_reply_to_account_id") or account_id)}
    is_shown = authors == {account_id} and not status.get("reblog") and status.get("visibility") in _SHOWN
    parent_id = status.get("in_reply_to_id")
    return chains.Post(str(status["id"]), str(parent_id) if parent_id else None, _entry(status) if is_shown else None)


def _entry(status: Json) -> Entry:
    quoted = (status.get("quote") or {}).get("quoted_status") or {}
    warning = status.get("spoiler_text") or quoted.get("spoiler_text")
    extras = {
        "quoted": quoted and plain(f"@{quoted['account']['acct']}: {words_in(quoted.get('content') or '')}"),
        "link_title": line((status.get("card") or {}).get("title")),
        "pictures": [line(file.get("description")) for file in (status.get("media_attachments") or [])[:4]],
        "content_warning": line(warning or ("sensitive media" if status.get("sensitive") else "")),
        "unlisted": status["visibility"] == "unlisted",
    }
    link = web_link(status.get("url") or status["uri"])
    return Entry(
        key=line(status["uri"], MAX_LINK),
        link=link,
        text=words_in(status.get("content") or "", has_quote=bool(quoted)),
        posted_at=min(datetime.fromisoformat(status["created_at"]).astimezone(UTC), datetime.now(UTC)),
        extras={name: value for name, value in extras.items() if value},
    )


def words_in(markup: str, *, has_quote: bool = False) -> str:
    """Turn a post's HTML into text, with each link in full."""
    return content_of(markup, full_links=True, without_class="quote-inline" if has_quote else "").text


def _profile(account: Json, server: str, *, domain: str = "") -> Profile:
    name = line(account["username"], 64)
    handle = line(f"{name}@{domain or account['acct'].partition('@')[2] or host_of(server)}")
    bio = line_of(account.get("note") or "")
    page = web_link(account.get("url")) or web_link(f"{server}/@{name}")
    return Profile(KIND, f"{server}/@{name.lower()}", handle, line(account.get("display_name")) or name, bio, page)


def server_of(url: str) -> str:
    return f"{parse_address(url).scheme}://{host_of(url)}"


def _split(address: str) -> tuple[str, str]:
    server, _, name = address.partition("/@")
    return server, name


def _today() -> str:
    return datetime.now(UTC).date().isoformat()
