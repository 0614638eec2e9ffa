import json
from datetime import UTC, datetime
from decimal import Decimal
from xml.etree import ElementTree

import pytest

LONG_LINK = "https://example.com/a/rather/long/path/to/an/article?x=1&y=2"


@pytest.fixture
def xrpc(sb, http):
    return lambda method, **params: http.get(f"{sb.bluesky.url}/xrpc/app.bsky.{method}", params=params).json()


@pytest.mark.parametrize(
    ("validator", "condition"), [("etag", "if-none-match"), ("last-modified", "if-modified-since")]
)
def test_a_feed_is_not_sent_again_until_it_changes(sb, http, validator, condition):
    feed = sb.web.feed("/blog.xml")
    entry = feed.add("Q&A")
    headers = {condition: http.get(feed.url).headers[validator]}
    assert http.get(feed.url, headers=headers).status_code == 304

    entry.title = "Q&A, corrected"
    assert ElementTree.fromstring(http.get(feed.url, headers=headers).content).findtext(".//item/title") == entry.title
    assert http.get(f"{sb.web.url}/other.xml").status_code == 404


def test_an_entry_can_lack_fields_and_a_release_has_no_published_date(sb, http):
    feed, releases = sb.web.feed("/feed.json", format="json"), sb.web.releases("ada/engine")
    feed.add("Bare", None, id=None, link=None, at=None)
    releases.add("v1.0")

    assert json.loads(http.get(feed.url).text)["items"] == [{"title": "Bare"}]
    release = ElementTree.fromstring(http.get(f"{sb.web.url}/ada/engine/releases.atom").content).find("{*}entry")
    assert release.find("{*}link").get("href").endswith("/ada/engine/releases/tag/v1.0")
    assert release.find("{*}published") is None and release.findtext("{*}updated")


def test_a_bluesky_feed_pages_backwards_and_buries_a_backdated_post(sb, xrpc):
    ada, bob = sb.bluesky.add_user("ada.test"), sb.bluesky.add_user("bob.test")
    root = sb.bluesky.post(ada, "root")
    sb.bluesky.post(ada, "part", reply_to=root)
    sb.bluesky.repost(ada, sb.bluesky.post(bob, "theirs"))
    sb.bluesky.post(ada, "backdated", at=datetime(2020, 1, 1, tzinfo=UTC))

    def texts(page):
        return [item["post"]["record"]["text"] for item in page["feed"]]

    first = xrpc("feed.getAuthorFeed", actor=ada.did, limit=2)
    last = xrpc("feed.getAuthorFeed", actor=ada.did, limit=2, cursor=first["cursor"])
    assert texts(first) + texts(last) == ["theirs", "part", "root", "backdated"] and "cursor" not in last
    assert first["feed"][0]["reason"]["$type"].endswith("#reasonRepost")
    assert texts(xrpc("feed.getAuthorFeed", actor=ada.did, limit=2, filter="posts_and_author_threads")) == ["theirs"]
    assert xrpc("feed.getAuthorFeed", actor=ada.did, limit=101)["error"] == "InvalidRequest"

    sb.bluesky.deactivate(ada)
    assert xrpc("feed.getAuthorFeed", actor=ada.did)["message"] == "Profile not found"
    assert xrpc("actor.getProfile", actor=ada.did)["error"] == "AccountDeactivated"


def test_a_bluesky_post_keeps_its_link_in_a_facet_and_its_quote_in_an_embed(sb, xrpc):
    ada = sb.bluesky.add_user("ada.test")
    quoted = sb.bluesky.post(ada, "quoted")
    post = sb.bluesky.post(ada, f"Café {LONG_LINK}", reply_to=quoted, quote=quoted, images=["A chart"])

    [view] = xrpc("feed.getPosts", uris=[post.uri, post.uri + "x"])["posts"]
    [facet] = view["record"]["facets"]
    shown = view["record"]["text"].encode()[facet["index"]["byteStart"] : facet["index"]["byteEnd"]]
    assert (shown, facet["features"][0]["uri"]) == (b"example.com/a/rather/lon...", LONG_LINK)
    assert view["embed"]["record"]["record"]["value"]["text"] == "quoted"
    assert view["embed"]["media"]["images"][0]["alt"] == "A chart"

    sb.bluesky.delete(quoted)
    assert xrpc("feed.getPostThread", uri=post.uri)["thread"]["parent"]["notFound"]


def test_mastodon_gives_the_next_posts_for_min_id_and_the_newest_for_since_id(sb, http):
    ada = sb.mastodon.add_user("ada")
    posts = [sb.mastodon.post(ada, f"{number}") for number in range(5)]
    sb.mastodon.post(ada, "for followers", visibility="private")
    url = f"{sb.mastodon.url}/api/v1/accounts/{ada.id}/statuses"

    def contents(**params):
        return [status["content"] for status in http.get(url, params={"limit": 2, **params}).json()]

    assert contents(min_id=posts[0].id) == ["<p>2</p>", "<p>1</p>"]
    assert contents(since_id=posts[0].id) == ["<p>4</p>", "<p>3</p>"]
    sb.mastodon.post(ada, LONG_LINK)
    assert '<span class="ellipsis">example.com/a/rather/long/path</span>' in contents()[0]
    ada.suspended = True
    assert contents() == []
    sb.mastodon.closed = True
    assert http.get(url).status_code == 401


def test_mastodon_finds_an_account_and_pages_its_follows_by_link(sb, http):
    ada = sb.mastodon.add_user("ada")
    for name in "abc":
        sb.mastodon.follow(ada, sb.mastodon.add_user(name))
    found = http.get(f"{sb.mastodon.url}/.well-known/webfinger", params={"resource": f"acct:{ada.address[1:]}"})
    assert ada.url in found.json()["aliases"]

    account = http.get(f"{sb.mastodon.url}/api/v1/accounts/lookup?acct=ada").json()
    first = http.get(f"{sb.mastodon.url}/api/v1/accounts/{account['id']}/following?limit=2")
    last = http.get(first.links["next"]["url"])
    assert [other["acct"] for other in first.json() + last.json()] == ["c", "b", "a"] and "next" not in last.links
    assert datetime.fromisoformat(last.headers["x-ratelimit-reset"]).tzinfo


def test_an_x_list_bills_each_member_that_is_read(sb, ada):
    path = f"/2/lists/{sb.x.add_list('Makers', [sb.x.add_user(name) for name in 'abc']).id}"
    assert ada.get(path, {"list.fields": "member_count"}).json()["data"]["member_count"] == 3

    first = ada.get(f"{path}/members", {"max_results": 2}).json()
    last = ada.get(f"{path}/members", {"pagination_token": first["meta"]["next_token"]}).json()
    assert [user["username"] for user in first["data"] + last["data"]] == ["a", "b", "c"]
    assert sb.x.bill(ada.user) == Decimal("0.03")


def test_an_x_post_carries_its_links_title_and_its_alt_text(sb, ada):
    sb.x.post(ada.user, "Look", link=(LONG_LINK, "An article"), images=["A chart"])
    query = {"tweet.fields": "entities", "expansions": "attachments.media_keys", "media.fields": "alt_text"}
    page = ada.timeline(ada.user, query)
    assert page["data"][0]["entities"]["urls"][0]["title"] == "An article"
    assert page["includes"]["media"][0]["alt_text"] == "A chart"
