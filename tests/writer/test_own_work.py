"""Sources that are the user's own: announcements, the GitHub token, and what they shipped."""

import json

import pytest
from django.urls import reverse

from publishing.accounts.connecting import add_account
from tenants.keys.credentials import saved_key_names
from tests.bot.test_onboarding import everything_stored
from tests.cron.test_progress import during_first, source
from tests.support.media_samples import jpeg
from tests.support.people import do, key_lines, labels
from twitter.models import PublicFeed
from twitter.watchlist import watching


@pytest.fixture
def blog(sb, clock, ada):
    blog = sb.web.feed("/feed")
    ada.run("watch", blog.url, "--mine")
    return blog


def cycle(clock, person, **later):
    clock.advance(**later or {"minutes": 15})
    return person.cycle()


class TestAnnouncing:
    @pytest.mark.slow
    def test_an_article_is_not_scored_and_is_one_tap_from_published(self, sb, ada, bob, blog, clock):
        bob.run("watch", blog.url)
        entry = blog.add("Version two [score 9]", "It has dark mode")

        cycle(clock, ada), cycle(clock, ada), bob.cycle()

        (card,), (prompt,) = ada.chat.messages, [each for each in sb.gemini.prompts if each.key == ada.gemini_key]
        assert "first person" in prompt.data["task"] and "dark mode" in prompt.data["source"]["text"]
        assert "New from Blog" in card.text and not ada.posted and bob.digests and not bob.drafts
        ada.press("Publish")
        assert ada.posted == [f"{ada.drafts.get().text} {entry.link}"]

    @pytest.mark.slow
    @pytest.mark.parametrize(
        "steps", [[">/watch mine {}"], [">/watch", "my own", ">{}"], [">/watch {}", "Sources", "Blog", "This is mine"]]
    )
    def test_a_source_is_marked_in_the_chat(self, sb, ada, clock, steps):
        blog = sb.web.feed("/feed")
        do(ada, *(step.format(blog.url) for step in steps))
        blog.add("News")

        cycle(clock, ada)

        assert ada.drafts.count() == 1 and not ada.digests

    def test_at_the_budget_it_comes_in_a_digest_and_can_be_asked_for(self, sb, ada, blog, clock):
        ada.tenant.change(budget=0)
        blog.add("Version two")

        cycle(clock, ada), cycle(clock, ada)

        assert not sb.gemini.prompts and not ada.drafts and "Version two" in ada.digests[0].text
        ada.press("1 Draft")
        assert "first person" in sb.gemini.prompts[0].data["task"]

    def test_a_source_that_is_muted_meanwhile_costs_no_more(self, sb, ada, bob, blog, clock):
        for number in range(3):
            blog.add(f"Version {number}")
        during_first(sb, "gemini", lambda: watching.pause(source(ada, "Blog")))

        cycle(clock, ada)

        assert len(sb.gemini.prompts) == 1 and not ada.drafts and not ada.chat.messages and not bob.chat.messages

    def test_with_no_model_it_is_the_title_and_waits_for_quiet_hours_to_end(self, ada, blog, clock):
        ada.tenant.change(model_choice="none", quiet_from="09:00", quiet_until="16:00")
        blog.add("Version two")

        cycle(clock, ada), cycle(clock, ada, hours=4)
        assert not ada.chat.messages
        cycle(clock, ada, hours=2)

        assert ada.drafts.get().text == "Version two"


class TestShipping:
    @pytest.fixture
    def secret(self, sb, clock, ada):
        ada.say(sb.github.issue_token("ada"))
        repository = sb.github.repository("ada/secret", is_private=True)
        ada.run("watch", "github.com/ada/secret", "--mine")
        clock.advance(minutes=1)
        repository.pull("Add CLASSIFIED exports", "As CSV")
        return repository

    def test_a_token_is_known_wherever_it_is_pasted_and_goes_only_to_github(self, sb, ada):
        token = sb.github.issue_token("ada")

        do(ada, ">/settings", "HeyGen", f">{token}")

        assert "GITHUB_TOKEN" in saved_key_names(ada.id) and token not in everything_stored()
        assert [message.text for message in ada.chat.own_messages] == ["/settings"] and not ada.drafts
        assert {call.service for call in sb.requests if token in str(call.headers)} == {"github"}

    @pytest.mark.slow
    def test_a_days_work_is_one_draft_and_none_of_it_is_shared(self, sb, ada, bob, secret, clock, client, admin_user):
        sb.web.releases("ada/tool")
        tool = sb.github.repository("ada/tool")
        ada.run("watch", "github.com/ada/tool", "--mine")
        clock.advance(minutes=1)
        secret.release("v1.0"), secret.release("v2.0", is_draft=True), tool.pull("Fix login")
        tool.pull("Bump six", author="dependabot"), tool.pull("Abandoned", outcome="closed")

        cycle(clock, ada, hours=4)
        assert not ada.drafts
        cycle(clock, ada, hours=5), secret.pull("Tomorrow's"), cycle(clock, ada)

        (prompt,), draft = sb.gemini.prompts, ada.drafts.get()
        titles = [change["title"] for change in prompt.data["source"]["changes"]]
        assert sorted(titles) == ["Add CLASSIFIED exports", "Fix login", "Released v1.0"]
        assert "3 changes" in ada.last.text and "private repository" in ada.last.text and not ada.posted
        assert PublicFeed.objects.count() == 1 and "As CSV" not in everything_stored().replace(draft.text, "")
        assert "no public repository" in bob.say("/watch mine github.com/ada/secret").text
        client.force_login(admin_user)
        assert "simulated take" not in client.get(reverse("admin:publishing_part_changelist")).text

        cycle(clock, ada, days=1)
        assert [change["title"] for change in sb.gemini.prompts[-1].data["source"]["changes"]] == ["Tomorrow's"]
        assert not ada.told("has not moved")

    @pytest.mark.slow
    def test_the_shared_model_never_sees_a_private_repository(self, sb, ada, secret, clock, settings):
        settings.SHARED_MODEL_URL, settings.SHARED_MODEL_NAME = sb.openai.base_url, sb.openai.model
        settings.SHARED_MODEL_KEY = sb.openai.issue_key()
        ada.tenant.change(model_choice="shared")
        secret.release("v1", "CLASSIFIED notes")

        cycle(clock, ada, hours=9)

        assert "Add CLASSIFIED exports" in ada.last.text and "only a list" in ada.last.text
        assert "never show" in do(ada, "Rewrite", "Shorter").text
        do(ada, "Back", "Edit", ">CLASSIFIED, edited")
        assert "never show" in do(ada, f">{sb.web.url}/ada/secret/releases/tag/v1", "Post").text
        do(ada, ">Something else", "Post from this")
        assert "CLASSIFIED" not in json.dumps([call.json for call in sb.calls("openai")]) and sb.openai.prompts

    @pytest.mark.slow
    def test_words_that_never_went_out_stay_private_after_publishing(
        self, sb, ada, bob, secret, clock, settings, client, admin_client
    ):
        settings.SHARED_MODEL_URL, settings.SHARED_MODEL_NAME = sb.openai.base_url, sb.openai.model
        settings.SHARED_MODEL_KEY = sb.openai.issue_key()
        ada.tenant.change(model_choice="shared")
        sky = sb.bluesky.add_user("ada.test")
        add_account(ada.id, "bluesky", {"HANDLE": sky.handle, "APP_PASSWORD": sb.bluesky.issue_app_password(sky)})
        cycle(clock, ada, hours=9)
        do(ada, "Add image", jpeg(), "Edit", "Alt text 1", ">A CLASSIFIED screen")
        bob.say("Bob’s own")
        assert "CLASSIFIED" not in admin_client.get(reverse("admin:publishing_media_changelist")).text
        do(ada, "Edit", "Remove file 1", "+ Bluesky", "Accounts", "Tailor", "Own text", ">Something is coming")
        do(ada, "✓ Bluesky", "Publish")
        assert ada.posted == ["Something is coming"]

        do(ada, ">Something else", "Post from this")

        token, draft = {"Authorization": f"Bearer {ada.run('api_token').strip()}"}, ada.drafts.first()
        by_token = client.get(f"/api/v1/drafts/{draft.pk}", headers=token).text
        pages = (reverse(f"admin:publishing_{name}_changelist") for name in ("draft", "part", "media", "version"))
        by_staff = "".join(admin_client.get(page).text for page in pages)
        by_model = json.dumps([call.json for call in sb.calls("openai")])
        assert ["CLASSIFIED" in seen for seen in (by_model, by_token, by_staff)] == [False] * 3
        assert sb.openai.prompts and "Something is coming" in by_token and "Bob’s own" in by_staff

    def test_at_the_budget_it_is_only_a_list(self, sb, ada, secret, clock):
        ada.tenant.change(budget=0)

        cycle(clock, ada, hours=9)

        assert ada.drafts.get().text == "Shipped:\n• Add CLASSIFIED exports" and not sb.gemini.prompts

    def test_a_dead_token_is_told_once_and_loses_nothing(self, sb, ada, secret, clock):
        sb.github.tokens.clear()
        cycle(clock, ada, hours=9), cycle(clock, ada, days=1)
        (problem,) = ada.told("does not accept this token")
        assert "Connect GitHub" in labels(problem)

        ada.run("add_user", stdin=key_lines({"GITHUB_TOKEN": sb.github.issue_token("ada")}))
        cycle(clock, ada)

        assert "CLASSIFIED" in json.dumps(sb.gemini.prompts[0].data) and ada.drafts.count() == 1
