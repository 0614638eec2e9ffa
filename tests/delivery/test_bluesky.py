import io
import itertools
import random
from ipaddress import ip_address
from unittest import mock
from urllib.parse import quote, unquote

import pytest
from django.core.management import CommandError
from PIL import Image

from publishing.delivery.attempts import post_of
from publishing.drafts.edit import create_draft
from publishing.models import Draft, Hold, Media
from publishing.networks import publisher_of
from publishing.schedule.scheduling import schedule
from tenants.clients.web.guarded import GuardedClient
from tenants.context import open_context
from tenants.models import Connection
from tests.delivery.test_crashes import Mortal, publish
from tests.support.media_samples import encoded, gif, jpeg, mp4, png
from tests.support.people import Person, command, do, key_lines, run_bot

WRITE = "applyWrites"
LOGIN = "createSession"


def slow(*values):
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


def joined(sb, chat_id, name):
    """A user whose only account is on Bluesky."""
    person = Person(sb, chat_id, name)
    command("add_user", chat_id)
    person.sky = sb.bluesky.add_user(f"{name}.test")
    connect(person, sb.bluesky.issue_app_password(person.sky))
    return person


def connect(person, password, **more):
    person.run("connect", "bluesky", stdin=key_lines({"HANDLE": person.sky.handle, "APP_PASSWORD": password, **more}))


def posts(person):
    return person.sb.bluesky.posts_by(person.sky)


def texts(person):
    return [post.text for post in posts(person)]


def schedule_about(person, text, **fields):
    draft = create_draft(person.tenant, [text])
    person.drafts.filter(pk=draft.pk).update(**fields)
    schedule(person.tenant, draft.pk, draft.revision)
    run_bot()
    return person.drafts.last()


@pytest.fixture
def ada(sb, clock):
    return joined(sb, 1001, "ada")


@pytest.fixture(autouse=True)
def bob(sb, clock):
    bob = joined(sb, 2002, "bob")
    yield bob
    assert bob.chat.messages == []


class TestDidWeb:
    @pytest.fixture(params=["cy.test", "cy.test%3A8443"])
    def cy(self, sb, request, monkeypatch):
        """The sandbox has no https, so it is asked for her document in her own host's place."""
        cy, get = Person(sb, 3003, "cy"), GuardedClient.get
        command("add_user", cy.id)
        cy.sky = sb.bluesky.add_user("cy.test", did=f"did:web:{request.param}")
        cy.document = f"{sb.bluesky.url}/{quote(cy.sky.did, safe=':')}"

        def get_from_sandbox(web, url, **options):
            assert url == f"https://{unquote(request.param)}/.well-known/did.json"
            return get(web, cy.document, **options)

        monkeypatch.setattr(GuardedClient, "get", get_from_sandbox)
        return cy

    @pytest.mark.slow
    def test_it_connects_settles_a_lost_answer_follows_up_and_takes_down(self, sb, cy, wait):
        connect(cy, sb.bluesky.issue_app_password(cy.sky))
        sb.fail("bluesky", WRITE, "lose_reply")
        receipt = do(cy, ">One\n---\nTwo", "Publish")
        wait(minutes=4)
        assert texts(cy) == ["One", "Two"] and posts(cy)[0].url in receipt.links

        do(cy, "Add a follow-up", ">Three", "Publish")
        assert posts(cy)[2].parent is posts(cy)[1]
        do(cy, "Take down", "Yes")
        assert texts(cy) == ["One", "Two"]

    def test_a_document_that_is_someone_elses_gets_no_password(self, sb, bob, cy):
        cy.document = f"{sb.bluesky.url}/{bob.sky.did}"
        sb.requests.clear()
        with pytest.raises(CommandError, match="does not claim that handle"):
            connect(cy, sb.bluesky.issue_app_password(cy.sky))
        assert sb.calls("bluesky", LOGIN) == []


class TestConnecting:
    def test_the_main_password_is_refused_whatever_its_shape(self, sb, ada):
        ada.sky.password = "abcd-2345-efgh-67ab"
        grants = len(sb.bluesky.grants)
        with pytest.raises(CommandError, match="main password"):
            connect(ada, ada.sky.password)
        assert len(sb.bluesky.grants) == grants

    def test_a_server_takes_every_call(self, sb, settings, ada):
        settings.BLUESKY_API_URL = settings.PLC_API_URL = sb.web.url
        connect(ada, ada.sky.app_passwords[0], SERVER=sb.bluesky.url)
        ada.schedule("Hello @bob.test")
        run_bot()
        assert "facets" in posts(ada)[0].written and sb.calls("web") == []
        assert Connection.objects.for_chat(ada.id).count() == 1

    def test_a_private_server_gets_no_password(self, sb, settings, ada):
        settings.ALLOW_PRIVATE_HOSTS = []
        sb.requests.clear()
        with pytest.raises(CommandError, match="not a public address"):
            connect(ada, ada.sky.app_passwords[0])
        assert sb.calls("bluesky", LOGIN) == []

    @pytest.mark.slow
    def test_a_session_is_refreshed_and_the_password_is_for_when_that_fails(self, sb, ada, clock):
        sb.requests.clear()
        for hours in (0, 3, 1, 3, 24 * 91):
            clock.advance(hours=hours)
            ada.schedule(f"Post {len(posts(ada))}")
            run_bot()
        assert len(posts(ada)) == 5
        assert [len(sb.calls("bluesky", call)) for call in ("refreshSession", LOGIN)] == [3, 1]

    def test_a_revoked_password_is_told_and_a_new_one_lets_the_post_out(self, sb, ada, clock, wait):
        sb.bluesky.revoke_app_passwords(ada.sky)
        clock.advance(hours=3)
        ada.schedule("Waiting")
        run_bot()
        assert ada.told("does not accept the app password") and texts(ada) == []
        connect(ada, sb.bluesky.issue_app_password(ada.sky))
        wait(minutes=2)
        assert texts(ada) == ["Waiting"]


class TestPosting:
    def test_a_thread_is_one_write_with_facets_and_a_card(self, sb, ada, bob):
        picture = sb.web.page("/cover.png", png(), "image/png")
        tags = f'<meta property="og:title" content="Q&amp;A"><meta property="og:image" content="{picture}">'
        link = sb.web.page("/post", f"<title>No</title>{tags}")
        # A link needs a name with a real ending.
        with mock.patch("tenants.clients.web.addresses.resolve", return_value=[ip_address("127.0.0.1")]):
            link = link.replace("127.0.0.1", "blog.example.com")
            draft = ada.schedule(f"Café {link}", "With @bob.test, not @nobody.test #news", f"{link}-missing")
            run_bot()

        first, second, third = posts(ada)
        assert (second.parent, third.parent, third.root) == (first, second, first)
        assert first.link == (link, "Q&A") and first.written["embed"]["external"]["thumb"]["size"] == len(png())
        features = [facet["features"][0] for facet in second.written["facets"]]
        assert [each.get("did") or each["tag"] for each in features] == [bob.sky.did, "news"]
        assert third.link is None and len(sb.calls("bluesky", WRITE)) == 1
        assert [part.url for part in draft.deliveries.get().parts.all()] == [post.url for post in posts(ada)]
        assert len(ada.told("Published")) == 1

    @pytest.mark.parametrize(("text", "why"), [("語" * 301, "301 characters"), ("👨‍👩‍👧‍👦" * 121, "3,025 bytes")])
    def test_too_long_a_text_is_refused_when_it_is_saved(self, ada, text, why):
        with pytest.raises(CommandError, match=why):
            ada.schedule(text)

    @pytest.mark.slow
    def test_a_heavy_picture_is_fitted_when_it_is_saved(self, ada):
        noise = Image.frombytes("RGB", (900, 600), random.Random(0).randbytes(900 * 600 * 3))
        do(ada, ">Noise")
        ada.chat.send_document(encoded(noise, "PNG"), "noise.png")
        run_bot()
        assert Media.objects.for_chat(ada.id).exclude(fitted_from=None).last().size <= 1_000_000
        draft = ada.drafts.last()
        Media.objects.for_chat(ada.id).update(alt_text="Static")
        schedule(ada.tenant, draft.pk, draft.revision)
        run_bot()

        [post] = posts(ada)
        assert post.images == ("Static",) and len(post.media[0].data) <= 1_000_000
        assert Image.open(io.BytesIO(post.media[0].data)).size == (900, 600)
        assert post.written["embed"]["images"][0]["aspectRatio"] == {"width": 900, "height": 600}

    @pytest.mark.slow
    def test_a_gif_and_a_heavy_video_are_converted(self, ada, tmp_path):
        for name, content in (("a.gif", gif()), ("a.mp4", mp4(padding=200_000))):
            (tmp_path / name).write_bytes(content)
            with mock.patch("publishing.networks.bluesky.rules._MAX_VIDEO_BYTES", 100_000):
                ada.schedule(name, options=["--media", tmp_path / name])
                run_bot()
        assert [post.written["embed"].get("presentation") for post in posts(ada)] == ["gif", None]
        assert [(post.media[0].mime, len(post.media[0].data) < 100_000) for post in posts(ada)] == [
            ("video/mp4", True)
        ] * 2

    def test_an_upload_that_was_dropped_is_made_again(self, sb, ada, wait, tmp_path):
        (tmp_path / "a.jpg").write_bytes(jpeg())
        sb.on_request = lambda request, _: (
            len(sb.calls("bluesky", WRITE)) == 1 and WRITE in request.line and ada.sky.blobs.clear()
        )
        ada.schedule("Picture", options=["--media", tmp_path / "a.jpg"])
        run_bot()
        wait(minutes=2)
        assert [len(post.media) for post in posts(ada)] == [1]

    @pytest.mark.slow
    def test_a_quote_is_native_unless_its_author_forbids_it(self, sb, ada, bob):
        open_post, closed, deleted = (sb.bluesky.post(bob.sky, text) for text in "abc")
        sb.bluesky.forbid_quotes(closed)
        sb.bluesky.delete(deleted)
        for source in (open_post, closed, deleted):
            draft = schedule_about(ada, "Yes", source_url=source.url, quote=Draft.Quote.NATIVE)
        assert [(post.text, post.quoted) for post in posts(ada)] == [("Yes", open_post), (f"Yes {closed.url}", None)]
        assert draft.holds.get().reason == Hold.Reason.SOURCE_DELETED

    def test_a_reply_joins_its_thread_unless_its_author_forbids_it(self, sb, ada, bob):
        root = sb.bluesky.post(bob.sky, "Root")
        answered = sb.bluesky.post(bob.sky, "Part", reply_to=root)
        schedule_about(ada, "First", reply_url=answered.url.replace(bob.sky.did, bob.sky.handle))
        root.allows_replies = False
        schedule_about(ada, "Second", reply_url=answered.url)
        [post] = posts(ada)
        assert post.parent is answered and post.written["reply"]["root"]["uri"] == root.uri
        assert ada.told("does not allow your reply")

    def test_a_link_in_any_script_gets_its_card_from_tags_in_the_body(self, sb, ada):
        page = '<html><head></head><body><div>…</div><meta property="og:title" content="東京の壁"></body></html>'
        link = unquote(sb.web.page(quote("/wiki/東京"), page)).replace("127.0.0.1", "wiki.example.com")
        with mock.patch("tenants.clients.web.addresses.resolve", return_value=[ip_address("127.0.0.1")]):
            do(ada, f">{'語' * 290}{link} 終", "Split", "Publish")
        assert (posts(ada)[1].text, posts(ada)[1].link) == (f"{link} 終", (link, "東京の壁"))

    def test_the_accounts_own_rules_on_replies_and_quotes_are_applied(self, sb, ada, bob):
        no_quotes = [{"$type": "app.bsky.feed.postgate#disableRule"}]
        rules = {"threadgateAllowRules": [], "postgateEmbeddingRules": no_quotes}
        ada.sky.preferences = [{"$type": "app.bsky.actor.defs#postInteractionSettingsPref", **rules}]
        ada.schedule("One", "Two")
        schedule_about(ada, "In another's thread", reply_url=sb.bluesky.post(bob.sky, "Root").url)
        ada.sky.preferences = []
        do(ada, ">Open to all", "Publish")

        gates = {key: record["allow"] for (kind, key), record in ada.sky.records.items() if "threadgate" in kind}
        assert gates == {posts(ada)[0].rkey: []}
        assert [post.allows_quotes for post in posts(ada)] == [False, False, False, True]

    @pytest.mark.slow
    def test_the_language_is_the_chosen_one_or_else_the_accounts_usual(self, sb, ada):
        do(ada, ">おはようございます", "Publish")
        do(ada, ">Good morning", "Publish")
        for text in ("Guten Morgen", "Guten Tag"):
            do(ada, f">{text}", "Options", "Language", ">de", "Publish")
        do(ada, ">Guten Abend", "Publish")
        assert [post.written.get("langs") for post in posts(ada)] == [None, ["en"], ["de"], ["de"], ["de"]]

    @pytest.mark.slow
    def test_a_video_that_could_not_play_is_warned_of_and_held(self, sb, ada):
        ada.sky.is_email_confirmed = False
        connect(ada, ada.sky.app_passwords[0])
        assert "verified" not in do(ada, ">Only words").text
        ada.chat.send_document(mp4(), "a.mp4")
        run_bot()
        assert "email address is verified" in ada.last.text
        assert "Not published" in ada.press("Publish").text and texts(ada) == []

        ada.sky.is_email_confirmed = True
        ada.press("Publish")
        assert [len(post.media) for post in posts(ada)] == [1]

    @pytest.mark.slow
    def test_numbers_and_taking_down(self, sb, ada):
        draft = ada.schedule("One", "Two")
        run_bot()
        first = posts(ada)[0]
        first.likes = 7
        with open_context(ada.id, seconds=10) as context:
            publisher = publisher_of(context, Connection.objects.for_chat(ada.id).get())
            counts = publisher.numbers([post_of(draft.deliveries.get().parts.first())])
        assert counts == {first.uri: {"like_count": 7, "retweet_count": 0, "reply_count": 1, "quote_count": 0}}

        sb.bluesky.delete(first)
        do(ada, "Take down", "Yes, take it down")
        assert texts(ada) == [] and ada.drafts.last().status == Draft.Status.TAKEN_DOWN


class TestExactlyOnce:
    @pytest.fixture
    def new_thread(self, ada, clock, tmp_path):
        """Schedules a thread, and returns a function that sees it through and checks how it ended."""
        (tmp_path / "a.jpg").write_bytes(jpeg())

        def new_thread():
            posts_before, receipts_before = len(posts(ada)), len(ada.told("Published"))
            draft = ada.schedule("One @bob.test", "Two", "Two", options=["--media", tmp_path / "a.jpg"])

            def see_through(publish=publish):
                for _ in range(6):
                    publish()
                    if ada.drafts.last().status == Draft.Status.PUBLISHED:
                        break
                    clock.advance(minutes=4)
                run_bot(updates=False)
                new = posts(ada)[posts_before:]
                assert [(post.text, len(post.media)) for post in new] == [("One @bob.test", 1), ("Two", 0), ("Two", 0)]
                assert [post.parent for post in new] == [None, *new[:2]]
                assert [part.remote_id for part in draft.deliveries.get().parts.all()] == [post.uri for post in new]
                assert len(ada.told("Published")) == receipts_before + 1 and not draft.holds.exists()

            return see_through

        return new_thread

    @pytest.mark.slow
    @pytest.mark.parametrize("earlier_fault", [None, *slow("lose_reply", "drop")])
    def test_a_death_at_every_request_and_commit(self, sb, new_thread, earlier_fault):
        for moment in itertools.count(1):
            see_through, process = new_thread(), Mortal(dies_at=moment)
            if earlier_fault:
                sb.fail("bluesky", WRITE, earlier_fault)
                sb.fail("bluesky", "getRecord", "drop")
                publish()

            def publish_mortally(process=process):
                with process.running():
                    publish()

            see_through(publish_mortally)
            if not process.has_died:
                break
        assert moment > (3 if earlier_fault else 8)

    @pytest.mark.slow
    @pytest.mark.parametrize("fault", ["lose_reply", *slow("drop", "error_after", "garbage", "nulls", "rate_limit")])
    def test_a_fault_at_every_request(self, sb, clock, new_thread, fault):
        for requests_before in itertools.count():
            clock.advance(hours=3)
            see_through = new_thread()
            sb.requests.clear()
            sb.fail("bluesky", "", fault, skip=requests_before)
            see_through()
            if not any(call.fault for call in sb.requests):
                break
        assert requests_before == 6

    def test_a_post_deleted_before_the_look_up_is_not_revived(self, sb, ada, wait):
        sb.fail("bluesky", WRITE, "lose_reply")
        sb.fail("bluesky", "getRecord", "error")
        draft = ada.schedule("Regretted")
        run_bot()
        sb.bluesky.delete(posts(ada)[0])
        wait(minutes=4)
        assert texts(ada) == [] and len(sb.calls("bluesky", WRITE)) == 1
        assert ada.drafts.last().status == Draft.Status.PUBLISHED and not draft.holds.exists()

    def test_a_deactivated_account_proves_nothing_absent(self, sb, ada, wait):
        sb.fail("bluesky", WRITE, "lose_reply")
        sb.fail("bluesky", "getRecord", "error")
        ada.schedule("Once")
        run_bot()
        sb.bluesky.deactivate(ada.sky)
        wait(minutes=4)
        assert ada.told("deactivated")
        ada.sky.deactivated = False
        wait(hours=2)
        assert texts(ada) == ["Once"] and ada.drafts.last().status == Draft.Status.PUBLISHED
