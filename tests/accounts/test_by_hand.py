"""Places that the user posts to themselves, when the bot hands them the post."""

from urllib.parse import parse_qs, urlsplit

import pytest
from django.core.management import CommandError

from tests.support.media_samples import jpeg
from tests.support.people import do, labels, run_bot

WORDS = "We shipped <it> & more, at long last (really)"
LINK = "https://www.linkedin.com/posts/ada_shipped-activity-7"


@pytest.fixture(autouse=True)
def on_linkedin(ada, bob, clock):
    ada.run("connect", "linkedin_by_hand", stdin="HANDLE=https://www.linkedin.com/in/ada-l/?trk=share")
    yield
    assert not bob.told("shipped") and not bob.told("linkedin")


def copyable(message):
    return [entity for entity in message.content.entities if entity["type"] == "pre"]


@pytest.mark.slow
def test_at_the_due_time_one_message_has_the_text_and_the_composer(sb, ada, wait):
    card = do(ada, f">{WORDS}\n---\nSecond part", "+ LinkedIn")
    assert f"{WORDS}\n\nSecond part" in card.text and "as one long post" in card.text and "/3000" in card.text
    ada.press("Next slot")

    wait(hours=3, minutes=1)

    (handed,) = ada.told(WORDS)
    url = ada.chat.button("Open in LinkedIn", handed)[1].url
    assert len(copyable(handed)) == 1 and "paste it there" in handed.text and len(handed.buttons) <= 8
    assert parse_qs(urlsplit(url).query)["text"] == [f"{WORDS}\n\nSecond part"] and len(ada.posted) == 2

    ada.press("Posted", handed)
    ada.say(LINK)
    assert LINK in ada.say("/posts").links and ada.drafts.count() == 1


@pytest.mark.slow
def test_publishing_now_turns_the_card_itself_into_the_hand_over(ada):
    card = do(ada, f">{WORDS}", "+ LinkedIn", "✓ X", "Publish")

    assert ada.chat.messages == [card] and copyable(card) and "Posted" in labels(card)


@pytest.mark.slow
def test_one_that_is_left_waiting_is_chased_once_and_a_reply_with_its_link_settles_it(ada, bob, wait):
    ada.schedule(WORDS, options=["--to=linkedin"])
    for _ in range(3):
        wait(hours=2)
    (chase,) = ada.told("Have you posted this")
    bob.chat.press_data(ada.chat.button("Posted", chase)[1].data)

    for link in ("https://example.com/post", LINK):
        assert ada.drafts.get().status == "held"
        ada.chat.say(link, reply_to=chase)
        run_bot()

    assert ada.told("not a link to a post of @ada-l on LinkedIn") and ada.deliveries.get().url == LINK
    assert ada.drafts.get().status == "published" and not any("Posted" in labels(each) for each in ada.told(WORDS))


@pytest.mark.slow
def test_a_thread_stays_one_on_threads_and_is_never_split_for_linkedin(ada):
    ada.run("connect", "threads_by_hand", stdin="HANDLE=@ada.l")
    long = "A sentence that takes some room. " * 20

    card = do(ada, f">{long}", "+ Threads", "Publish")
    handed = next(each for each in ada.chat.messages if copyable(each))
    assert len(copyable(handed)) == 2 and "threads.com/intent/post?text=A%20sentence" in handed.buttons[0].url

    card = do(ada, f">{long * 5}", "+ LinkedIn", "✓ X")
    assert "the limit is 3,000. Shorten it." in card.text and not any("Split" in label for label in labels(card))


@pytest.mark.slow
def test_any_other_place_is_named_in_the_chat_with_its_own_length(ada):
    do(ada, ">/settings", "Where you post", "Elsewhere by hand", ">Hacker News", ">ada", ">ten", "Leave this out")
    assert "The length is a whole number" in ada.last.text
    do(ada, ">Hacker News", ">ada", ">80", "Leave this out")
    assert "Hacker News by hand is connected as @ada" in ada.last.text
    assert "--to other_by_hand:ada" in ada.run("connect", "other_by_hand", stdin="HANDLE=ada")
    assert "--to myblog:ada" in ada.run("connect", "other_by_hand", stdin="HANDLE=ada\nPLACE=My blog")

    ada.schedule(WORDS, options=["--to=hackernews"])
    run_bot()
    do(ada, "Posted", "Add its link", ">https://news.example.com/item?id=1")

    assert ada.deliveries.get().url == "https://news.example.com/item?id=1"
    assert "/80" in do(ada, ">Hi", "+ Hacker News").text and "Elsewhere by hand" in ada.press("+ Elsewhere").text


@pytest.mark.parametrize(
    ("network", "given", "words"),
    [
        ("threads_by_hand", "HANDLE=a/b", "A handle on Threads"),
        ("linkedin_by_hand", "HANDLE=https://example.com/in/ada", "not a profile on LinkedIn"),
        ("other_by_hand", "HANDLE=ada\nLINK=javascript:alert(1)", "not a web address"),
        ("other_by_hand", "PLACE=Blog", "Missing: HANDLE"),
    ],
)
def test_bad_details_are_refused_by_name(ada, network, given, words):
    with pytest.raises(CommandError, match=words):
        ada.run("connect", network, stdin=given)


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["Posted", "Delete"])
def test_a_file_is_in_the_same_message_which_is_then_kept_true(ada, wait, ending):
    ada.chat.send_photo(jpeg(), caption=WORDS)
    run_bot()
    do(ada, "+ LinkedIn", "✓ X", "Next slot")
    before = len(ada.chat.messages)

    wait(hours=3, minutes=1)

    (handed,) = ada.chat.messages[before:]
    assert handed.media.kind == "photo" and ada.told(WORDS) == [handed] and copyable(handed)
    do(ada, "Show it", ending)
    assert "Time to post" not in handed.text and "Posted" not in labels(handed)
