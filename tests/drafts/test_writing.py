from urllib.parse import parse_qs, urlsplit

import pytest

from publishing.models import Media
from tests.support.media_samples import H264, gif, jpeg, mp4, png, video
from tests.support.people import labels, run_bot

AWKWARD = "<b>a & b</b> &amp; {{ x }} {% y %} 👩‍👩‍👧 שלום مرحبا \u202e\n\n  two  spaces"


def test_text_is_shown_and_posted_exactly_as_typed(ada, bob):
    card = ada.say(AWKWARD)
    assert AWKWARD in card.text
    assert parse_qs(urlsplit(ada.chat.button("Open in X")[1].url).query) == {"text": [AWKWARD]}

    ada.press("Publish")

    assert ada.posted == [AWKWARD] and AWKWARD in ada.last.text and bob.chat.messages == []


def test_a_card_has_its_length_prices_and_every_button(ada):
    card = ada.say("See example.com")

    assert "27/280" in card.text
    assert labels(card) == [
        *("Publish · $0.20", "Open in X · free", "Next slot · $0.20", "Schedule", "Edit", "Rewrite", "Delete", "More")
    ]
    assert labels(ada.press("More")) == ["Add image · $0.034", "✍️ Post from this", "✍️ Thread from this", "‹ Back"]


def test_an_edit_is_used_as_typed(sb, ada):
    ada.say("First try")
    ada.press("Edit")

    ada.say("make it shorter https://x.com/nasa/status/123")

    assert ada.drafts.get().text == "make it shorter https://x.com/nasa/status/123" and not sb.gemini.prompts


@pytest.mark.slow
def test_an_edit_that_comes_after_the_post_went_out_is_kept_as_a_new_draft(ada, wait):
    ada.say("First try")
    ada.press("Next slot")
    ada.press("Edit")
    wait(hours=3, minutes=1)

    ada.say("Second try")

    assert [draft.text for draft in ada.drafts] == ["First try", "Second try"] and ada.posted == ["First try"]


@pytest.mark.slow
def test_undoing_a_rewrite_puts_pictures_back_on_their_parts(sb, ada):
    ada.say("One")
    ada.press("Edit")
    ada.press("Add a part")
    ada.say("Two")
    for label in ("Edit", "2"):
        ada.press(label)
    ada.chat.send_photo(jpeg())
    run_bot()

    for label in ("Rewrite", "Shorter", "Undo", "Publish"):
        ada.press(label)

    assert [(post.text, len(post.media)) for post in ada.posts] == [("One", 0), ("Two", 1)]


@pytest.mark.slow
def test_a_picture_that_could_not_be_attached_is_not_paid_for(sb, ada):
    ada.chat.send_animation(gif())
    run_bot()
    ada.press("Add image")

    assert "only media" in ada.press("Generate").text and not sb.gemini.prompts


@pytest.mark.slow
def test_a_rewrite_follows_the_instruction_and_can_be_undone(sb, ada):
    ada.say("First try")
    ada.press("Rewrite")
    sb.gemini.script({"text": "Arr, first try"})

    assert "Arr, first try" in ada.say("like a pirate").text
    assert sb.gemini.prompts[0].data["instruction"] == "like a pirate"
    ada.press("Undo")
    ada.press("Publish")

    assert ada.posted == ["First try"]


@pytest.mark.slow
def test_long_text_is_offered_a_split_at_sentence_ends(ada):
    sentences = [f"Sentence number {number} goes on for a little while." for number in range(14)]
    card = ada.say(" ".join(sentences))
    assert not any("Publish" in label for label in labels(card))

    ada.press("Split into a thread")
    ada.press("Publish")

    assert len(ada.posted) == 3 and " ".join(ada.posted) == " ".join(sentences)
    assert all(text.endswith(".") for text in ada.posted)


def test_a_paste_that_telegram_cut_in_two_is_one_draft(ada):
    for text in ("Words here. " * 340, "The end."):
        ada.chat.say(text)

    run_bot()

    assert ada.drafts.get().text.endswith("The end.")


@pytest.mark.slow
@pytest.mark.parametrize(("buttons", "parts"), [(["Edit"], 1), (["Edit", "Add a part"], 2)])
def test_a_cut_paste_is_whole_in_an_edit_too(ada, buttons, parts):
    ada.say("One")
    for label in buttons:
        ada.press(label)
    for text in ("Words here. " * 340, "The end."):
        ada.chat.say(text)

    run_bot()

    texts = [part.text for part in ada.drafts.get().parts.all()]
    assert len(texts) == parts and texts[-1].startswith("Words here.") and texts[-1].endswith("The end.")


@pytest.mark.slow
@pytest.mark.parametrize("first_tries", [[], [{"parts": ["$AAPL and $MSFT in one post.", "Two"]}]])
def test_a_premium_users_thread_is_rewritten_as_a_thread_with_a_cashtag_in_each_part(sb, ada, first_tries):
    ada.set_premium(True)
    texts = [f"{tag} is {'very ' * 40}high." for tag in ("$AAPL", "$MSFT")]
    ada.say("One")
    ada.press("Edit")
    ada.press("Add a part")
    ada.say("Two")
    sb.gemini.script(*first_tries, {"parts": texts})

    for label in ("Rewrite", "Punchier", "Publish"):
        ada.press(label)

    assert ada.posted == texts


@pytest.mark.slow
def test_a_video_with_no_sound_gets_its_card(ada):
    ada.chat.send_video(video(f"{H264} -an"), caption="Silent")
    run_bot()
    Media.objects.for_chat(ada.id).update(telegram_file_id="")
    ada.say("/drafts")

    ada.press(labels(ada.last)[0])

    assert ada.chat.messages[-2].media.kind == "animation" and "Silent" in ada.last.text


def test_a_progress_line_that_arrives_after_its_job_is_erased(sb, ada, wait):
    ada.say("First try")
    ada.press("Rewrite")
    ada.chat.say("like a pirate")
    sb.fail("telegram", "sendMessage", "error")
    run_bot()

    wait(seconds=5)

    assert not ada.told("⏳") and "Undo" in labels(ada.last)


@pytest.mark.slow
def test_a_thread_is_built_part_by_part(ada):
    ada.say("One")
    for text in ("Oops", "Two"):
        ada.press("Edit")
        ada.press("Add a part")
        ada.say(text)
    for label in ("Edit", "2", "Remove this part", "Publish"):
        ada.press(label)

    assert ada.posted == ["One", "Two"]


def test_a_link_with_an_angle_drafts_commentary(sb, ada):
    post = sb.x.post(sb.x.add_user("nasa"), "We landed")

    card = ada.say(f"{post.url}?s=46 say that it was cheap")

    request = sb.gemini.prompts[0].data
    assert (request["source"]["text"], request["instruction"]) == ("We landed", "say that it was cheap")
    assert post.url in card.text and "Publish · $0.20" in labels(card)


def test_a_link_to_nothing_is_explained(ada):
    assert "not on X any more" in ada.say("https://x.com/nasa/status/1234567890123456789").text


@pytest.mark.slow
def test_an_album_is_one_draft_and_one_card(ada):
    for number, picture in enumerate((jpeg(), png(), jpeg(size=(80, 80)))):
        ada.chat.send_photo(picture, caption=None if number else "My trip", album="trip")
    run_bot()
    assert len(ada.told("My trip")) == 1 and sum(bool(message.media) for message in ada.chat.messages) == 3

    ada.press("Publish")

    assert [(post.text, len(post.media)) for post in ada.posts] == [("My trip", 3)]


@pytest.mark.slow
@pytest.mark.parametrize(("send", "sample"), [("send_video", mp4), ("send_animation", gif)])
def test_a_video_or_a_gif_attaches(ada, send, sample):
    getattr(ada.chat, send)(sample())
    run_bot()

    ada.press("Publish")

    assert ada.posts[0].media[0].data == sample()


@pytest.mark.slow
def test_a_picture_is_attached_to_a_later_part_and_described(ada):
    ada.run("add_draft", "--text", "One", "--text", "Two")
    ada.say("/drafts")
    for label in ("One", "Edit", "2"):
        ada.press(label)
    ada.chat.send_photo(jpeg())
    run_bot()
    for label in ("Edit", "2", "Alt text 1"):
        ada.press(label)
    ada.say("A <teal> square")

    ada.press("Publish")

    assert [[media.alt_text for media in post.media] for post in ada.posts] == [[], ["A <teal> square"]]


@pytest.mark.slow
def test_a_file_over_20_mb_is_explained_at_once_and_its_caption_kept(sb, ada):
    ada.chat.send_video(mp4(), caption="My film", size=21 * 2**20)
    run_bot()
    assert "20 MB" in ada.last.text and not sb.calls("telegram", "getFile")

    ada.chat.send_video(mp4())
    run_bot()
    ada.press("Publish")

    assert [(post.text, len(post.media)) for post in ada.posts] == [("My film", 1)]


def test_a_file_with_its_own_caption_does_not_join_one_that_was_too_big(ada):
    ada.chat.send_video(mp4(), caption="My film", size=21 * 2**20)
    ada.chat.send_photo(jpeg(), caption="My lunch")

    run_bot()

    assert [draft.text for draft in ada.drafts] == ["My film", "My lunch"]


def test_a_broken_file_keeps_its_caption(ada):
    ada.chat.send_photo(b"not a picture", caption="My photo")

    run_bot()

    assert "could not attach" in ada.last.text and "My photo" in ada.last.text


def test_stickers_and_empty_messages_get_a_pointer_and_leave_a_question_open(ada):
    ada.say("First try")
    ada.press("Edit")
    ada.chat.send_sticker()
    ada.say(" \n")
    assert len(ada.told("I can use text")) == 2

    ada.say("Second try")

    assert ada.drafts.get().text == "Second try"


def test_a_voice_note_becomes_a_draft(sb, ada):
    sb.gemini.script({"text": "What I said"})
    ada.chat.send_voice(b"OggS some sound")

    run_bot()

    assert sb.gemini.prompts[0].inline == ["audio/ogg"] and "What I said" in ada.last.text and ada.posted == []


@pytest.mark.slow
def test_a_generated_picture_is_warned_of_and_seen_before_it_can_be_posted(sb, ada, wait):
    ada.say("Hello")
    ada.press("Next slot")
    assert "costs about $0.034" in ada.press("Add image").text

    ada.say("A teal square")
    assert ada.chat.messages[-2].media
    wait(hours=4)
    assert ada.posted == []
    ada.press("Publish now")

    assert ada.posts[0].media and ada.posts[0].made_with_ai


class TestScheduling:
    @pytest.mark.slow
    def test_slots_fill_in_turn_in_the_users_zone(self, ada, clock):
        ada.tenant.change(timezone="Asia/Tokyo")
        ada.say("/queue")
        ada.press("Change slots")
        ada.say("thu 9am, fri 18:30")
        for text in ("One", "Two", "Three"):
            ada.say(text)
            ada.press("Next slot")

        assert labels(ada.say("/queue"))[:3] == [
            "Thu 11 Feb, 09:00 · One",
            "Fri 12 Feb, 18:30 · Two",
            "Thu 18 Feb, 09:00 · Three",
        ]

    def test_a_bad_time_is_explained_and_asked_for_again(self, ada, clock):
        ada.say("Hello")
        ada.press("Schedule")

        assert "Morning or evening" in ada.say("tomorrow 9").text
        assert "Scheduled for Thu 11 Feb, 21:00" in ada.say("tomorrow 9pm").text

    def test_a_quick_choice_that_has_passed_publishes_nothing(self, ada, clock):
        ada.say("Hello")
        ada.press("Schedule")
        clock.advance(hours=2)

        assert "has passed" in ada.press("Wed 10 Feb, 11:00").text and ada.posted == []
        ada.press("Today")
        ada.press("13:00")
        assert ada.told("Scheduled for Wed 10 Feb, 13:00")
