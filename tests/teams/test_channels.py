"""A team's channel rests on the right of the member who connected it."""

import pytest
from django.core.management import CommandError

from contentbot.sandbox.telegram import Channel
from tests.support.people import run_bot


@pytest.mark.slow
def test_it_is_connected_by_a_member_who_may_post_there_and_stops_when_they_may_not(sb, acme):
    channel = Channel(sb.telegram, 9, "News", owner=acme.wren.id, name="acme_news")
    private = acme.olga.private
    acme.olga.say("/settings")
    acme.olga.press("Where you post")
    acme.olga.press("Telegram")
    private.say("@acme_news")
    run_bot()
    assert "connected by a member who may post there" in private.last.text

    channel.make_admin(acme.olga.id)
    private.say("@acme_news")
    run_bot()
    for text in ("While she may", "Once she may not"):
        acme.wren.say(f"/draft {text}")
        for label in ("+ Telegram", "✓ X", "Ask for review"):
            acme.wren.press(label)
        acme.abe.press("Approve")
        channel.make_admin(acme.olga.id, may_post=False)

    assert [post.text for post in channel.posts] == ["While she may"] and acme.told("Whoever connected it")


def test_the_operator_cannot_give_a_team_the_channel_of_someone_who_is_only_in_its_group(sb, acme):
    channel = Channel(sb.telegram, 9, "News", owner=acme.sam.id, name="acme_news")
    with pytest.raises(CommandError, match="a member who may post there"):
        acme.run("connect", "telegram", stdin=f"CHANNEL={channel.id}")

    channel.make_admin(acme.abe.id)

    assert "Connected @acme_news" in acme.run("connect", "telegram", stdin=f"CHANNEL={channel.id}")
