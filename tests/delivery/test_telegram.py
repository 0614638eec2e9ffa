"""A Telegram channel as an account: who may connect it, what goes out, and what is never sent twice."""

import pytest
from django.core.management import CommandError

from contentbot.sandbox import picture
from contentbot.sandbox.telegram import Channel
from contentbot.sandbox.telegram.models import BOT
from publishing.networks.telegram import pace
from tests.support.accounts import connect_channel
from tests.support.media_samples import jpeg, mp4
from tests.support.people import do, labels, run_bot

USUAL_PACE = {"TELEGRAM_MESSAGES_PER_SECOND": 25, "TELEGRAM_CHAT_MESSAGES_PER_SECOND": 0.9}
AWKWARD = "<b>One</b> & *two* _three_ 🙂"


@pytest.fixture
def channel(ada, bob, clock):
    yield connect_channel(ada)
    assert bob.chat.messages == []


def post(person, *texts, options=()):
    person.schedule(*texts, options=["--to=telegram", *options])
    run_bot()


def texts(channel):
    return [each.text for each in channel.posts]


class TestConnecting:
    def test_the_bots_being_there_is_not_enough(self, bob, channel):
        for name in ("@ada_news", channel.id, "https://t.me/ada_news/4"):
            with pytest.raises(CommandError, match="administrator who may post there"):
                bob.run("connect", "telegram", stdin=f"CHANNEL={name}")
        channel.make_admin(bob.id, may_post=False)
        with pytest.raises(CommandError, match="administrator who may post there"):
            bob.run("connect", "telegram", stdin="CHANNEL=@ada_news")

        channel.make_admin(bob.id)

        assert "Connected @ada_news on Telegram" in bob.run("connect", "telegram", stdin="CHANNEL=@ADA_news")

    def test_a_private_one_is_connected_in_the_chat_by_the_link_of_a_post(self, sb, ada):
        private = Channel(sb.telegram, 777, "Inner <circle>", owner=ada.id)
        private.posters.clear()
        asked = do(ada, ">/settings", "Where you post", "Telegram")
        assert asked.buttons[0].url == f"https://t.me/{sb.telegram.username}?startchannel&admin=post_messages"
        assert "names no channel" in ada.say(str(ada.id)).text
        assert "Add me there as an administrator" in ada.say("https://t.me/c/777/12").text
        private.make_admin(BOT["id"])

        assert "connected as @Inner_<circle>" in ada.say("https://t.me/c/777/12").text

        post(ada, "Hello")
        assert "https://t.me/c/777/1" in ada.last.text and "Telegram" not in ada.say("/mentions").text

    def test_the_right_is_checked_again_before_each_post(self, ada, channel, wait):
        channel.statuses[ada.id] = "member"
        post(ada, "No longer mine")
        assert not channel.posts and ada.told("You may no longer post in that channel")

        channel.make_admin(ada.id)
        wait(minutes=6)

        assert texts(channel) == ["No longer mine"]


def test_a_thread_with_an_album_goes_out_as_typed_and_comes_down_whole(ada, channel, tmp_path):
    for name, data in (("a.jpg", jpeg()), ("b.mp4", mp4()), ("c.png", picture("wide", 8000, 2400))):
        (tmp_path / name).write_bytes(data)
    post(ada, AWKWARD, "Two", options=[f"--media={path}" for path in sorted(tmp_path.glob("?.*"))])
    do(ada, "Add a follow-up", ">Three", "Publish")

    first, second, third = channel.posts
    assert texts(channel) == [AWKWARD, "Two", "Three"] and len(first.media) == 3
    assert (second.parent, third.parent, second.is_silent) == (first, second, True) and ada.told(first.url)

    ada.press("Take down", ada.told(first.url)[0])
    ada.press("Yes")
    assert len(channel.messages) == 1


def test_a_caption_has_less_room_and_the_rest_follows_it(ada, channel):
    do(ada, ">" + "A sentence that takes some room. " * 40, "+ Telegram", "✓ X", "Edit")
    card = do(ada, jpeg())
    assert "the limit beside a file is 1,024" in card.text

    do(ada, "Split into a thread", "Publish")

    assert [(len(each.text) <= 1024, len(each.media)) for each in channel.posts] == [(True, 1), (True, 0)]


def test_take_down_says_when_it_is_too_late(ada, channel, clock):
    post(ada, "Old news")
    clock.advance(hours=49)

    assert "too late for me to delete it from Telegram" in ada.press("Take down").text
    assert "48 hours only" in ada.press("I have deleted it").text and texts(channel) == ["Old news"]

    channel.by_id.clear()
    ada.press("I have deleted it")
    assert ada.drafts.get().status == "taken_down"


@pytest.mark.parametrize(("fault", "answer"), [("lose_reply", "It is there"), ("drop", "Send again")])
def test_a_lost_answer_is_never_resent_unasked(sb, ada, channel, wait, fault, answer):
    sb.fail("telegram", "sendMessage", fault, skip=1, caller=channel.id)
    post(ada, "One", "Two", "Three")
    for _ in range(3):
        wait(minutes=5)
    question = ada.last
    assert "whether part 2 went out" in question.text and "Look again" not in labels(question)
    assert len(sb.calls("telegram", "sendMessage")) - len(ada.chat.messages) == 2

    ada.chat.press(answer)
    ada.press(answer)
    wait(minutes=5)

    assert texts(channel) == ["One", "Two", "Three"] and ada.drafts.get().status == "published"
    ada.press("Take down")
    ada.press("Yes")
    assert texts(channel) == ["Two"] * (answer == "It is there") == ["Two"] * len(ada.told("never told me which post"))


def test_a_long_thread_keeps_the_pace_and_takes_none_of_the_chats_turns(sb, ada, channel, wait, clock, monkeypatch):
    monkeypatch.setattr("tenants.clients.web.deadline.Deadline.sleep", lambda _, s: clock.advance(seconds=s))
    monkeypatch.setattr(pace, "settings", type("Usual", (), USUAL_PACE))
    monkeypatch.setattr(sb.telegram, "pace", lambda chat, items=1: chat is channel and keep_pace(chat, items))
    keep_pace = type(sb.telegram).pace.__get__(sb.telegram)
    sb.telegram.enforces_rate_limits = True
    parts = [f"Part {number}" for number in range(25)]

    post(ada, *parts)
    assert len(channel.posts) < 20 and "Draft" in ada.say("Meanwhile").text
    for _ in range(4):
        wait(minutes=1)

    assert texts(channel) == parts and sb.telegram.rate_limited == 0
