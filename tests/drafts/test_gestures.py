"""What Telegram itself lets people do: edit, reply, hide links, paste at length, and send GIFs and albums."""

import pytest

from tenants.keys.credentials import saved_key_names
from tenants.models import Credential
from tests.support.accounts import Elsewhere
from tests.support.media_samples import H264, jpeg, mp4, video
from tests.support.people import do, labels, run_bot


def send(person, text, **options):
    message_id = person.chat.say(text, **options)["message"]["message_id"]
    run_bot()
    return message_id


def edit(person, message_id, text):
    person.chat.edit(message_id, text)
    run_bot()
    return person.last


def link(offset, length, url):
    return [{"type": "text_link", "offset": offset, "length": length, "url": url}]


def parts(person):
    return [(part.text, part.media.count()) for part in person.drafts.get().parts.all()]


def cards(person):
    return [message for message in person.chat.messages if "Delete" in labels(message)]


def test_a_hidden_link_keeps_its_address(ada):
    send(ada, "🎉 Tickets are on sale. Book here", entities=link(24, 9, "https://example.com/tickets"))
    ada.press("Publish")

    assert ada.drafts.get().text == "🎉 Tickets are on sale. Book here (https://example.com/tickets)" and ada.posted


def test_a_post_linked_under_a_word_is_not_commented_on(sb, ada):
    post = sb.x.post(sb.x.add_user("council"), "Roadworks")

    send(ada, "Late because of roadworks. Sorry!", entities=link(16, 9, post.url))

    assert ada.drafts.get().text == f"Late because of roadworks ({post.url}). Sorry!" and not sb.gemini.prompts


def test_watch_and_why_take_the_address_and_not_the_words(sb, ada):
    blog = sb.web.feed("/feed")
    blog.add("An article")

    send(ada, "/watch this blog", entities=link(7, 9, blog.url))
    send(ada, "/why this", entities=link(5, 4, "https://x.com/nasa/status/123"))

    assert not ada.told("⚠️") and not sb.calls("x", "users/by") and "nasa" in ada.last.text
    assert "Add" not in labels(ada.say("/accounts"))[0]


@pytest.mark.slow
def test_a_rich_message_is_read_with_its_links_lists_and_pictures(ada):
    photo = ada.chat.send_photo(jpeg())["message"]["photo"]
    item = {"label": "1.", "blocks": [{"type": "paragraph", "text": "Soup"}]}
    words = ["See ", {"type": "url", "url": "https://example.com/m", "text": {"type": "bold", "text": "the menu"}}]
    ada.chat.send_rich(
        [
            {"type": "heading", "text": "Lunch", "size": 1},
            {"type": "list", "items": [item, item | {"label": "2."}]},
            {"type": "photo", "photo": photo},
            {"type": "paragraph", "text": words},
        ]
    )
    run_bot()

    (part,) = ada.drafts.last().parts.all()
    assert part.text == "Lunch\n\n1. Soup\n2. Soup\n\nSee the menu (https://example.com/m)" and part.media.count() == 1


def test_a_key_in_a_rich_message_is_saved_and_deleted(sb, ada):
    Credential.objects.for_chat(ada.id).filter(name="GEMINI_API_KEY").delete()

    ada.chat.send_rich([{"type": "pre", "text": sb.gemini.issue_key()}])
    run_bot()

    assert "GEMINI_API_KEY" in saved_key_names(ada.id) and not ada.chat.own_messages and not ada.drafts


class TestEditing:
    @pytest.mark.slow
    def test_a_scheduled_draft_takes_the_edit_and_waits(self, ada, bob, wait):
        typed = send(ada, "Doors open at 8 on Friday")
        assert send(bob, "Doors open at 8 on Friday") == typed
        ada.press("Next slot")

        assert "until you confirm" in edit(ada, typed, "Doors open at 9 on Friday").text
        wait(hours=4)
        assert ada.posted == []
        ada.press("Publish now")

        assert ada.posted == ["Doors open at 9 on Friday"] and "at 8" in bob.drafts.get().text

    def test_an_edit_that_changes_nothing_does_nothing(self, ada, wait):
        typed = send(ada, "Hello")
        card = ada.press("Next slot")

        assert edit(ada, typed, "Hello") is card and ada.drafts.get().status == "scheduled"

    @pytest.mark.parametrize(
        ("old", "new", "after"),
        [
            ("The oven", "First\n---\nThe oven", [("First", 0), ("The oven", 1)]),
            ("The oven\n---\nBye", "Hi\n---\nThe new oven\n---\nBye", [("Hi", 0), ("The new oven", 1), ("Bye", 0)]),
            ("The oven\n---\nBye", "Bye\n---\nThe oven", [("Bye", 0), ("The oven", 1)]),
            ("The oven\n---\nBye", "Look\n---\nBye", [("Look", 1), ("Bye", 0)]),
        ],
    )
    def test_a_picture_stays_with_its_words(self, ada, old, new, after):
        typed = ada.chat.send_photo(jpeg(), caption=old)["message"]["message_id"]
        run_bot()

        edit(ada, typed, new)

        assert parts(ada) == after

    @pytest.mark.slow
    def test_a_caption(self, ada):
        typed = ada.chat.send_photo(jpeg(), caption="At 8")["message"]["message_id"]
        run_bot()

        edit(ada, typed, "At 9")

        assert parts(ada) == [("At 9", 1)]

    def test_it_finds_its_place_in_a_thread(self, ada):
        text = " ".join(f"Sentence number {number} goes on for a little while." for number in range(14))
        typed = send(ada, text)
        ada.press("Split")

        edit(ada, typed, text := text.replace("number 9", "number nine"))

        assert len(parts(ada)) == 3 and " ".join(words for words, _ in parts(ada)) == text

    @pytest.mark.slow
    def test_a_draft_that_has_moved_on_waits_while_the_user_is_asked(self, ada, wait):
        typed = send(ada, "Doors open at 8")
        ada.press("Edit")
        ada.say("Come at eight")
        ada.press("Next slot")

        edit(ada, typed, "Doors open at 9")
        assert ada.drafts.get().status == "held"
        ada.press("Use as the new text")

        assert parts(ada) == [("Doors open at 9", 0)]

    def test_what_is_published_is_said_to_be(self, ada):
        typed = send(ada, "At 8")
        ada.press("Publish")

        assert "already out" in edit(ada, typed, "At 9").text and ada.drafts.get().text == "At 8"

    @pytest.mark.slow
    def test_an_accounts_own_text(self, ada, bob, wait):
        elsewhere = Elsewhere(ada, ["bluesky"])
        do(ada, ">Hello", "+ Bluesky", "Accounts")
        ada.chat.press_data([each.data for each in ada.last.buttons if each.label == "Tailor"][1])
        run_bot()
        ada.press("Own text")
        typed = send(ada, "Doors open at 8")
        ada.press("Next slot")

        edit(ada, typed, "Doors open at 9")
        wait(hours=3, minutes=1)
        assert elsewhere.skeets == []
        ada.press("Publish now")

        assert (ada.posted, elsewhere.posted[0], bob.posted) == (["Hello"], ["Doors open at 9"], [])

    @pytest.mark.slow
    def test_a_typed_time_moves_the_post_unless_it_has_changed_since(self, ada, bob, clock):
        do(ada, ">Hello", "Schedule")
        typed = send(ada, "tomorrow 8am")

        assert "Scheduled for Thu 11 Feb, 09:00" in edit(ada, typed, "tomorrow 9am").text
        assert "could not take" in edit(ada, typed, "tomorow 10am").text and ada.drafts.get().status == "held"
        assert "Scheduled for Thu 11 Feb, 10:00" in edit(ada, typed, "tomorrow 10am").text
        do(ada, "Edit", ">Not yet agreed")
        assert "changed nothing" in edit(ada, typed, "now").text and ada.posted == [] and not bob.chat.messages

    @pytest.mark.slow
    def test_a_refused_answer_can_be_mended_but_a_command_is_not_run(self, ada, clock):
        command = send(ada, "/help")
        ada.say("Hello")
        ada.press("Schedule")
        typed = send(ada, "whenever")

        assert "changed nothing" in edit(ada, command, "/pause").text and not ada.tenant.paused_at
        assert "Scheduled for Thu 11 Feb, 09:00" in edit(ada, typed, "tomorrow 9am").text


class TestReplying:
    def test_an_instruction_rewrites_that_card(self, sb, ada):
        card = ada.say("Doors open at nine")
        ada.say("Another")
        sb.gemini.script({"text": "Doors at 9"})

        send(ada, "make it shorter", reply_to=card)

        assert [draft.text for draft in ada.drafts] == ["Doors at 9", "Another"]

    def test_nearly_the_same_words_are_the_new_text(self, sb, ada):
        send(ada, "Doors open at ten", reply_to=ada.say("Doors open at nine"))

        assert parts(ada) == [("Doors open at ten", 0)] and not sb.gemini.prompts

    @pytest.mark.parametrize(
        ("label", "texts"), [("new text", ["Bring a hat"]), ("as a part", ["Doors open at nine", "Bring a hat"])]
    )
    def test_other_words_are_asked_about_and_used_once(self, ada, bob, label, texts):
        send(ada, "Bring a hat", reply_to=ada.say("Doors open at nine"))
        data = ada.chat.button(label)[1].data

        for person in (bob, ada, ada):
            person.chat.press_data(data)
        run_bot()

        assert [text for text, _ in parts(ada)] == texts and not bob.drafts

    @pytest.mark.slow
    def test_a_photo_attaches_and_its_caption_replaces_nothing(self, ada):
        ada.chat.send_photo(jpeg(), caption="this one", reply_to=ada.say("Doors open at nine"))
        run_bot()
        assert ada.told("with the caption?")

        ada.chat.send_photo(jpeg(), reply_to=ada.chat.messages[-2])
        run_bot()

        assert parts(ada) == [("Doors open at nine", 2)]


@pytest.mark.slow
def test_a_captioned_picture_sent_to_add_a_part_becomes_that_part(ada):
    ada.say("One")
    for label in ("Edit", "Add a part"):
        ada.press(label)

    ada.chat.send_photo(jpeg(), caption="Two")
    run_bot()

    assert parts(ada) == [("One", 0), ("Two", 1)]


@pytest.mark.parametrize(
    ("text", "cut", "resumed"),
    [
        ("A plain one. " * 200 + "End.\n\n" + "Another one. " * 130 + "End.", 2604, 2606),
        ("Words here. " * 340 + "An extraordinarily good end.", 4096, 4096),
        ("words " * 700 + "end", 4091, 4092),
    ],
    ids=["at a blank line", "in a word", "at a space"],
)
def test_a_cut_paste_is_rejoined_as_it_was(ada, text, cut, resumed):
    ada.chat.say(text[:cut])
    ada.say(text[resumed:])

    assert ada.drafts.get().text == text and len(cards(ada)) == 1


def test_long_messages_sent_apart_stay_apart_though_they_are_handled_together(ada, clock):
    ada.chat.say("One. " * 800)
    clock.advance(minutes=1)
    ada.say("Two. " * 800)

    assert len(ada.drafts) == 2


@pytest.mark.slow
@pytest.mark.parametrize(("seconds", "start"), [(0.3, b"GIF8"), (2, b"GIF8"), (40, b"\0\0\0")])
def test_a_gif_that_telegram_made_an_mp4_goes_as_a_gif_if_x_allows(ada, seconds, start):
    ada.chat.send_animation(video(f"{H264} -an", seconds=seconds), caption="Friday mood")
    run_bot()
    assert ("goes as a video" in ada.last.text) == (seconds == 40)

    ada.press("Publish")

    assert ada.posts[0].media[0].data.startswith(start)


class TestAlbums:
    @pytest.mark.slow
    def test_every_caption_is_kept(self, ada):
        for caption in ("Before the refit", "After the refit"):
            ada.chat.send_photo(jpeg(), caption=caption, album=1)
        run_bot()

        assert parts(ada) == [("Before the refit\n\nAfter the refit", 2)]

    @pytest.mark.slow
    def test_one_card_counts_what_was_left_out(self, ada):
        for _ in range(10):
            ada.chat.send_photo(jpeg(), album=1)
        run_bot()

        assert len(ada.chat.messages) == 5 and "6 files were left out. A post can have 4." in ada.last.text

    @pytest.mark.slow
    @pytest.mark.parametrize("between", [lambda: None, run_bot], ids=["at once", "slowly"])
    def test_a_video_among_photos_is_warned_of_on_the_one_card(self, ada, between):
        for send_file, sample in ((ada.chat.send_photo, jpeg), (ada.chat.send_video, mp4), (ada.chat.send_photo, jpeg)):
            send_file(sample(), album=1)
            between()
        run_bot()

        assert len(ada.chat.messages) == 3 and "1 file was left out. A video" in ada.last.text
