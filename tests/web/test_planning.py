"""The calendar, the inbox and the results."""

from datetime import UTC, datetime

import pytest
from django.utils import timezone

from publishing.accounts.addressing import set_account_slots
from publishing.models import Mention
from tenants.connections import Accounts
from tests.support.accounts import Elsewhere
from tests.support.people import do, run_bot


@pytest.fixture(autouse=True)
def on_a_wednesday(clock):
    pass


def times_of(person):
    return [f"{each.scheduled_at:%d %H:%M}" for each in person.deliveries]


def day(web, number):
    return " ".join(" ".join(web.page.get_element_by_id(f"day-{number}").itertext()).split())


def test_a_free_slot_starts_a_draft_for_that_time_in_the_users_zone(web, ada, bob):
    ada.tenant.change(timezone="America/Los_Angeles")
    bob.schedule("Bob’s", at="in 7h")
    assert day(web.open("/app/calendar/"), 1) == "Today 09:00 Free 13:00 Free 17:00 Free"
    web.follow("09:00").press("Schedule", text="Morning").press("Schedule for Wed 10 Feb, 09:00 Los Angeles")
    assert times_of(ada) == ["10 17:00"] and day(web.open("/app/calendar/"), 1).startswith(
        "Today 09:00 Morning X 13:00"
    )


@pytest.mark.slow
def test_posts_move_swap_and_move_back(web, ada):
    ada.schedule("One", at="today 13:00"), ada.schedule("Two", at="tomorrow 9am")
    web.open("/app/calendar/").follow("Move the post at Wed").press("Wed 10 Feb, 17:00")
    assert times_of(ada) == ["10 17:00", "11 09:00"]
    web.press("Undo").follow("Move the post at Wed").follow("Thu 11 Feb, 09:00").press("Swap them")
    assert times_of(ada) == ["11 09:00", "10 13:00"]
    web.follow("Move the post at Wed").press("Choose", date="2027-02-09", time="09:00")
    assert "in the past" in web.text and not any(label.startswith("Move to") for label in web.buttons)


def test_a_new_day_keeps_the_hour_across_a_change_of_the_clocks(web, ada):
    ada.tenant.change(timezone="Europe/London")
    draft = ada.schedule("One", at="tomorrow 9am")
    web.open(f"/app/drafts/{draft.pk}/move/?date=2027-03-29").press("Move to Mon 29 Mar, 09:00 London")
    assert ada.deliveries.get().scheduled_at == datetime(2027, 3, 29, 8, tzinfo=UTC)
    assert "09:00 One" in web.open("/app/calendar/?view=month&from=2027-03-31").text


@pytest.mark.slow
def test_each_account_shows_at_its_own_time_and_moves_alone(web, ada):
    Elsewhere(ada, ["mastodon"])
    set_account_slots(ada.tenant, Accounts(ada.tenant).connected[1].pk, "daily 11:00")
    do(ada, ">Both", "+ Mastodon", "Next slot")
    assert day(web.open("/app/calendar/"), 1) == "Today 11:00 Both Mastodon 13:00 Both X 17:00 Free on X"
    web.follow("Move the post at Wed 10 Feb, 11:00").press("Thu 11 Feb, 11:00")
    assert times_of(ada) == ["10 13:00", "11 11:00"]
    web.follow("17:00").press("Save and preview", text="For X")
    assert [each.connection.network for each in ada.drafts.last().chosen] == ["x"]


def test_a_post_that_has_gone_out_cannot_be_moved(web, ada, wait):
    ada.schedule("One", at="in 1h")
    web.open("/app/calendar/").follow("Move the post")
    wait(hours=1)
    web.press("Thu 11 Feb, 09:00")
    wait(days=1)
    assert ada.posted == ["One"] and "Published" in day(web.open("/app/calendar/?from=2027-02-10"), 1)


@pytest.mark.parametrize(
    "query", ["calendar/?from=0001-01-01", "calendar/?from=x", "calendar/?skip=1e9", "?after=x", "?q=%00"]
)
def test_a_bad_address_is_explained(web, query):
    assert web.open(f"/app/{query}").status == 422


@pytest.mark.slow
def test_a_mention_is_answered_or_dismissed(sb, web, ada, bob):
    for person, text in ((ada, "Why?"), (ada, "Nice"), (bob, "For Bob")):
        post = sb.x.post(sb.x.add_user(f"fan{len(text)}{text[0]}"), f"@{person.x.handle} {text}")
        about = {"remote_id": post.id, "url": post.url, "author": "fan", "text": text, "posted_at": timezone.now()}
        Mention.objects.for_chat(person.id).create(connection=person.tenant.x_reader, group=1, **about)
    assert "Mentions · 2" in web.open("/app/inbox/").text and "For Bob" not in web.text
    web.press("Dismiss").press("Preview", text="Because").press("Publish now")
    run_bot()
    assert ada.posted[0].endswith("Because") and "Nothing is waiting" in web.open("/app/inbox/").text


@pytest.mark.slow
def test_results_count_only_what_was_measured(web, ada, bob):
    assert "no numbers yet" in web.open("/app/results/").text
    for person, text in ((ada, "Quiet"), (ada, "A hit"), (ada, "Unread"), (bob, "Bob’s")):
        person.schedule(text)
    run_bot()
    for delivery, likes in zip([*ada.deliveries[:2], bob.deliveries.get()], (3, 40, 999), strict=True):
        delivery.metrics = {"like_count": likes, "reply_count": 1}
        delivery.save()

    text = web.open("/app/results/").text
    assert "Posts 2 Reactions 45 For each post 22.5" in text and "1 more post has no numbers" in text
    assert text.index("A hit") < text.index("Quiet") and "40 likes" in web.follow("A hit").text
