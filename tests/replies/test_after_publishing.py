import io
from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone
from PIL import Image

from contentbot.cron.coordinator import users_with_work
from publishing.drafts.edit import create_draft
from publishing.drafts.pieces import freeze, pieces_in
from publishing.results.stats import stats_of
from publishing.schedule import scheduling
from tenants.connections import Accounts
from tests.support.media_samples import jpeg
from tests.support.networks import NETWORKS, WRITES
from tests.support.people import do, labels, run_bot


def add_result(person, text, *, days_ago, hour, likes, account=0, **fields):
    at = (timezone.now() - timedelta(days=days_ago)).replace(hour=hour)
    connection = Accounts(person.tenant).connected[account]
    draft = create_draft(person.tenant, [text], accounts=[connection.pk], **fields)
    draft.deliveries.update(status="published", published_at=at, metrics={"like_count": likes}, is_frozen=True)
    freeze(draft.deliveries.get(), pieces_in(draft))
    return draft


@pytest.mark.slow
def test_a_receipt_gains_its_numbers_after_a_day_and_x_is_paid_once(sb, cy):
    cy.tenant.change(wants_summary=False)
    receipt = cy.post_everywhere("Shipped")
    cy.posts[0].metrics["like_count"], cy.posts_on("bluesky")[0].likes, cy.posts_on("mastodon")[0].boosts = 7, 3, 1
    cy.later(hours=23)
    assert "likes" not in receipt.text and "Numbers in a day, for $0.005" in receipt.text

    cy.later(hours=2)
    assert all(words in receipt.text for words in ("X: 7 likes", "Bluesky: 3 likes", "1 repost")) and cy.last is receipt
    assert "$" not in receipt.text
    cy.posts_on("bluesky")[0].likes = 30
    cy.later(days=7)

    assert "Bluesky: 30 likes" in cy.say("/posts").text and sb.x.bill(cy.x) == Decimal("0.015") + Decimal("0.005")


@pytest.mark.slow
def test_paid_numbers_are_bounded_inside_the_budget_and_can_be_stopped(sb, ada, bob, clock, monkeypatch):
    monkeypatch.setattr("publishing.results.measuring.MAX_MEASURED", 2)
    ada.tenant.change(wants_summary=False, budget=0)
    for number in range(5):
        ada.schedule(f"Post {number}")
    run_bot()

    def reads_after(**amount):
        clock.advance(**amount)
        ada.cycle()
        return sum(sb.x.reads(ada.x).values())

    assert reads_after(days=1) == 0
    ada.tenant.change(budget=5)
    assert [reads_after(hours=7), reads_after(hours=7), reads_after(days=1)] == [2, 2, 4]
    do(ada, ">/stats", "Stop reading X’s")
    assert reads_after(days=2) == 4 and users_with_work() == []


@pytest.mark.slow
def test_a_receipt_names_the_price_of_its_numbers_only_if_it_will_be_paid(ada, bob):
    do(bob, ">/stats", "Stop reading X’s")

    assert "for $0.005" in do(ada, ">Hers", "Publish").text and "$" not in do(bob, ">His", "Publish").text


def test_posts_are_searched_and_paged_within_one_user(ada, bob, clock):
    for number in range(7):
        add_result(ada, f"Éclair (v{number})", days_ago=number, hour=9, likes=number)
    add_result(ada, "Something else", days_ago=0, hour=9, likes=0)
    add_result(bob, "Éclair (v9) of Bob’s", days_ago=0, hour=9, likes=0)

    assert "7 posts with" in ada.say("/posts éclair (v").text
    assert "(v6)" in ada.press("Older").text and "6 likes" in ada.last.text and "else" not in ada.last.text
    assert "Éclair (v6)" in ada.press("7").text
    assert "None of your posts" in ada.say("/posts Bob").text and "limit is 100" in ada.say("/posts " + "a" * 101).text


@pytest.mark.slow
def test_a_follow_up_goes_under_the_last_part_on_every_account_once(sb, cy, wait):
    do(cy, ">One", "+ Bluesky", "+ Mastodon", "Edit", "Add a part", ">Two", "Publish")
    card = do(cy, ">/posts", "1", "Add a follow-up", ">Three")
    assert "A follow-up to" in card.text
    do(cy, "Schedule", ">in 2h")
    for network in NETWORKS:
        sb.fail(network, WRITES[network], "lose_reply")
    wait(hours=2, minutes=1)
    wait(minutes=5)

    for network in NETWORKS:
        _, second, third = cy.posts_on(network)
        assert (third.text, third.parent) == ("Three", second)


@pytest.mark.slow
def test_follow_ups_form_one_thread_even_if_they_were_written_before_any_went_out(cy, wait):
    receipt = cy.post_everywhere("One")
    for text, when in (("Two", ">in 1h"), ("Three", ">in 2h")):
        cy.press("Add a follow-up", receipt)
        do(cy, f">{text}", "Schedule", when)
    wait(hours=1, minutes=1)
    wait(hours=1)

    for network in NETWORKS:
        posts = cy.posts_on(network)
        assert [post.parent for post in posts] == [None, *posts[:2]]


@pytest.mark.slow
def test_a_second_follow_up_goes_under_the_first(ada, bob):
    receipt = do(ada, ">One", "Publish")
    for text in (">Two\n---\nThree", ">Four"):
        ada.press("Add a follow-up", receipt)
        do(ada, text, "Publish")

    assert [post.parent for post in ada.posts] == [None, *ada.posts[:3]]


@pytest.mark.slow
def test_the_users_own_parts_follow_ups_and_quotes_are_no_reactions(ada, bob, clock):
    do(ada, ">Thread\n---\nIts end", "Publish", ">Single", "Publish", "Add a follow-up", ">More", "Publish")
    thread, _, single, _ = ada.posts
    ada.schedule(f"As I said {single.url}")
    run_bot()
    thread.metrics["reply_count"] = 1
    single.metrics |= {"reply_count": 3, "quote_count": 1, "like_count": 1}
    clock.advance(days=1, minutes=1)
    ada.cycle()

    stats = stats_of(ada.tenant)
    assert (stats.posts, sum(week.reactions for week in stats.weeks)) == (3, 3)
    assert "2 replies" in ada.say("/posts Single").text


@pytest.mark.slow
def test_a_thread_that_nobody_answered_has_no_replies_on_any_network(cy):
    do(cy, ">One\n---\nTwo", "+ Bluesky", "+ Mastodon", "Publish")
    cy.later(days=1, minutes=1)

    assert [each.metrics["reply_count"] for each in cy.deliveries] == [0, 0, 0]


def test_the_weekly_summary_does_not_pay_for_numbers_again(sb, ada, bob, clock):
    do(ada, ">Hello", "Publish")
    for days in (2, 5):
        clock.advance(days=days)
        ada.cycle()
    run_bot()

    assert ada.told("Your week") and sb.x.bill(ada.x) == Decimal("0.015") + Decimal("0.005")


@pytest.mark.slow
def test_a_follow_up_left_with_one_account_still_goes_under_that_accounts_post(sb, cy):
    cy.post_everywhere("One")
    do(cy, "Add a follow-up", ">Two", "✓ X", "✓ Bluesky", "Publish")

    first, second = cy.posts_on("mastodon")
    assert second.parent is first and len(cy.posts) == 1


@pytest.mark.slow
def test_a_follow_up_may_be_a_picture(sb, cy):
    do(cy, ">One", "+ Bluesky", "✓ X", "Publish", "Add a follow-up")
    cy.chat.send_photo(jpeg(), caption="It looks like this")
    run_bot()
    cy.press("Publish")

    first, second = cy.posts_on("bluesky")
    assert (second.parent, second.text, len(second.images)) == (first, "It looks like this", 1)


@pytest.mark.slow
def test_post_again_makes_one_draft_with_the_picture_that_waits(sb, cy):
    cy.chat.send_photo(jpeg(), caption="Look")
    run_bot()
    receipt = do(cy, "+ Bluesky", "✓ X", "Publish")

    for _ in range(2):
        card = cy.press("Post again", receipt)
    assert "posted this text before" in card.text and len(cy.posts_on("bluesky")) == 1
    cy.press("Publish")

    assert [len(post.images) for post in cy.posts_on("bluesky")] == [1, 1] and cy.drafts.count() == 2


@pytest.mark.slow
def test_stats_suggest_slots_only_from_enough_posts_and_not_from_one_hit(ada, bob, clock):
    assert "No numbers yet" in ada.say("/stats").text
    add_result(ada, "A hit", days_ago=1, hour=7, likes=5000, source_url="https://blog.example/a")
    for number in range(18):
        add_result(ada, "Usual", days_ago=number + 1, hour=(7, 12, 18)[number % 3], likes=(4, 4, 20)[number % 3])
    add_result(bob, "Not hers", days_ago=1, hour=9, likes=1)
    assert "I have 19, and need 20" in ada.say("/stats").text

    add_result(ada, "Usual", days_ago=2, hour=18, likes=20)
    text = ada.say("/stats").text

    assert "Try 18:00. Of the 20 posts that I compared, the 7 at 18:00" in text and "1. blog.example: 5000" in text
    assert Image.open(io.BytesIO(ada.chat.messages[-2].media.data)).width == 900
    assert "Slots: daily 18:00" in ada.press("Make these my slots").text


class TestQueue:
    def order(self, person):
        queued = scheduling.queued_posts(person.id)
        return [f"{draft.scheduled_at:%d %H} {draft.text}" for draft in queued]

    @pytest.mark.slow
    def test_it_shows_the_week_and_posts_swap_and_move_up(self, cy, wait):
        do(cy, ">One", "Next slot", ">Two", "+ Bluesky", "Schedule", ">thu 9am")
        assert "Wed 10 free 17:00\n▪️ 13:00 One · X\nThu 11 free 13:00, 17:00\n" in cy.say("/queue").text
        assert "▪️ 9:00 Two · X, Bluesky" in cy.last.text

        do(cy, "Move or swap", "⇅ Thu 11 Feb, 09:00", "⬆ Move up to Wed 10 Feb, 17:00")
        assert self.order(cy) == ["10 13 One", "10 17 Two"]
        do(cy, "Move or swap", "⇅ Wed 10 Feb, 17:00")
        for _ in range(2):
            cy.chat.press("⬆ Move up to Wed 10 Feb, 13:00")
        run_bot()
        assert self.order(cy) == ["10 13 Two", "10 17 One"]

        wait(hours=3, minutes=1)
        assert cy.posted == ["Two"] == [post.text for post in cy.posts_on("bluesky")]

    @pytest.mark.slow
    def test_a_move_never_gives_consent(self, ada, clock):
        first, second = ada.schedule("One", at="in 1h"), ada.schedule("Two", at="in 2h")
        offer = do(ada, ">/queue", "Move or swap", "⇅ Wed 10 Feb, 12:00")
        do(ada, ">/queue", "One", "Edit", ">Changed")
        before = list(ada.deliveries.values())

        ada.press("⬆ Move up", offer)
        first.refresh_from_db()
        ada.chat.press_data(f"swap:{second.pk}:{second.revision}:{first.pk}:{first.revision}")
        run_bot()

        assert list(ada.deliveries.values()) == before and "no longer simply waiting" in ada.last.text
        assert "Keep Wed 10 Feb, 11:00" in labels(do(ada, ">/drafts", "Changed"))[0]
