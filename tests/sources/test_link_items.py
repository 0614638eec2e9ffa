import html

import pytest

from twitter.models import Item

ARTICLE = "https://blog.example/post"
TALK = "https://news.example/item?id=1"
HNRSS = f'<p>Comments URL: <a href="{TALK}">{TALK}</a></p><p>Points: POINTS</p><p># Comments: 3</p>'
HNRSS_LINK = f'<p>Article URL: <a href="{ARTICLE}">{ARTICLE}</a></p>{HNRSS}'
COMMENTS = f'<p><a href="{TALK}">Comments</a></p>'


@pytest.mark.parametrize(
    ("link", "comments", "body", "expected"),
    [
        pytest.param(ARTICLE, TALK, COMMENTS, (ARTICLE, TALK, ""), id="hacker news"),
        pytest.param(ARTICLE, TALK, f"<p>I wrote it</p>{COMMENTS}", (ARTICLE, TALK, "I wrote it"), id="lobsters"),
        pytest.param(ARTICLE, TALK, HNRSS_LINK, (ARTICLE, TALK, ""), id="hnrss"),
        pytest.param(TALK, "", HNRSS_LINK, (ARTICLE, TALK, ""), id="hnrss that links to the comments"),
        pytest.param(TALK, TALK, f"<p>Why?</p><hr>{HNRSS}", (TALK, "", "Why?"), id="a text post"),
        pytest.param(ARTICLE, f"{ARTICLE}#respond", "<p>Words</p>", (ARTICLE, "", "Words"), id="a blog"),
        pytest.param(ARTICLE, "", "<p>Points: 3</p>", (ARTICLE, "", "Points: 3"), id="no aggregator"),
    ],
)
def test_a_link_item_keeps_both_addresses_and_is_told_once_as_its_points_change(sb, cy, link, comments, body, expected):
    def serve(items):
        return sb.web.page("/rss", f"<rss><channel><title>News</title>{items}</channel></rss>", "text/xml")

    cy.run("watch", serve(""))
    for points in ("1", "250"):
        text = html.escape(body.replace("POINTS", points))
        serve(
            f"<item><title>T</title><link>{link}</link><comments>{comments}</comments><description>{text}</description></item>"
        )
        cy.cycle()

    assert list(Item.objects.for_chat(cy.id).values_list("link", "discussion", "text")) == [expected]
