import pytest

from publishing.text.links import Link, find_links
from tests.support.specs import load


@pytest.mark.parametrize("section", ["urls", "tco_urls_with_params"])
def test_published_urls(section):
    for case in load("twitter-text-extract.yml")["tests"][section]:
        assert [link.url for link in find_links(case["text"])] == case["expected"], case["description"]


@pytest.mark.parametrize("section", ["urls_with_indices", "urls_with_directional_markers"])
def test_published_positions(section):
    for case in load("twitter-text-extract.yml")["tests"][section]:
        expected = [Link(*link["indices"], link["url"]) for link in case["expected"]]
        assert find_links(case["text"]) == expected, case["description"]


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ("Read example.dev/a_(b), then (https://x.com/a?b=c).", ["example.dev/a_(b)", "https://x.com/a?b=c"]),
        ("Write to me@example.com about node.js v1.2, e.g. today", []),
    ],
)
def test_everyday_text(text, urls):
    assert [link.url for link in find_links(text)] == urls
