"""A whole queue meets one trouble: a stop, an outage, the cap or a clock that is put right."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.management import CommandError
from django.utils import timezone
from django.utils.module_loading import import_string

from contentbot.cron.housekeeping import tidy
from publishing.accounts.connecting import add_signed_in_account, connect
from publishing.delivery.holds import ask_after_restore
from publishing.drafts.edit import create_draft, edit_part
from publishing.models import Attempt, Video
from publishing.schedule.scheduling import schedule
from publishing.videos.rendering import check_videos
from tenants.context import open_context
from tenants.erasing import erase, spent_by_erased_users
from tenants.models import ErasedSpend, Tenant
from tests.support.media_samples import jpeg, mp4
from tests.support.people import Person, key_lines, labels, run_bot

POST = "POST /2/tweets$"
TIMELINE = r"GET /2/users/\d+/tweets"


@pytest.fixture(autouse=True)
def nothing_reaches_bob(sb, clock, bob):
    sb.x.refuses_duplicates = False
    yield
    assert all("Published" in message.text for message in bob.chat.messages)


def queue_up(person, count, **ahead):
    tenant, at = person.tenant, timezone.now() + timedelta(**ahead)
    texts = [f"Post {number}" for number in range(count)]
    for text in texts:
        schedule(tenant, create_draft(tenant, [text]).pk, 1, at=at)
    return texts


def statuses(person):
    return [draft.status for draft in person.drafts]


def during(monkeypatch, method, action):
    """Run the action just after each call of a client's method."""
    owner, _, name = method.rpartition(".")
    real = getattr(import_string(owner), name)

    def wrapped(*args, **kwargs):
        result = real(*args, **kwargs)
        action()
        return result

    monkeypatch.setattr(method, wrapped)


STOPS = {
    "paused": lambda tenant: tenant.change(paused_at=timezone.now()),
    "disabled": lambda tenant: tenant.change(is_active=False),
    "blocking": lambda tenant: tenant.change(blocked_at=timezone.now()),
    "erased": erase,
}


@pytest.mark.parametrize("stop", STOPS.values(), ids=STOPS)
class TestStopMeansStop:
    def test_no_further_draft(self, ada, monkeypatch, stop):
        queue_up(ada, 3)
        during(monkeypatch, "tenants.clients.x.client.XClient.create_post", lambda: stop(ada.tenant))
        run_bot()
        assert ada.posted == ["Post 0"]

    @pytest.mark.slow
    def test_no_further_upload(self, sb, ada, monkeypatch, tmp_path, stop):
        (tmp_path / "a.jpg").write_bytes(jpeg())
        ada.schedule("Look", options=["--media", tmp_path / "a.jpg"] * 2)
        during(monkeypatch, "tenants.clients.x.uploads.Uploads.image", lambda: stop(ada.tenant))
        run_bot()
        assert (len(sb.calls("x", "POST /2/media/upload")), ada.posted) == (1, [])

    def test_no_further_video_order(self, sb, ada, monkeypatch, stop):
        for script in ("One", "Two"):
            ada.run("add_video", "--script", script)
        during(monkeypatch, "tenants.clients.heygen.HeyGenClient.create", lambda: stop(ada.tenant))
        with open_context(ada.id) as context:
            check_videos(context)
        assert len(sb.heygen.renders) == 1


@pytest.mark.slow
def test_a_rate_limit_stops_the_queue_with_one_message(sb, ada, bob, wait):
    texts = queue_up(ada, 20)
    sb.fail("x", POST, "rate_limit", seconds=900, caller=ada.x.id)
    run_bot()
    calls = len(sb.calls("x"))
    ada.schedule("Later")
    for _ in range(2):
        wait(minutes=7)
        ada.cycle()
    assert len(sb.calls("x")) == calls and ["19 more" in message.text for message in ada.chat.messages] == [True]
    assert {each.last_error for each in ada.deliveries} == {"X's rate limit was reached."}
    bob.schedule("Bob's")

    wait(minutes=2)

    assert (ada.posted, bob.posted) == ([*texts, "Later"], ["Bob's"])


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["error", (401, {}), (402, {})])
def test_a_stopped_queue_costs_a_try_now_and_then_and_keeps_its_order(sb, ada, wait, fault):
    texts = queue_up(ada, 20)
    sb.fail("x", "", fault, times=None)
    sb.requests.clear()
    for _ in range(3):
        wait(minutes=6)
        run_bot()
    assert len(sb.calls("x")) <= 4 and len(ada.chat.messages) == 1

    sb.heal()
    wait(minutes=6)

    assert ada.posted == texts


@pytest.mark.slow
def test_a_draft_that_crashes_backs_off_with_a_cause_and_holds_up_no_other(ada, monkeypatch, clock):
    def has_link(text):
        return 1 / (text != "Post 0") and False

    queue_up(ada, 2)
    monkeypatch.setattr("publishing.networks.x.publisher.has_link", has_link)
    monkeypatch.setattr("publishing.networks.x.publisher.search_timeline", lambda *_: 1 / 0)
    for _ in range(3):
        ada.cycle()
        clock.advance(minutes=15)

    broken = ada.deliveries.first()
    assert ada.posted == ["Post 1"] and "ZeroDivisionError" in broken.last_error and broken.backoff_until


class TestRepeatedRefusals:
    REFUSAL = 403, {"detail": "Your account is restricted."}

    @pytest.mark.slow
    def test_they_stop_the_queue_with_one_question(self, sb, ada, bob):
        texts = queue_up(ada, 8)
        bob.schedule("Bob's")
        sb.fail("x", POST, self.REFUSAL, times=4, caller=ada.x.id)
        run_bot()
        assert len(sb.calls("x", POST)) == len(ada.chat.messages) == 4 and bob.posted == ["Bob's"]
        assert "5 more posts did not go out" in ada.last.text and "Your account is restricted" in ada.last.text

        ada.press("Publish all")

        assert ada.posted == texts[4:] and statuses(ada)[:4] == ["held"] * 4

    @pytest.mark.slow
    def test_a_post_that_goes_out_between_them_clears_the_account(self, sb, ada):
        texts = queue_up(ada, 8)
        sb.fail("x", POST, self.REFUSAL, times=2)
        sb.fail("x", POST, self.REFUSAL, skip=1)
        run_bot()
        assert ada.posted == [texts[2], *texts[4:]]


class TestManyLateDrafts:
    @pytest.fixture
    def question(self, ada, wait):
        queue_up(ada, 12)
        wait(hours=3)
        (question,) = ada.chat.messages
        assert "12 posts could not go out on time" in question.text and not ada.posted
        return question

    @pytest.mark.slow
    def test_publish_all_covers_only_what_was_asked_about_and_only_once(self, ada, bob, question, wait):
        edit_part(ada.id, ada.drafts.first().pk, None, position=0, text="Unseen")
        ada.schedule("Another")
        wait(hours=3)
        _, button = ada.chat.button("Publish all", question)

        for _ in range(2):
            ada.chat.press_data(button.data)
            run_bot()

        assert ada.posted == [f"Post {number}" for number in range(1, 12)]

    @pytest.mark.slow
    def test_they_can_move_to_free_slots_in_order(self, ada, question):
        ada.schedule("Has a slot", at="tomorrow 9am")
        ada.press("Move all", question)
        times = [draft.scheduled_at for draft in ada.drafts]
        assert set(statuses(ada)) == {"scheduled"} and len(set(times)) == 13 and times[:12] == sorted(times[:12])
        assert not ada.posted

    @pytest.mark.slow
    def test_they_can_be_gone_through_and_the_rest_kept(self, ada, question):
        ada.press("Go through them")
        ada.press("Post 1")
        ada.press("Publish now")
        ada.press("Answer for all", question)
        ada.press("Keep as drafts", question)
        assert ada.posted == ["Post 1"] and statuses(ada).count("draft") == 11

    @pytest.mark.slow
    def test_the_question_does_not_answer_for_another_x_account(self, sb, ada, question):
        other = sb.x.add_user("ada_at_work")
        ada.run("add_user", stdin=key_lines(sb.x.issue_keys(other).as_env()))
        ada.press("Publish all", question)
        assert not sb.x.posts_by(other) and ada.told("goes out as @ada_at_work")


def test_a_changed_account_is_one_question(sb, ada, wait):
    queue_up(ada, 5, hours=1)
    ada.run("add_user", stdin=key_lines(sb.x.issue_keys(sb.x.add_user("ada_at_work")).as_env()))
    wait(minutes=61)
    assert ["5 posts for another X account" in message.text for message in ada.chat.messages] == [True]


def test_a_restore_is_one_question_that_never_sends_what_may_be_out(ada, clock):
    queue_up(ada, 2, hours=1)
    queue_up(ada, 3, hours=9)
    clock.advance(hours=2)
    ask_after_restore(ada.id)
    run_bot()
    assert len(ada.chat.messages) == 1 and "Publish all" not in str(labels(ada.last))

    ada.press("Keep the times")

    assert statuses(ada) == ["held"] * 2 + ["scheduled"] * 3


def on_operator_app(person, **fields):
    keys = person.sb.x.issue_keys(person.x, app=person.sb.x.operator_app)
    connect(person.id, {})
    add_signed_in_account(person.tenant, {"X_ACCESS_TOKEN": keys.access_token, "X_ACCESS_SECRET": keys.access_secret})
    person.tenant.change(**fields)


@pytest.mark.slow
def test_a_lowered_cap_holds_what_was_already_scheduled(sb, ada, wait):
    on_operator_app(ada)
    queue_up(ada, 8, hours=1)
    ada.tenant.change(budget_cap=Decimal("0.03"))
    wait(minutes=61)
    assert len(ada.posted) == 2 and len(ada.told("6 posts did not go out")) == 1

    ada.press("Publish all", ada.told("did not go out")[0])

    assert len(ada.posted) == 2 and ada.told("past the $0.03")


@pytest.mark.slow
@pytest.mark.parametrize("leaves_first", [False, True])
def test_erasing_keeps_the_months_sum_and_the_cap(sb, ada, clock, leaves_first):
    on_operator_app(ada, budget_cap=Decimal("0.03"))
    queue_up(ada, 2)
    run_bot()
    if leaves_first:
        ada.run("add_user", stdin=key_lines(ada.keys))
    ada.say("/forget")
    ada.press("Erase everything")
    assert spent_by_erased_users() == Decimal("0.03") and not Tenant.objects.filter(pk=ada.id)

    on_operator_app(ada)
    with pytest.raises(CommandError, match=r"past the \$0.03"):
        ada.schedule("More")
    erase(ada.tenant)
    assert spent_by_erased_users() == Decimal("0.03")

    clock.advance(days=19)
    tidy()
    assert not ErasedSpend.objects.exists()


@pytest.mark.slow
@pytest.mark.parametrize("step", [-3600, -10, 10, 3600])
@pytest.mark.parametrize("is_anchored", [True, False])
def test_a_corrected_clock_neither_hides_a_post_nor_lengthens_the_wait(sb, ada, clock, wait, step, is_anchored):
    sb.x.clock_offset = step
    ada.schedule("Hello")
    sb.fail("x", POST, "lose_reply")
    run_bot()
    if not is_anchored:
        Attempt.unscoped.update(plan=Attempt.unscoped.get().plan | {"not_before": None})
    sb.x.clock_offset = 0

    clock.advance(seconds=step)
    ada.cycle()
    wait(seconds=91)

    assert ada.posted == ["Hello"] and statuses(ada) == ["published"]


def test_a_back_off_keeps_its_length_when_the_clock_goes_back(sb, ada, clock, wait):
    ada.schedule("Hello")
    with sb.offline("x"):
        run_bot()
    clock.advance(hours=-1)
    ada.cycle()
    wait(seconds=3)
    assert ada.posted == ["Hello"]


@pytest.mark.slow
@pytest.mark.parametrize("body", [{"meta": None}, {"data": None, "meta": {}}, {"data": [None]}, {"data": 3}])
def test_a_malformed_timeline_is_a_failed_look(sb, ada, wait, body):
    ada.schedule("Hello")
    sb.fail("x", POST, "lose_reply")
    sb.fail("x", TIMELINE, (200, body))
    run_bot()
    wait(seconds=91)
    assert "could not be read" in ada.deliveries.get().last_error

    wait(seconds=30)

    assert statuses(ada) == ["published"]


def test_a_post_that_x_did_not_delete_is_not_taken_down(sb, ada):
    ada.schedule("Hello")
    run_bot()
    sb.x.deletes_posts = False
    ada.press("Take down")
    assert "did not delete" in ada.press("Yes, take it down").text and ada.deliveries.get().live_parts


def test_a_refusal_gives_xs_particular_reason(sb, ada):
    ada.schedule("Hello")
    sb.fail("x", POST, (400, {"detail": "Invalid request.", "errors": [{"detail": "Text is too odd."}]}))
    run_bot()
    assert "Text is too odd." in ada.last.text


def test_posts_at_or_below_the_cursor_are_dropped(sb, ada, clock):
    nasa = sb.x.add_user("nasa")
    sb.x.post(nasa, "Old [score 9]", at=timezone.now() - timedelta(days=3))
    ada.watch("nasa")
    clock.advance(minutes=1)
    sb.x.post(nasa, "First [score 9]")
    ada.cycle()
    sb.x.honours_since_id = False
    sb.x.post(nasa, "Second [score 9]")
    assert ada.cycle()["poll"]["count"] == 1


class TestHeyGen:
    def test_a_scoped_key_is_valid_and_a_403_is_quoted(self, sb):
        cy = Person(sb, 3003, "cy")
        sb.heygen.scoped.add(cy.heygen_key)
        sb.heygen.unusable_voices.add("voice_mine")
        cy.run("add_user", stdin=key_lines(cy.keys))
        cy.run("add_video", "--script", "Hello")
        cy.cycle()
        assert "cannot be used on your plan" in cy.last.text

    def test_a_lost_render_is_looked_for_by_its_title(self, sb, ada):
        ada.run("add_video", "--script", "Hello")
        sb.fail("heygen", "POST /v3/videos", "lose_reply")
        ada.cycle()
        ada.cycle()
        (search,) = sb.calls("heygen", "GET /v3/videos$")
        assert search.query == {"title": sb.heygen.renders[0].title} and len(sb.calls("heygen", "POST")) == 1

    @pytest.mark.slow
    @pytest.mark.parametrize("data", [None, [], {"status": None}, {"status": "completed", "video_url": 3}])
    def test_a_malformed_status_is_recorded_and_passes(self, sb, ada, data):
        sb.heygen.auto_finish = mp4()
        ada.run("add_video", "--script", "Hello")
        ada.cycle()
        sb.fail("heygen", "GET /v3/videos/", (200, {"data": data}))
        ada.cycle()
        assert "could not be read" in Video.unscoped.get().error
        ada.cycle()
        assert (Video.unscoped.get().status, Video.unscoped.get().error) == ("ready", "")
