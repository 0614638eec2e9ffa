import random

import pytest
from django.core.management import CommandError
from PIL import Image

from publishing.delivery.attempts import post_of
from publishing.drafts.edit import create_draft
from publishing.drafts.subjects import Subject
from publishing.networks import publisher_of
from publishing.schedule.scheduling import schedule
from tenants.context import open_context
from tenants.errors import InvalidInput
from tests.support.media_samples import encoded, gif, jpeg, mp4, video
from tests.support.people import do, run_bot
from tests.support.writers import POST
from twitter.models import Item


def noise(size):
    return Image.frombytes("RGB", size, random.Random(1).randbytes(size[0] * size[1] * 3))


def comment_on(cy, post):
    """Watches its author, and publishes a comment on it."""
    cy.run("watch", post.author.address, "--catch-up")
    cy.cycle()
    subject = Subject.of(Item.objects.for_chat(cy.id).get(link=post.url))
    draft = create_draft(cy.tenant, ["Worth reading"], subject=subject)
    schedule(cy.tenant, draft.pk, draft.revision)
    run_bot()
    return cy.toots[-1]


@pytest.mark.slow
def test_a_thread_goes_out_as_it_was_set(sb, cy):
    cy.connect()
    options = {"visibility": "followers", "warning": "Food", "language": "de"}

    cy.queue("Eins", "Zwei", files={0: (jpeg(), "Ein Teller"), 1: (gif(), "")}, options=options)
    run_bot()

    assert [(post.visibility, post.warning, post.language) for post in cy.toots] == [("private", "Food", "de")] * 2
    assert cy.toots[0].images == ("Ein Teller",) and cy.toots[0].sensitive and cy.toots[1].parent is cy.toots[0]
    assert cy.toots[0].url in cy.last.links + [button.url for button in cy.last.buttons]


def test_the_accounts_own_preferences_are_the_default(sb, cy):
    cy.account.usual_visibility, cy.account.language = "unlisted", "fr"
    cy.connect()
    cy.account.usual_visibility = "public"

    cy.schedule("Bonjour")
    run_bot()

    assert (cy.toots[0].visibility, cy.toots[0].language) == ("unlisted", "fr")


@pytest.mark.parametrize("has_v2_instance", [True, False])
def test_the_limit_is_the_servers_and_the_warning_counts(sb, cy, has_v2_instance):
    sb.mastodon.max_characters, sb.mastodon.has_v2_instance = 700, has_v2_instance
    cy.connect()
    text = "👩‍👩‍👧" * 672 + " https://example.com/" + "a" * 90

    with pytest.raises(InvalidInput, match="696 characters as Mastodon counts them, and the limit is 695"):
        cy.queue(text, options={"warning": "Cards"})
    cy.queue(text, options={"warning": "Food"})
    run_bot()

    assert [post.text for post in cy.toots] == [text]


def test_only_a_whole_handle_notifies_anyone(sb, cy):
    _, friend = sb.mastodon.add_user("nasa"), sb.mastodon.add_user("friend")
    cy.connect()

    cy.schedule(f"Thanks @nasa and {friend.address}")
    run_bot()

    assert cy.toots[0].mentions == (friend,) and "nasa" in cy.toots[0].text


@pytest.mark.slow
@pytest.mark.parametrize("obstacle", [None, "denied", "manual", "old_server", "no_search"])
def test_a_quote_is_native_where_that_is_allowed_and_keeps_the_warning(sb, cy, obstacle):
    source = sb.mastodon.post(sb.mastodon.add_user("author"), "The ending", warning="Spoilers")
    source.quote_approval = obstacle if obstacle in ("denied", "manual") else "automatic"
    sb.mastodon.api_version = 6 if obstacle == "old_server" else 7
    cy.connect(token=sb.mastodon.issue_token(cy.account, "read:accounts write") if obstacle == "no_search" else None)

    post = comment_on(cy, source)

    assert (post.text, post.quoted) == (
        (f"Worth reading {source.url}", None) if obstacle else ("Worth reading", source)
    )
    assert post.warning == "Spoilers"


def test_a_reply_hangs_from_the_post_that_it_answers_or_is_held(sb, cy):
    question = sb.mastodon.post(sb.mastodon.add_user("author"), "Why?")
    cy.connect()
    sb.fail("mastodon", POST, "lose_reply")

    cy.queue("Because", "And so", reply_url=question.url)
    run_bot()
    sb.mastodon.delete(question)
    cy.queue("Too late", reply_url=question.url)
    run_bot()

    assert [post.parent for post in cy.toots] == [question, cy.toots[0]] and "cannot find the post" in cy.last.text


@pytest.mark.slow
class TestFiles:
    def publish(self, cy, content):
        cy.connect()
        draft = cy.queue("Look", files={0: (content, "Alt")})
        assert draft.parts.get().media.get().fittings.count() == 1 and not cy.sb.calls("mastodon", "media")
        run_bot()
        (file,) = cy.toots[0].media
        assert file.description == "Alt"
        return file

    def test_a_picture_is_fitted_when_it_is_saved(self, sb, cy):
        sb.mastodon.max_image_bytes, sb.mastodon.max_image_pixels = 60_000, 100_000

        assert self.publish(cy, encoded(noise((900, 301)), "PNG")).kind == "image"

    def test_so_is_a_video(self, sb, cy):
        sb.mastodon.max_video_bytes = 200_000

        assert self.publish(cy, mp4(padding=300_000)).kind == "video"

    def test_a_gif_that_is_too_large_goes_as_a_video(self, cy):
        video()  # skips without ffmpeg
        first, second = (Image.new("RGB", (1200, 900), colour) for colour in ("teal", "gold"))

        assert (
            self.publish(cy, encoded(first, "GIF", save_all=True, append_images=[second], duration=500)).kind == "video"
        )

    def test_a_file_that_the_server_cannot_process_holds_the_draft(self, sb, cy):
        sb.mastodon.fails_processing = True
        cy.connect()

        cy.queue("Look", files={0: (gif(), "")})
        run_bot()

        assert "Error processing" in cy.last.text and not sb.calls("mastodon", POST)

    def test_an_upload_that_was_purged_is_made_again(self, sb, cy, clock):
        cy.connect()
        sb.fail("mastodon", POST, "rate_limit")
        cy.queue("Look", files={0: (jpeg(), "")})
        run_bot()
        sb.mastodon.attachments.clear()

        assert cy.wait_for_an_ending(clock) == "published" and len(cy.toots[0].media) == 1


@pytest.mark.slow
def test_a_rate_limit_is_waited_out(sb, cy, wait):
    cy.connect()
    sb.fail("mastodon", POST, "rate_limit", seconds=600)
    cy.schedule("Soon")

    for minutes in (0, 5, 4):
        wait(minutes=minutes)
    assert len(sb.calls("mastodon", POST)) == 1
    wait(minutes=2)

    assert len(cy.toots) == 1


@pytest.mark.parametrize("can_delete", [True, False])
def test_a_post_counts_as_taken_down_only_when_it_is_gone(sb, cy, can_delete):
    sb.mastodon.can_delete = can_delete
    cy.connect()
    draft = cy.schedule("One", "Two")
    run_bot()
    if can_delete:
        sb.mastodon.delete(cy.toots[1])

    do(cy, "Take down", "Yes")

    draft.refresh_from_db()
    assert (draft.status, len(cy.toots)) == (("taken_down", 0) if can_delete else ("published", 2))
    assert bool(cy.told("still up")) != can_delete


@pytest.mark.slow
def test_a_take_down_that_stops_halfway_is_still_listed_and_then_removes_the_pictures(sb, cy):
    cy.connect()
    cy.queue("First words", "Two", files={0: (jpeg(), "")})
    run_bot()
    sb.fail("mastodon", "DELETE", "error", skip=1)

    do(cy, "Take down", "Yes")
    assert "1 of 2 is live" in cy.told("Partly taken down")[-1].text and "First words" in cy.say("/posts").text

    do(cy, "Take down", "Yes")
    assert (cy.toots, sb.mastodon.attachments) == ([], {}) and "First words" not in cy.say("/posts").text


@pytest.mark.slow
def test_a_change_to_the_usual_visibility_is_learned_within_a_day(sb, cy, clock):
    cy.connect()
    cy.cycle()
    cy.account.usual_visibility = "private"
    clock.advance(days=1)
    cy.cycle()

    do(cy, ">Just for you", "Publish")

    assert [post.visibility for post in cy.toots] == ["private"]


def test_numbers_leave_out_what_is_gone(sb, cy):
    cy.connect()
    draft = cy.schedule("One", "Two")
    run_bot()
    first, second = cy.toots
    first.favourites, first.boosts = 3, 2
    sb.mastodon.delete(second)
    draft.refresh_from_db()

    with open_context(cy.id) as context:
        delivery = draft.deliveries.get()
        numbers = publisher_of(context, delivery.connection).numbers([post_of(part) for part in delivery.parts.all()])

    assert numbers == {str(first.id): {"like_count": 3, "retweet_count": 2, "reply_count": 0, "quote_count": 0}}


def test_a_wrong_token_or_server_is_named_and_a_stranger_gets_no_token(sb, cy):
    with pytest.raises(CommandError, match="does not accept this login"):
        cy.connect(token="wrong-token")
    with pytest.raises(CommandError, match="does not answer as a Mastodon server"):
        cy.connect(server=sb.web.url)

    assert not [call for call in sb.calls("web") if "authorization" in call.headers]
