"""No tap loses the user's words, files or slot."""

import pytest

from contentbot.cron.housekeeping import tidy
from publishing.media.attaching import detach
from publishing.models import Video
from tests.support.media_samples import jpeg, mp4, png
from tests.support.people import do, labels


def content(person):
    parts = person.drafts.get().parts.all()
    return [(part.outgoing_text, [(media.pk, media.alt_text) for media in part.media.all()]) for part in parts]


@pytest.mark.slow
def test_every_change_is_undone_and_redone_step_by_step(sb, ada, bob):
    ada.say(sb.x.post(sb.x.add_user("nasa"), "We landed").url)
    states = [content(ada)]
    for change in (
        ("Edit", ">" + "A sentence of some length. " * 14),
        ("Split into a thread",),
        ("Edit", "Add a part", ">Three"),
        ("Edit", "3", jpeg()),
        ("Edit", "3", "Alt text 1", ">Teal"),
        ("Drop the link",),
        ("Rewrite", "Shorter"),
        ("Edit", "2", png()),
        ("Edit", "2", "Remove file 1"),
        ("Edit", "3", "Remove this part"),
    ):
        do(ada, *change)
        assert content(ada) != states[-1], change
        states.append(content(ada))

    for state in states[-2::-1]:
        card = ada.press("Undo")
        assert content(ada) == state
    assert "Undo" not in labels(card)
    for state in states[1:]:
        ada.press("Redo")
        assert content(ada) == state

    card = ada.press("Undo")
    assert ada.chat.messages[-2].media
    ada.press("Publish")
    assert [[media.alt_text for media in post.media] for post in ada.posts] == [[], [], ["Teal"]]
    assert bob.chat.messages == []


@pytest.mark.slow
def test_words_that_were_undone_survive_a_new_edit(ada):
    do(ada, ">One", "Edit", ">Two", "Undo", "Edit", ">Three", "Undo", "Undo")

    assert ada.drafts.get().text == "Two"


@pytest.mark.slow
@pytest.mark.parametrize("change", [("Edit", ">Other"), ("Delete",)])
def test_undoing_never_gives_consent_back(ada, wait, change):
    card = do(ada, ">Hello", "Next slot", *change, "Undo")
    assert "Hello" in card.text and any(label.startswith("Keep Wed 10 Feb, 13:00") for label in labels(card))

    wait(hours=4)

    assert ada.posted == []


@pytest.mark.slow
def test_undo_leaves_parts_that_are_on_x_alone(sb, ada):
    do(ada, ">One", "Edit", "Add a part", ">Two", "Edit", "1", ">First")
    sb.fail("x", "POST /2/tweets", (403, {"detail": "You are not permitted to perform this action."}), skip=1)
    assert "Undo" not in labels(ada.press("Publish"))

    do(ada, "Edit", "2", ">Second", "Undo", "Resume")

    assert ada.posted == ["First", "Two"]


@pytest.mark.slow
def test_an_old_draft_deleted_today_is_found_again_with_its_picture(ada, bob, clock, settings):
    do(ada, ">Hello", "Edit", jpeg())
    clock.advance(days=settings.RETENTION_DAYS + 1)
    ada.press("Delete")
    tidy()
    assert labels(bob.say("/drafts")) == []

    do(ada, ">/drafts", "Bin", "Hello", "Undo", "Publish")

    assert [(post.text, len(post.media)) for post in ada.posts] == [("Hello", 1)]


@pytest.mark.slow
def test_a_rewritten_thread_keeps_each_picture_with_its_words(sb, ada):
    do(ada, ">Cats", "Edit", "Add a part", ">Dogs", "Edit", "Add a part", ">Bye", "Edit", "2", jpeg())
    sb.gemini.script({"parts": ["All in one"]}, {"parts": ["Cats!", "Dogs!", "Bye!"]})

    do(ada, "Rewrite", "Shorter", "Publish")

    assert [(post.text, len(post.media)) for post in ada.posts] == [("Cats!", 0), ("Dogs!", 1), ("Bye!", 0)]


class TestSlots:
    @pytest.fixture(autouse=True)
    def edited(self, ada, clock):
        do(ada, ">One", "Next slot", "Edit", ">One, edited")

    @pytest.mark.slow
    @pytest.mark.parametrize("confirm", ["Keep Wed", "Next slot"])
    def test_an_edited_draft_keeps_its_slot(self, ada, confirm):
        card = ada.last
        do(ada, ">Two", "Next slot")
        ada.press(confirm, card)

        assert [draft.scheduled_at.hour for draft in ada.drafts] == [13, 17]

    @pytest.mark.slow
    def test_keep_never_double_books(self, ada):
        card = ada.last
        ada.schedule("Two", at="13:00")

        assert "Another post has that slot" in ada.press("Keep Wed", card).text
        assert ada.drafts.first().status == "held"

    @pytest.mark.slow
    def test_its_owner_is_reminded_once_and_in_time(self, ada, bob, wait):
        wait(hours=2)
        assert not ada.told("not confirmed")
        wait(minutes=31)
        wait(seconds=5)
        assert len(ada.told("not confirmed")) == 1 and bob.chat.messages == []

        ada.press("Keep Wed")
        wait(minutes=30)

        assert ada.posted == ["One, edited"]

    @pytest.mark.slow
    def test_a_cycle_reminds_too(self, ada, clock):
        clock.advance(hours=2, minutes=45)
        ada.cycle()

        assert ada.told("not confirmed")


class TestVideos:
    @pytest.mark.slow
    @pytest.mark.parametrize("taps", [("Delete",), ("Edit", "Remove file 1")])
    def test_a_paid_video_comes_back(self, sb, ada, taps):
        sb.heygen.auto_finish = mp4()
        do(ada, ">/video Hello", "Post text", ">Watch", "Pay and render")
        ada.cycle()

        do(ada, *taps, "Undo", "Publish")

        assert ada.posts[0].media[0].data == mp4() and len(sb.heygen.renders) == 1

    @pytest.mark.slow
    def test_a_render_that_was_given_up_on_is_fetched_without_paying_again(self, sb, ada, clock):
        do(ada, ">/video Hello", "Pay and render")
        clock.advance(hours=25)
        ada.cycle()
        ada.press("Try again")
        sb.heygen.finish(sb.heygen.renders[0], mp4())

        do(ada, ">/video", "Failed", "Check again")

        assert "Your video is ready" in ada.last.text and len(sb.heygen.renders) == 1

    @pytest.mark.slow
    def test_a_script_survives_being_replaced_discarded_and_buried(self, ada):
        do(ada, ">/video Mine", "Script", ">Oops", "Discard")
        Video.objects.for_chat(ada.id).bulk_create(Video(script="Later") for _ in range(8))

        card = do(ada, ">/video", "More", "Oops", "Undo", "Undo")

        assert "Mine" in card.text and "Pay and render" in labels(card)


@pytest.mark.slow
def test_the_oldest_versions_go_with_the_files_that_only_they_had(ada, bob, monkeypatch, settings):
    monkeypatch.setattr("publishing.drafts.history.MAX_VERSIONS", 2)
    do(ada, ">One", "Edit", jpeg())
    draft = ada.drafts.get()
    detach(ada.id, draft.pk, draft.revision, media_id=draft.parts.get().media.first().pk)
    do(ada, ">/drafts", "One", "Edit", ">Two")
    assert list(settings.MEDIA_ROOT.rglob("*.*"))

    do(ada, "Edit", ">Three", "Undo", "Undo")

    assert ada.drafts.get().text == "One" and "Undo" not in " ".join(labels(ada.last))
    assert not list(settings.MEDIA_ROOT.rglob("*.*"))
