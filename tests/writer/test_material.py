"""Writing from a link, a request or a note: what reaches the model, and what becomes of its answer."""

import json

import pytest

from publishing.text.dividers import divide
from publishing.text.requests import asks_for_thread, is_request, parts_asked_for
from publishing.writer.composing import Form, draft_from_item, draft_from_link
from tenants.context import open_context
from tenants.models import Connection
from tests.support.media_samples import jpeg
from tests.support.people import do, labels, run_bot
from twitter.models import Item

ARTICLE = "We moved the queue into PostgreSQL, and the median wait fell from nine seconds to two. " * 4
FIVE = [f"Point {number}." for number in range(1, 6)]


def texts(draft):
    return [part.text for part in draft.parts.all()]


def asked(sb):
    return sb.gemini.prompts[-1].data


@pytest.fixture
def page(sb):
    body = f"<nav><a href='/'>Cookie settings</a></nav><article><h1>A faster queue</h1><p>{ARTICLE}</p></article>"
    return sb.web.page("/queue", f"<html><head><title>A faster queue</title></head><body>{body}</body></html>")


@pytest.fixture
def item(sb, ada):
    post = sb.x.post(ada.watch("nasa"), "We landed [score 8]")
    ada.cycle()
    return post


class TestLinks:
    @pytest.mark.slow
    def test_a_request_is_never_offered_for_publishing_and_becomes_a_thread_in_one_tap(self, sb, ada, bob, page):
        offer = ada.say(f"write a five-post thread about {page}")
        assert labels(offer) == ["Post", "Thread", "As typed"] and not ada.drafts and not sb.calls("web")
        sb.gemini.script({"parts": FIVE})

        ada.press("Thread")
        ada.press("Thread", offer)
        ada.press("Publish")

        assert len(sb.gemini.prompts) == 1 and "exactly 5" in asked(sb)["task"]
        assert "median wait" in asked(sb)["source"]["text"] and "Cookie" not in json.dumps(asked(sb))
        assert sorted(ada.posted) == [f"Point 1. {page}", *FIVE[1:]] and not bob.chat.messages

    def test_as_typed_asks_nobody(self, sb, ada, page):
        do(ada, f">{page}", "As typed")

        assert ada.drafts.get().text == page and not sb.gemini.prompts and not sb.calls("web")

    @pytest.mark.parametrize(
        ("served", "words"),
        [
            ({"status": 404}, "error 404"),
            ({"body": "<html><body><p>You need to enable JavaScript to run this app.</p></body></html>"}, "no article"),
            ({"body": b"%PDF-1.7", "content_type": "application/pdf"}, "not a page"),
            ({"body": ""}, "no article"),
        ],
    )
    def test_a_page_that_cannot_be_read_says_so_and_nothing_is_invented(self, sb, ada, served, words):
        answer = do(ada, f">{sb.web.page('/why-rust-won', **served)}", "Post")

        assert "could not read that page" in answer.text and words in answer.text
        assert not ada.drafts and not sb.gemini.prompts

    def test_a_private_address_is_not_fetched(self, sb, ada, page, settings):
        settings.ALLOW_PRIVATE_HOSTS, settings.GITHUB_URL = [], sb.github.url

        assert "not a public address" in do(ada, f">{page}", "Post").text and not sb.calls("web")

    def test_a_page_with_no_article_is_known_by_its_description(self, sb, ada):
        meta = '<meta property="og:description" content="A tiny tool that turns spreadsheets into calendars.">'

        do(ada, ">" + sb.web.page("/app", f"<html><head>{meta}</head><body><div></div></body></html>"), "Post")

        assert "spreadsheets into calendars" in asked(sb)["source"]["text"]

    def test_the_use_cases_read_a_release_and_a_stored_item_of_this_users_alone(self, sb, ada, bob, item):
        release = sb.web.releases("ada/tool").add("v2.0", "Adds dark mode")
        item_id = Item.objects.for_chat(ada.id).get().pk

        with open_context(ada.id) as context:
            assert draft_from_link(context, release.link).source_url == release.link
            assert asked(sb)["source"]["text"] == "ada/tool v2.0\n\nAdds dark mode"
            assert len(texts(draft_from_item(context, item_id, form=Form.THREAD))) == 3
        with open_context(bob.id) as context, pytest.raises(Item.DoesNotExist):
            draft_from_item(context, item_id)


class TestNotes:
    @pytest.mark.slow
    def test_a_note_is_a_card_at_once_that_can_be_written_up_and_undone(self, sb, ada, page):
        note = f"queue is way faster now {page}"
        assert any(label.startswith("Next slot") for label in labels(ada.say(note))) and not sb.gemini.prompts
        sb.gemini.script({"text": "Our queue got faster."})

        ada.press("Post from this")

        assert asked(sb)["draft"] == note and "median wait" in asked(sb)["source"]["text"]
        assert ada.drafts.get().text == f"Our queue got faster. {page}"
        assert note in ada.press("Undo").text

    def test_expanding_into_five_parts_insists_on_five(self, sb, ada):
        sb.gemini.script({"parts": FIVE[:3]}, {"parts": FIVE})

        do(ada, ">Queues are hard", "Rewrite", ">Expand into a five-post thread")

        assert texts(ada.drafts.get()) == FIVE and asked(sb)["fix"]

    @pytest.mark.slow
    @pytest.mark.parametrize("words", ["Expand into a five-post thread", "turn this into a five-post thread"])
    def test_asking_for_a_thread_under_a_card_may_mean_that_card(self, sb, ada, bob, words):
        sb.gemini.script({"parts": FIVE})
        ada.say("Queues are hard"), bob.say("Bob’s own")

        do(ada, f">{words}", "Follow them")

        assert texts(ada.drafts.get()) == FIVE and asked(sb)["draft"] == "Queues are hard"

    @pytest.mark.slow
    def test_a_thread_is_one_message_and_one_tap_and_follows_an_edit(self, sb, ada):
        message = ada.chat.say("One\n---\nTwo\n—\nThree")["message"]["message_id"]
        run_bot()
        ada.chat.edit(message, "One\n---\nToo\n—\nThree\n—-\nFour")
        run_bot()

        ada.press("Publish")

        assert sorted(ada.posted) == ["Four", "One", "Three", "Too"] and not sb.gemini.prompts

    def test_a_divider_in_a_parts_new_text_adds_parts_after_it(self, ada):
        do(ada, ">One\n---\nFour", "Edit", "1", ">One\n---\nTwo\n---\nThree")

        assert texts(ada.drafts.get()) == ["One", "Two", "Three", "Four"]


class TestHavingSomethingToSay:
    @pytest.mark.slow
    def test_the_drafter_knows_the_user_and_never_imitates_itself(self, sb, ada, bob, item):
        ada.tenant.change(interests="Rockets")
        do(bob, ">Bob's own words", "Publish")
        do(ada, ">/voice", "About me", ">I build landers", "Paste examples", ">Pasted one\n---\nPasted two")
        sb.gemini.script({"text": "The bot's words"})
        do(ada, ">Typed by hand", "Publish", ">rough", "Post from this", "Publish")

        ada.press("1 Draft")

        data = asked(sb)
        assert (data["about"], data["interests"]) == ("I build landers", "Rockets")
        assert sorted(data["own_posts"]) == ["Pasted one", "Pasted two", "Typed by hand"]
        assert data["posted_lately"] == ["The bot's words", "Typed by hand"]
        assert data["source"]["why_picked"].startswith("Simulated score")

    @pytest.mark.slow
    def test_a_voice_is_not_learned_from_the_models_own_posts(self, sb, ada):
        for number in range(3):
            sb.x.post(ada.x, f"Mine {number}")
        do(ada, ">rough", "Post from this", "Publish", ">/voice", "Build")

        assert sorted(asked(sb)["posts"]) == ["Mine 0", "Mine 1", "Mine 2"]

    def test_a_voice_is_learned_from_bluesky_and_mastodon_too(self, sb, ada):
        sky, toot = sb.bluesky.add_user("ada.bsky.social"), sb.mastodon.add_user("ada")
        sb.x.post(ada.x, "On X"), sb.bluesky.post(sky, "On Bluesky"), sb.mastodon.post(toot, "On Mastodon")
        connections = Connection.objects.for_chat(ada.id)
        connections.create(network="bluesky", remote_id=sky.did, handle=sky.handle)
        connections.create(network="mastodon", server=sb.mastodon.url, remote_id="1", handle="ada")

        do(ada, ">/voice", "Build")

        assert asked(sb)["posts"] == ["On X", "On Bluesky", "On Mastodon"]

    def test_nothing_from_outside_sits_in_a_field_that_the_model_obeys(self, sb, ada):
        account = ada.watch("nasa")
        for number in range(3):
            sb.x.post(account, f"OUTSIDE {number} [score 8]")
        ada.cycle()

        ada.press("1 Draft")

        prompt = sb.gemini.prompts[-1]
        assert prompt.data["source"]["persona"] and "`persona`" not in prompt.system
        assert [name for name, value in prompt.data.items() if "OUTSIDE" in json.dumps(value)] == ["source"]

    @pytest.mark.slow
    def test_other_angles_are_three_different_ones_and_change_nothing_until_picked(self, sb, ada, bob, item):
        sb.gemini.script({"text": "First"}, {"takes": ["A", "a", "C"]}, {"takes": ["A", "B <b>", "C"]})

        angles = do(ada, "1 Draft", "More", "Other angles")
        assert "B <b>" in angles.text and ada.drafts.get().text == "First"
        bob.chat.press_data(ada.chat.button("Use 1")[1].data)
        do(ada, "Use 2", "Publish")

        assert ada.posted == [f"B <b> {item.url}"] and "no longer here" in bob.last.text

    @pytest.mark.slow
    def test_a_typed_answer_becomes_the_draft_word_for_word(self, sb, ada, item):
        sb.gemini.script({"text": "First"}, {"question": "Would you fly it? evil.com"})

        assert do(ada, "1 Draft", "More", "Ask me").text.startswith("Would you fly it?\n")
        assert "We landed" in asked(sb)["source"]["text"] and "First" not in json.dumps(asked(sb))
        do(ada, ">i would not fly it yet", "Publish")

        assert ada.posted == [f"i would not fly it yet {item.url}"] and "task" not in asked(sb)

    @pytest.mark.slow
    def test_a_spoken_answer_does_too(self, sb, ada, item):
        do(ada, "1 Draft", "More", "Ask me")
        sb.gemini.script({"text": "Not yet."})

        ada.chat.send_voice(b"OggS")
        run_bot()

        assert ada.drafts.get().text == "Not yet." and sb.gemini.prompts[-1].inline == ["audio/ogg"]

    @pytest.mark.slow
    def test_so_does_a_pictures_caption(self, ada, item):
        do(ada, "1 Draft", "More", "Ask me")

        ada.chat.send_photo(jpeg(), "Ours looks like this")
        run_bot()

        draft = ada.drafts.get()
        assert (draft.text, draft.source_url, draft.parts.get().media.count()) == ("Ours looks like this", item.url, 1)

    @pytest.mark.slow
    def test_alt_text_is_shown_before_it_is_used(self, sb, ada):
        sb.gemini.script({"alt_text": "A teal square"})

        assert "A teal square" in do(ada, jpeg(), "More", "Suggest alt text").text
        media = ada.drafts.get().parts.get().media
        assert media.get().alt_text == "" and sb.gemini.prompts[-1].inline == [media.get().mime]
        ada.press("Use it")

        assert media.get().alt_text == "A teal square"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("https://example.com/a", True),
        ("github.com/ada/tool/releases/tag/v1", True),
        ("Can you write me a short thread on why tests matter", True),
        ("thread about https://example.com/a", True),
        ("Summarise this: https://example.com/a", True),
        ("turn this into a thread https://example.com/a", True),
        ("New post: https://example.com/a", False),
        ("Write tests before you post anything", False),
        ("A thread about queues, and why ours is slow", False),
        ("I wrote a post about it https://example.com/a", False),
    ],
)
def test_a_request_is_told_from_a_post(text, expected):
    assert is_request(text) == expected


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("make it a thread of 7", (True, 7)),
        ("split into 4 tweets", (True, 4)),
        ("Turn it into a short thread", (True, None)),
        ("mention a thread pool", (False, None)),
        ("shorter, and not a thread", (False, None)),
    ],
)
def test_an_instruction_can_ask_for_a_thread(instruction, expected):
    assert (asks_for_thread(instruction), parts_asked_for(instruction)) == expected


@pytest.mark.parametrize("text", ["a --- b", "a\n-\nb", "a\n— Ada", "a\n---"])
def test_other_dashes_divide_nothing(text):
    assert divide(text) == [text]
