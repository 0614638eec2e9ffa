"""Making a team, what the bot hears in its group, and all that Telegram may do to the group."""

import pytest
from django.apps import apps
from django.core.management import CommandError

from contentbot.bot.inbox.receiving import Poller
from contentbot.bot.models import Update
from publishing.models import Draft
from tenants.keys.credentials import saved_key_names
from tenants.models import Connection, Tenant
from tenants.outbox import notify
from tests.support.media_samples import jpeg
from tests.support.people import command, do, key_lines, run_bot
from tests.support.teams import GROUP, Team
from twitter.models import Source


def database_as_text():
    return str([list(model._default_manager.values()) for model in apps.get_models()])


def found(sb, founder, group_id=-700):
    link = founder.chat.button("Add me to a group")[1].url
    seat = sb.telegram.group(group_id, "Rocket Club", "left").seat(founder.id, "Ada")
    seat.follow_link(link)
    run_bot()
    return seat


class TestMaking:
    def test_a_link_works_once_and_nothing_personal_comes_along(self, sb, ada, settings):
        settings.SIGNUP = "open"
        do(ada, ">Personal words", ">/team", "Make a team")
        seat = found(sb, ada)
        assert [message.text[:26] for message in seat.messages] == ["👥 This group is now a team"]
        assert "has been used" in found(sb, ada, -800).last.text

        seat.say("/drafts")
        run_bot()
        assert "No drafts" in seat.last.text and not Connection.objects.for_chat(-700).exists()
        assert Tenant.objects.count() == 2 and "Rocket Club · owner" in ada.say("/team").text

    def test_a_private_bot_wants_an_invite(self, sb, ada):
        assert "not known" in do(ada, ">/team", "Make a team", ">made-up").text
        ada.say(next(word for word in command("invite").split() if "start=" in word))
        found(sb, ada)
        assert Tenant.objects.get(pk=-700).budget_cap is None
        assert "invite of its own" in do(ada, ">/team", "Make a team").text

    def test_a_team_is_no_new_allowance_of_the_operators_money(self, sb, ada, settings):
        settings.SIGNUP, settings.SHARED_MODEL_PRICE = "open", "1/1"
        settings.SHARED_MODEL_URL, settings.SHARED_MODEL_NAME = sb.openai.url, "shared"
        do(ada, ">/team", "Make a team")
        seat = found(sb, ada)
        for data in ("sign_in", "model:shared"):
            seat.press_data(data)
            run_bot()
        assert "no allowance" in ada.last.text and "no allowance" in seat.last.text and not sb.calls("openai")

    def test_a_group_that_is_no_team_gets_one_line_and_nothing_is_stored(self, sb):
        seat = sb.telegram.group(-987654, "Knitting", "left").seat(4321, "Zed")
        seat.set_bot("administrator")
        for text in ("Hello all", "/draft Secret plan", "/help"):
            seat.say(text)
        run_bot()

        assert len(seat.messages) == 1 and "/team in a private chat" in seat.last.text
        assert not any(trace in database_as_text() for trace in ("987654", "Knitting", "Zed", "Secret"))

    @pytest.mark.parametrize(
        ("arguments", "why"),
        [
            ((5, "--member=1:owner"), "cannot be a group"),
            ((GROUP, "--member=1:writer"), "needs an owner"),
            ((GROUP, "--member=1:boss"), "USER_ID:owner"),
            ((GROUP, "--member=1087968824:owner"), "cannot be a person"),
            ((GROUP, "--member=1:owner", "--member=1:writer"), "two roles"),
        ],
    )
    def test_add_team_refuses_bad_input_and_keeps_nothing(self, database, arguments, why):
        with pytest.raises(CommandError, match=why):
            command("add_team", *arguments)
        assert not Tenant.objects.exists()


class TestHearing:
    def test_an_admin_bot_stores_no_talk(self, sb, acme):
        acme.olga.chat.set_bot("administrator")
        run_bot()
        acme.sam.chat.say("Gossip")
        gossip = acme.chat.own_messages[-1]
        for text in ("More gossip", "/draft@another_bot Gossip", "/roll dice"):
            acme.wren.chat.say(text, reply_to=gossip)
        acme.wren.chat.say("/draft News", reply_to=gossip)
        Poller().poll(seconds=0)

        (waiting,) = Update.objects.exclude(sealed="")
        assert "ossip" not in str(waiting.unseal())
        run_bot()
        assert [draft.text for draft in acme.drafts] == ["News"] and len(acme.chat.messages) == 1

    @pytest.mark.slow
    def test_an_album_follows_its_command_and_an_edit_its_draft(self, acme):
        acme.olga.chat.set_bot("administrator")
        for caption in ("/draft Two pictures", None):
            acme.wren.chat.send_photo(jpeg(), caption, album=1)
        acme.wren.chat.send_photo(jpeg(), "My cat", album=2)
        acme.wren.chat.edit(acme.chat.own_messages[-3].id, "/draft Two photos")
        run_bot()
        part = acme.drafts.get().parts.get()
        assert (part.text, part.media.count()) == ("Two photos", 2)

    @pytest.mark.slow
    def test_two_people_are_mid_edit_at_once(self, acme):
        for colleague in (acme.wren, acme.abe):
            colleague.say(f"/draft By {colleague.name}")
            colleague.press("Edit")
        assert "answers nothing" in acme.wren.say("Nice", acme.olga.say("/help")).text
        for colleague in (acme.wren, acme.abe):
            colleague.answer(f"Edited by {colleague.name}")
        assert [draft.text for draft in acme.drafts] == ["Edited by Wren", "Edited by Abe"]

    def test_an_anonymous_admin_is_asked_to_press(self, acme):
        acme.abe.chat.is_anonymous = True
        acme.abe.say("/draft Who wrote this")
        acme.sam.press("It was me")
        assert not acme.drafts and "Sam has no role" in acme.last.text
        assert "Written by Abe" in acme.abe.press("It was me").text

    def test_draft_works_in_private_too(self, ada):
        do(ada, ">/draft /help is a command", ">/draft", ">Second")
        assert [draft.text for draft in ada.drafts] == ["/help is a command", "Second"]


class TestKeys:
    @pytest.mark.parametrize("status", ["member", "administrator"])
    def test_one_in_the_group_is_called_exposed_and_never_used(self, sb, clock, status):
        acme, key = Team(sb, bot_status=status), sb.gemini.issue_key()
        asking = acme.olga.say("/draft")
        sb.requests.clear()
        assert "exposed" in acme.olga.say(key, asking).text
        assert bool([each for each in acme.chat.own_messages if key in each.text]) == (status == "member")
        assert {request.service for request in sb.requests} == {"telegram"} and not acme.drafts

    def test_they_are_given_in_private_and_stay_the_teams(self, sb, acme):
        private = acme.olga.private
        command("add_user", acme.olga.id)
        acme.olga.say("/settings")
        acme.chat.press_data("connect:x")
        run_bot()
        assert "For the team “Acme”" in private.last.text and "private" in acme.olga.toast

        private.say(key_lines(sb.x.issue_keys(sb.x.add_user("acme_jobs")).as_env()))
        run_bot()
        assert Connection.objects.for_chat(GROUP).filter(handle="acme_jobs").exists()
        assert not Connection.objects.for_chat(acme.olga.id).exists()

        private.say("My own post")
        private.say(sb.gemini.issue_key())
        run_bot()
        assert not acme.drafts and saved_key_names(acme.olga.id) == {"GEMINI_API_KEY"}

    @pytest.mark.parametrize("abandoned_by", ["a command", "time"])
    def test_late_ones_go_to_nobody_until_they_are_sent_again(self, sb, acme, clock, abandoned_by):
        private, keys = acme.olga.private, key_lines(sb.x.issue_keys(sb.x.add_user("olga")).as_env())
        command("add_user", acme.olga.id)
        acme.olga.say("/settings")
        acme.chat.press_data("connect:x")
        run_bot()
        private.say("/help") if abandoned_by == "a command" else clock.advance(hours=7)

        private.say(keys)
        run_bot()
        assert "did not use that key" in private.last.text and not Connection.unscoped.filter(handle="olga").exists()
        assert not any(keys in each.text for each in private.own_messages)

        private.say(keys)
        run_bot()
        assert Connection.unscoped.get(handle="olga").chat_id == acme.olga.id

    @pytest.mark.parametrize("question", ["add_account:telegram", "new_token:0"])
    def test_a_members_own_posts_and_keys_stay_theirs_while_the_team_waits_for_an_answer(self, sb, acme, question):
        private, own = acme.olga.private, acme.olga.id
        command("add_user", own)
        acme.olga.say("/settings")
        for send in (
            lambda: private.say("/draft My own words"),
            lambda: private.send_photo(jpeg(), "My own picture"),
            lambda: private.say(key_lines(sb.x.issue_keys(sb.x.add_user("olga")).as_env())),
        ):
            acme.chat.press_data(question)
            run_bot()
            assert "For the team" in private.last.text
            send()
            run_bot()

        assert [each.text for each in Draft.objects.for_chat(own).order_by("pk")] == ["My own words", "My own picture"]
        assert Connection.objects.for_chat(own).get().handle == "olga"
        assert not acme.drafts and Connection.objects.for_chat(GROUP).get().handle == "acme"

    def test_a_file_in_private_gives_the_team_only_keys(self, sb, acme):
        private = acme.olga.private
        acme.olga.say("/settings")
        acme.chat.press_data("connect:x")
        run_bot()
        opml = f'<opml><body><outline xmlUrl="{sb.web.feed("/own.xml").url}"/></body></opml>'
        private.send_document(opml.encode(), "own.opml")
        run_bot()
        assert "no key in it" in private.last.text and not Source.objects.for_chat(GROUP).exists()

        private.send_document(key_lines(sb.x.issue_keys(sb.x.add_user("acme_jobs")).as_env()).encode(), ".env")
        run_bot()
        assert Connection.objects.for_chat(GROUP).filter(handle="acme_jobs").exists()

    def test_an_export_that_has_a_feeds_key_is_not_for_the_group(self, sb, acme):
        private = acme.olga.private
        acme.run("watch", f"{sb.web.feed('/paid.xml').url}?token=s3cr3tKey99")
        assert "private chat" in acme.olga.say("/export").text

        assert not any(each.media for each in acme.chat.messages)
        assert any(b"s3cr3tKey99" in each.media.data for each in private.messages) and len(private.messages) == 5

    def test_someone_who_never_started_the_bot_is_asked_to(self, acme):
        assert "I cannot write to you first" in acme.wren.say("/token").text and acme.tenant.is_working
        acme.wren.private.say("/start team")
        run_bot()
        assert "Go back to its group" in acme.wren.private.last.text and Tenant.objects.count() == 1


class TestUpheavals:
    @pytest.mark.slow
    @pytest.mark.parametrize("is_told", [True, False])
    def test_an_upgrade_loses_nothing_and_touches_no_other_message(self, sb, acme, wait, is_told):
        old_card = acme.submit("Before the upgrade", "in 2h")
        acme.abe.press("Approve for", old_card)
        acme.wren.say("/draft Waiting")
        acme.olga.chat.set_bot("administrator")
        run_bot()
        new = acme.group.upgrade(acme.chat, with_second_message=False)
        if not is_told:
            sb.telegram.updates.drop_pending()
        for _ in range(12):
            acme.sam.chat.say("Talk that has the ids of the old cards")
        talk = acme.chat.own_messages
        wait(hours=2)

        assert acme.posted == ["Before the upgrade"] and "Published" in new.last.text
        acme.wren.say("/drafts")
        acme.wren.press("Waiting")
        acme.wren.press("Edit")
        acme.wren.answer("After the upgrade")
        command("add_draft", new.id, "--text=By its new id")
        assert [draft.text for draft in acme.drafts][1:] == ["After the upgrade", "By its new id"]
        assert set(talk) <= set(new.transcript) and not any("not set up" in each.text for each in new.messages)

    @pytest.mark.slow
    def test_answers_stay_in_their_topic_and_outlive_it(self, acme):
        forum = acme.group.upgrade(acme.chat)
        acme.wren.chat.topic_id = acme.olga.chat.topic_id = topic = forum.open_topic(acme.chat, "Social")
        assert acme.submit("In a topic", "in 2h").topic_id == topic
        acme.olga.say("/team")
        acme.olga.press("Send news to this topic")
        acme.schedule("News")
        run_bot()
        assert acme.last.topic_id == topic and acme.abe.say("/queue", acme.abe.say("/help")).topic_id is None

        forum.closed_topics.add(topic)
        acme.schedule("More news")
        run_bot()
        assert "More news" in acme.last.text and acme.last.topic_id is None

    @pytest.mark.slow
    def test_the_bots_removal_and_return(self, acme, wait):
        acme.submit("Due meanwhile", "in 1h")
        acme.abe.press("Approve for")
        private = acme.olga.private
        acme.chat.set_bot("kicked")
        acme.schedule("Told later")
        acme.wren.chat.leave()
        wait(hours=5)
        assert acme.posted == [] and "add me back" in private.last.text

        acme.chat.set_bot("member")
        run_bot()
        assert acme.told("Told later") and acme.told("Wren has gone") and acme.told("Do you still want it?")
        acme.abe.press("Publish now", acme.told("Do you still want it?")[-1])
        assert acme.posted == ["Due meanwhile"]

    def test_a_muted_bot_keeps_its_messages(self, acme, wait):
        acme.group.is_bot_muted = True
        acme.wren.chat.say("/draft Unheard")
        run_bot()
        acme.group.is_bot_muted = False
        wait(minutes=1)
        assert "Unheard" in acme.last.text

    @pytest.mark.slow
    def test_it_keeps_to_a_groups_pace(self, sb, acme, wait, settings):
        sb.telegram.enforces_rate_limits, settings.TELEGRAM_CHAT_MESSAGES_PER_SECOND = True, 1
        for _ in range(24):
            notify(GROUP, "paused")
        for _ in range(45):
            wait(seconds=2)
        assert len(acme.chat.messages) == 24 and not sb.telegram.rate_limited
