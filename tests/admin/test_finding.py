from datetime import UTC, datetime, timedelta

import pytest

from contentbot.admin import base, paging
from contentbot.admin.columns import list_url
from publishing.models import Draft
from tenants.models import Tenant
from twitter.models import Item, Source, Taste, Tweet, TwitterAccount

START = datetime(2027, 2, 1, 12, tzinfo=UTC)


def store(person, handle, x_id, text="", *, day=0, **fields):
    source, _ = Source.objects.for_chat(person.id).get_or_create(kind="x", handle=handle, key=str(len(handle)))
    ids = dict.fromkeys(("key", "article", "version", "conversation"), str(x_id))
    fields = {"status": "low", "posted_at": START + timedelta(days=day), **ids, **fields}
    return Item.objects.for_chat(person.id).create(source=source, text=text, **fields)


@pytest.mark.slow
def test_tweets_are_found_by_user_account_status_score_date_and_search(ada, bob, operator):
    launch = store(ada, "nasa", 11, "Launch in 2027", score=9, status="announced")
    lunch = store(ada, "esa", 12, "Lunch", score=2, day=1)
    bobs = store(bob, "nasa", 11, "Launch in 2027", score=5, day=2)
    Item.objects.for_chat(bob.id).update(version="13")

    for filters, expected in [
        ({}, [bobs, lunch, launch]),
        ({"user": bob.id}, [bobs]),
        ({"user": " @ADA "}, [lunch, launch]),
        ({"user": "nobody"}, []),
        ({"handle": "@NASA"}, [bobs, launch]),
        ({"handle": "nasa", "user": ada.id}, [launch]),
        ({"status__exact": "low"}, [bobs, lunch]),
        ({"score": 9}, [launch]),
        ({"until": "2027-02-02"}, [lunch, launch]),
        ({"q": "lunch"}, [lunch]),
        ({"q": "2027"}, [bobs, launch]),
        ({"q": "12"}, [lunch]),
        ({"q": "@esa"}, [lunch]),
        ({"q": "https://x.com/nasa/status/11?s=20"}, [bobs, launch]),
        ({"q": "https://x.com/nasa/status/13"}, [bobs]),
    ]:
        assert operator.listed(Item, **filters) == expected, filters
    assert "@bob" not in operator.read(list_url(Item, user=ada.id))


def test_the_pages_for_x_hold_only_what_is_on_x(sb, ada, operator):
    feed = sb.web.feed("/feed", "A blog")
    ada.run("watch", feed.url)
    sb.x.post(ada.watch("nasa"), "Liftoff")
    feed.add("An article")
    ada.cycle()

    assert (len(operator.listed(Source)), len(operator.listed(Item))) == (2, 2)
    assert [account.handle for account in operator.listed(TwitterAccount)] == ["nasa"]
    assert [tweet.text for tweet in operator.listed(Tweet)] == ["Liftoff"]


def test_a_filter_that_makes_no_sense_is_refused(operator):
    for filters in ({"until": "soon"}, {"score": 11}, {"user": "a\0"}, {"chat__name": "x"}):
        assert operator.get(list_url(Item, **filters)).status_code in (302, 400), filters


def test_any_part_shows_its_whole_thread_in_order_with_links(ada, bob, operator):
    head = store(ada, "nasa", 1, "The start", last_part_at=START)
    last = store(ada, "nasa", 3, "The end", head=head, status="part")
    store(ada, "nasa", 2, "The middle", head=head, status="part")
    store(bob, "nasa", 1, "Bob's copy")

    html = operator.page(last)

    assert html.index("The start") < html.index("The middle") < html.index("The end")
    assert head.url in html
    assert "copy" not in html


@pytest.fixture
def many(ada, bob):
    return [store(ada, "nasa", number, f"Post {number:03}", day=number) for number in range(160)]


def test_a_list_too_long_to_count_says_so_and_still_pages_to_its_end(many, operator, monkeypatch):
    monkeypatch.setattr(paging, "COUNT_AHEAD", 60)

    assert "More than 60" in operator.read(list_url(Item))
    assert operator.listed(Item, p=4) == many[9::-1]


def test_a_search_for_words_reaches_older_rows_through_the_filters(many, operator, monkeypatch):
    monkeypatch.setattr(base, "SEARCH_DEPTH", 100)

    assert operator.listed(Item, q='"Post 060"') == [many[60]]
    assert operator.listed(Item, q='"Post 059"') == []
    assert operator.listed(Item, q='"Post 059"', until="2027-05-01") == [many[59]]


@pytest.mark.slow
def test_search_ignores_case_and_the_shape_of_quotes_in_any_script(ada, bob, operator):
    searches = {
        "Привет, МИР": ["привет мир", "ПРИВЕТ"],
        "ÉCOLE d’été": ["école", "D'ÉTÉ"],
        "It's “quite so”": ["IT’S", "“Quite So”", '"quite so"', "‘quite’"],
        "ΟΔΟΣ": ["οδος", "οδοσ"],
        "Straße": ["STRASSE", "straße"],
        "İSTANBUL ılık": ["istanbul", "ILIK"],
        "東京 100% (a+b) c:\\d": ["東京", "100%", "(A+B)", "C:\\D"],
    }
    stored = {text: store(ada, "nasa", number, text) for number, text in enumerate(searches, start=1)}
    taste = Taste.objects.for_chat(ada.id).create(own_preferences=["Космос isn’t dull"])

    for text, terms in searches.items():
        for term in terms:
            assert operator.listed(Item, q=term) == [stored[text]], term
    assert operator.listed(Taste, q="КОСМОС isn't") == [taste]
    assert operator.listed(Item, q=".*") == []
    assert "300 characters at most" in operator.read(list_url(Item, q="a" * 301))


@pytest.mark.slow
def test_a_users_rows_are_found_by_their_name_or_handle(ada, bob, operator):
    ada.tenant.change(name="Élodie O’Neil")
    draft = ada.schedule("Hello", "Hello again")
    bob.schedule("Hello")

    for name in ("élodie", "ÉLODIE o'neil", "@ADA", "ada"):
        assert operator.listed(Tenant, q=name) == [ada.tenant], name
        assert operator.listed(Draft, q=f"{name} hello") == operator.listed(Draft, user=name) == [draft], name


@pytest.mark.slow
def test_a_link_is_found_however_it_was_pasted(sb, ada, bob, operator):
    pastes = {
        "https://www.blog.example/post-1/?utm_source=rss": [
            "blog.example/post-1",
            "<HTTP://Blog.example/post-1#comments>",
            "https://blog.example/post-1?si=abc&fbclid=" + "a" * 400,
        ],
        "https://blog.example/post-12": ["https://www.blog.example/post-12/?utm_medium=social"],
        "https://videos.example/watch?v=one": ["https://videos.example/watch?feature=share&v=one"],
        "https://videos.example/watch?v=two": ["videos.example/watch?v=two&t=5"],
        "https://wiki.example/caf%C3%A9": ["https://wiki.example/café", "wiki.example/caf%C3%A9"],
        "https://bsky.app/profile/did:plc:abc/post/3kabc": ["https://bsky.app/profile/nasa.gov/post/3kabc"],
    }
    stored = {link: store(ada, "nasa", number, link=link) for number, link in enumerate(pastes, start=1)}
    draft = ada.schedule("Hello")
    bob.schedule("Hello")
    ada.cycle()
    feed = sb.web.feed("/feed", "A blog")
    bob.run("watch", feed.url)

    for link, ways in pastes.items():
        for pasted in ways:
            assert operator.listed(Item, q=pasted) == [stored[link]], pasted
    assert operator.listed(Draft, q=ada.posts[0].url.replace("x.com", "mobile.twitter.com") + "?s=20") == [draft]
    assert operator.listed(Tenant, q="https://x.com/ada?s=21") == [ada.tenant]
    for pasted, handle in (("twitter.com/NASA/", "nasa"), (feed.url, "A blog")):
        assert [source.handle for source in operator.listed(Source, q=pasted)] == [handle]
    assert operator.listed(Item, q="http://[ https://a.example:x/(?") == []
