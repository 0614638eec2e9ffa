import threading

import pytest
from django.core.management import CommandError

from twitter.models import Item, Source
from twitter.watchlist import watching

TIMELINE = r"GET /2/users/\d+/tweets"


def stored(person):
    return {int(item.version) for item in Item.objects.for_chat(person.id).exclude(status="dropped")}


def burst(sb, account, count):
    return [sb.x.post(account, f"Post {number} [score 2]") for number in range(count)]


def test_handles_are_taken_as_pasted_and_unknown_ones_are_named(sb, ada, bob):
    for handle in ("NASA", "esa", "jaxa", "isro"):
        sb.x.add_user(handle)

    with pytest.raises(CommandError, match="Not found on X: nobody"):
        ada.run("watch", "@nasa, https://x.com/esa?s=21&t=abc\nnobody", "twitter.com/jaxa/status/12?s=20", "isro")

    assert {account.handle for account in watching.sources_of(ada.id)} == {"NASA", "esa", "jaxa", "isro"}
    assert not watching.sources_of(bob.id)


def test_too_many_accounts_are_refused_before_anything_is_paid(sb, ada):
    with pytest.raises(CommandError, match="501 sources; the limit is 500"):
        ada.run("watch", *(f"account{number}" for number in range(501)))

    assert sb.x.bill(ada.x) == 0


def test_ten_accounts_are_read_at_a_time(sb, ada):
    ada.run("watch", *(sb.x.add_user(f"account{number}").handle for number in range(30)))
    ten_in_flight = threading.Barrier(10, timeout=10)
    sb.on_request = lambda request, phase: phase == "before" and ten_in_flight.wait()

    assert ada.cycle()["poll"]["status"] == "ok"
    assert len({call.path for call in sb.calls("x", TIMELINE)}) == 30


def test_a_poll_that_stops_early_resumes_without_paying_for_a_page_twice(sb, ada):
    nasa = ada.watch("nasa")
    sb.x.max_page = 10
    posts = burst(sb, nasa, 35)
    sb.fail("x", TIMELINE, "error", skip=2)

    assert ada.cycle()["poll"]["status"] == "failed"
    assert len(stored(ada)) == 20
    posts.append(sb.x.post(nasa, "Newer still"))
    ada.cycle()

    assert stored(ada) == {post.id for post in posts}
    assert set(sb.x.reads(ada.x).values()) == {1}


def test_past_200_posts_the_gap_is_given_up_and_its_span_told(sb, ada, clock):
    nasa = ada.watch("nasa")
    clock.advance(hours=1)
    burst(sb, nasa, 30)
    clock.advance(hours=1)
    newest = burst(sb, nasa, 200)

    ada.cycle()
    ada.cycle()

    assert stored(ada) == set(sb.x.reads(ada.x)) == {post.id for post in newest}
    (told,) = ada.told("skipped")
    assert "Wed 10 Feb, 12:00" in told.text


def test_a_resumed_account_starts_from_now(sb, ada, clock):
    nasa = ada.watch("nasa")
    ada.say("/accounts")
    ada.press("@nasa")
    ada.press("Pause")
    sb.x.post(nasa, "While paused [score 9]")
    ada.cycle()
    clock.advance(minutes=1)
    ada.press("Resume")
    after = sb.x.post(nasa, "After [score 9]")

    ada.cycle()

    assert set(sb.x.reads(ada.x)) == {after.id}


@pytest.mark.parametrize("is_honoured", [True, False])
def test_reposts_and_replies_to_others_are_not_asked_for_and_are_dropped_if_they_come(sb, ada, is_honoured):
    sb.x.honours_exclude = is_honoured
    nasa = ada.watch("nasa")
    other = sb.x.post(sb.x.add_user("esa"), "Theirs [score 9]")
    sb.x.repost(nasa, other)
    sb.x.post(nasa, "A reply [score 9]", reply_to=other)
    quote = sb.x.post(nasa, "A quote with enough words of its own to be judged by them [score 9]", quote=other)

    ada.cycle()

    assert stored(ada) == {quote.id} and "1 post worth" in ada.last.text
    assert len(sb.x.reads(ada.x)) == (1 if is_honoured else 3)
    assert not any("expansions" in call.query for call in sb.calls("x", TIMELINE))


def test_the_model_reads_whole_unescaped_text_with_real_links(sb, ada):
    nasa = ada.watch("nasa")
    long_post = "R&D <now> " + "and on " * 100 + "https://example.com/paper?a=1&b=2 the end"
    sb.x.post(nasa, long_post)
    sb.x.post(nasa, "https://example.com/article", article=("Its title", "Its body"))

    ada.cycle()

    first, second = (item["text"] for item in sb.gemini.prompts[0].data)
    assert first == long_post
    assert second.startswith("Its title\n\nIts body")


def test_an_edit_replaces_the_post_and_raises_no_second_alert(sb, ada):
    post = sb.x.post(ada.watch("nasa"), "Lanch at noon [score 8]")
    ada.cycle()
    edited = sb.x.edit(post, "Launch at noon [score 8]")

    ada.cycle()

    (digest,) = ada.chat.messages
    assert "Launch at noon" in digest.text
    assert digest.links == [edited.url]


def test_a_rename_does_no_harm_even_when_someone_takes_the_old_name(sb, ada):
    nasa = ada.watch("nasa")
    sb.x.rename(nasa, "nasa_new")
    sb.x.post(sb.x.add_user("nasa"), "Impostor [score 9]")
    sb.x.post(nasa, "Still us [score 9]")

    ada.cycle()

    assert ada.told("Still us") and not ada.told("Impostor")
    assert "Already watching: @nasa_new" in ada.run("watch", "nasa_new")


def test_a_poll_that_runs_out_of_time_goes_on_with_the_account_that_waited_longest(sb, ada, settings):
    settings.POLL_THREADS = 1
    first, second = ada.watch("first"), ada.watch("second")
    sb.fail("x", f"GET /2/users/{second.id}/tweets", "rate_limit", seconds=0)
    ada.cycle()
    Source.objects.for_chat(ada.id).update(next_poll_at=None)
    sb.requests.clear()

    ada.cycle()

    assert [call.path.split("/")[3] for call in sb.calls("x", TIMELINE)] == [str(second.id), str(first.id)]
