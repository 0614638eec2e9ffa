import pytest
from django.core.management import CommandError

from publishing.models import Video
from tenants.clients.heygen import HeyGenClient, Render
from tests.support.media_samples import mp4
from tests.support.people import run_bot

ORDER = "POST /v3/videos"


def stage(person):
    return Video.objects.for_chat(person.id).last().stage


@pytest.fixture
def ordered(sb, ada, clock):
    ada.run("add_video", "--script", "Hello there", "--text", "New video")
    ada.cycle()
    return sb.heygen.renders[0]


@pytest.mark.slow
def test_from_a_script_in_telegram_to_a_published_video(sb, ada, bob):
    ada.say("/video")
    ada.say("Hello <there> & welcome")
    for label in ("Look", "Theo outdoors", "Voice", "Inés", "Post text"):
        ada.press(label)
    card = ada.say("New video")
    assert "price that I can’t see" in card.text and (stage(ada), sb.heygen.renders) == ("script", [])

    ada.chat.press("Pay and render")
    ada.press("Pay and render")
    (render,) = sb.heygen.renders
    assert (render.key, render.script) == (ada.heygen_key, "Hello <there> & welcome")
    assert (render.look, render.voice, stage(ada)) == ("look_theo", "voice_ines", "generating")

    sb.heygen.finish(render, mp4())
    ada.cycle()
    assert ada.chat.messages[-2].media.data == mp4() and (stage(ada), ada.posted) == ("ready", [])

    ada.press("Publish")
    (post,) = ada.posts
    assert (post.text, post.media[0].data, post.made_with_ai, stage(ada)) == ("New video", mp4(), True, "published")
    assert bob.chat.messages == []


def test_a_paid_video_that_the_cap_keeps_from_being_scheduled_still_arrives(sb, ada):
    sb.heygen.auto_finish = mp4()
    ada.run("add_video", "--script", "Hello", "--at", "now")
    ada.tenant.change(on_operator_app=True, budget_cap=0)

    ada.cycle()
    ada.cycle()

    assert (stage(ada), len(sb.heygen.renders)) == ("ready", 1)


@pytest.mark.slow
def test_a_due_video_is_published_by_the_cycle_once(sb, ada, clock):
    sb.x.refuses_duplicates = False
    sb.heygen.auto_finish = mp4()
    ada.run("add_video", "--script", "Hello", "--look", "Nora at her desk", "--at", "in 1h")
    ada.cycle()
    ada.cycle()
    assert stage(ada) == "scheduled"
    sb.fail("x", "POST /2/tweets$", "lose_reply")

    clock.advance(minutes=61)
    ada.cycle()
    clock.advance(minutes=15)

    assert ada.cycle()["publish_videos"]["count"] == len(ada.posts) == 1


def test_a_script_by_the_model_is_not_paid_for_until_the_user_confirms(sb, ada):
    sb.gemini.script({"text": "Welcome to Mars."})
    ada.run("add_video", "--topic", "Mars")
    ada.cycle()
    assert "Welcome to Mars." in ada.last.text and not sb.heygen.renders

    ada.press("Pay and render")

    assert [render.script for render in sb.heygen.renders] == ["Welcome to Mars."]


@pytest.mark.parametrize("fault", ["lose_reply", "error_after", "drop", "rate_limit"])
def test_a_retried_order_never_pays_twice(sb, ada, clock, fault):
    ada.run("add_video", "--script", "Hello")
    sb.fail("heygen", ORDER, fault)
    for _ in range(3):
        ada.cycle()
        clock.advance(minutes=5)

    assert [render.id for render in sb.heygen.renders] == [Video.unscoped.get().heygen_id]


@pytest.mark.slow
def test_a_slow_video_is_told_once_and_still_arrives(sb, ada, ordered, clock):
    for _ in range(4):
        clock.advance(minutes=16)
        ada.cycle()
    assert len(ada.chat.messages) == len(ada.told("over 30 minutes")) == 1

    sb.heygen.finish(ordered, mp4())
    ada.cycle()

    assert stage(ada) == "ready"


@pytest.mark.slow
def test_it_is_given_up_after_a_day_and_can_be_tried_again(sb, ada, ordered, clock):
    clock.advance(hours=25)
    ada.cycle()
    assert stage(ada) == "failed" and "24 hours" in ada.last.text

    ada.press("Try again")
    ada.press("Pay and render")

    assert len(sb.heygen.renders) == 2


@pytest.mark.slow
@pytest.mark.parametrize("call", ["GET /v3/videos/", "GET /files/"])
def test_a_passing_error_fails_nothing_even_after_a_day(sb, ada, ordered, clock, call):
    clock.advance(hours=25)
    sb.heygen.finish(ordered, mp4())
    sb.fail("heygen", call, "error")
    ada.cycle()
    assert stage(ada) == "generating"

    ada.cycle()

    assert stage(ada) == "ready"


def test_a_failed_render_gives_heygens_reason(sb, ada, ordered):
    sb.heygen.fail(ordered, "The voice is unavailable")

    ada.cycle()

    assert stage(ada) == "failed" and "The voice is unavailable" in ada.last.text


def test_an_empty_wallet_is_explained(sb, ada):
    sb.heygen.no_credits.add(ada.heygen_key)
    ada.run("add_video", "--script", "Hello")

    ada.cycle()
    run_bot()

    assert stage(ada) == "failed" and len(ada.told("wallet is empty")) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--script", "Hi", "--look", "nobody"], "no look “nobody”"),
        (["--script", "x" * 1801], "1801.*1800"),
        (["--script", "漢" * 1200], "Cut it to 50%"),
        (["--script", "caf\udce9"], "not valid text"),
        (["--topic", "Mars", "--at", "now"], "never published unseen"),
    ],
)
def test_bad_input_is_named_and_nothing_is_saved(ada, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        ada.run("add_video", *arguments)

    assert not Video.unscoped.exists()


def test_a_video_at_a_private_address_is_not_fetched(sb, ada, ordered, clock, settings, monkeypatch):
    settings.ALLOW_PRIVATE_HOSTS = []
    monkeypatch.setattr(HeyGenClient, "status", lambda *_: Render(sb.web.page("/inside"), "", None))
    clock.advance(minutes=15)

    ada.cycle()

    assert stage(ada) == "failed" and ada.told("not a public address") and not sb.calls("web")
