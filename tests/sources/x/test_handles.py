import pytest

from twitter.sources.x.handles import PostLink, find_post_link, parse_handles, post_url


@pytest.mark.parametrize(
    "text",
    [
        "@NASA",
        "＠NASA",
        "\u200e@NASA\u200f",
        "\u2066@NASA\u2069,",
        "(@NASA).",
        "x.com/NASA",
        "https://x.com/@NASA/",
        "https://x.com/NASA?s=21&t=a-b_c",
        "HTTP://WWW.Twitter.com/NASA/with_replies",
        "https://mobile.twitter.com/NASA/status/20?ref_src=twsrc%5Etfw",
        "https://twitter.com/#!/NASA",
        "https://x.com/intent/follow?lang=en&screen_name=NASA",
        "@NASA @nasa x.com/Nasa",
    ],
)
def test_one_handle(text):
    assert parse_handles(text) == (["NASA"], [])


@pytest.mark.parametrize(
    "piece",
    [
        "x.com/home",
        "https://x.com/i/status/20",
        "x.com/search?q=a",
        "netflix.com/nasa",
        "@",
        "a" * 16,
        "né",
        "a@b.co",
        "word",
    ],
)
def test_other_pieces_are_returned(piece):
    assert parse_handles(f"@a {piece}") == (["a"], [piece])


def test_lists():
    assert parse_handles(" @a, @b;@c\r\n@d\t@e，@f ") == (list("abcdef"), [])
    assert parse_handles("") == ([], [])


@pytest.mark.parametrize(
    ("url", "handle"),
    [
        ("https://x.com/jack/status/20", "jack"),
        ("x.com/jack/status/20/photo/1", "jack"),
        ("https://mobile.twitter.com/jack/statuses/20?s=46&t=ab-c", "jack"),
        ("https://x.com/i/status/20", None),
        ("https://twitter.com/i/web/status/20", None),
    ],
)
@pytest.mark.parametrize("around", ["{}", "Look ({}).", "{}? Yes", "見て{}です"])
def test_post_links(url, handle, around):
    assert find_post_link(around.format(url)) == PostLink(20, handle, url)


@pytest.mark.parametrize(
    "text",
    [
        "x.com/jack",
        "box.com/a/status/20",
        "x.com/a/status/20x",
        f"x.com/a/status/{2**63}",
        "x.com/a/status/" + "9" * 5000,
    ],
    ids=lambda text: text[:40],
)
def test_not_post_links(text):
    assert find_post_link(text) is None


def test_post_url():
    assert post_url("jack", 20) == "https://x.com/jack/status/20"
    assert post_url("", 20) == "https://x.com/i/status/20"
