"""Roles: what each may do, and how they are given and lost."""

import inspect
import re

import pytest

from contentbot.api.models import ApiToken
from contentbot.bot import routes
from contentbot.bot.inbox import groups
from contentbot.bot.inbox.incoming import Incoming
from contentbot.bot.permissions import LISTED, permission_for
from contentbot.ops.backups import stops
from tenants.models import Member, Role, Tenant
from tests.bot.test_buttons import rows_of, values_of
from tests.support.people import command, do, handle_updates, labels, run_bot
from tests.support.teams import GROUP
from tests.teams.test_groups import database_as_text


def roles():
    return dict(Member.objects.for_chat(GROUP).exclude(user_id=None).values_list("name", "role"))


def introduce(acme):
    for colleague in (acme.olga, acme.abe, acme.wren):
        colleague.chat.say("/cancel")
    run_bot()


def every_route(acme):
    """Yields each route's name and how to use it, with the ids of the team's first draft wherever one fits."""
    draft = acme.drafts.first()
    real = {"draft_id": draft.pk, "revision": draft.revision}
    for name in routes.commands:
        yield f"/{name}", lambda seat, name=name: seat.say(f"/{name}")
    for action, handler in routes.buttons.items():
        _, *parameters = inspect.signature(handler).parameters.values()
        data = ":".join([action, *(str(real.get(each.name) or values_of(each.annotation)[0]) for each in parameters)])
        yield action, lambda seat, data=data: seat.press_data(data)


@pytest.mark.slow
def test_every_route_reaches_its_handler_for_just_the_roles_that_are_listed(acme, monkeypatch):
    """The handlers are not run, so that this stays quick however many there are."""
    acme.wren.say("/draft Words")
    reached = []
    monkeypatch.setattr("contentbot.bot.inbox.roles.dispatch", lambda chat, _: reached.append(chat.is_private))
    people = {acme.sam: None, acme.wren: Role.WRITER, acme.abe: Role.APPROVER, acme.olga: Role.OWNER}
    for name, use in every_route(acme):
        needs = permission_for(name)
        for colleague, role in people.items():
            reached.clear()
            groups.handle(Incoming.parse(update := use(colleague.chat)), update)
            assert reached == ([needs.is_private] if role and role.covers(needs.role) else []), (name, role)

    assert set(LISTED) == {name for name, _ in every_route(acme)}, "Each route needs its line in permissions.py."
    assert permission_for("anything_new") == (Role.OWNER, True)


@pytest.mark.slow
def test_a_stranger_changes_nothing_and_a_writer_nothing_but_drafts(acme):
    acme.submit("Words")
    before, settings = rows_of(acme), Tenant.objects.values().get()
    for _, use in every_route(acme):
        use(acme.sam.chat)
    run_bot()
    assert rows_of(acme) == before

    for name, use in every_route(acme):
        if name not in ("forget_me", "/forget"):
            use(acme.wren.chat)
    handle_updates()
    run_bot()
    changed = {model.__name__ for model, rows in rows_of(acme).items() if rows != before[model]}
    assert changed <= {
        "Notice",
        "Conversation",
        "UserMessage",
        "Card",
        "Draft",
        "Delivery",
        "Part",
        "Version",
        "Review",
        "Charge",
        "Taste",  # the items that /rate offers
    }
    assert Tenant.objects.values().get() == settings and not acme.deliveries.exclude(consent_revision=None)


@pytest.mark.slow
def test_an_owner_gives_and_takes_roles(acme):
    assert "Sam has no role" in acme.sam.say("/draft Let me in").text and not acme.drafts
    acme.abe.press("Make writer")
    assert "Only an owner" in acme.abe.toast
    acme.olga.press("Make writer")
    assert roles()["Sam"] == "writer" and "Written by Sam" in acme.sam.say("/draft Thanks").text

    do(acme.olga, ">/team", "Sam", "Make approver")
    assert "only owner" in do(acme.olga, "Olga", "Make writer").text
    do(acme.olga, ">/team", "Sam", "Remove")
    assert roles()["Sam"] == "" and roles()["Olga"] == "owner"


def test_a_question_lapses_with_the_role_that_it_was_asked_in(acme):
    command("add_team", GROUP, f"--member={acme.abe.id}:owner")
    acme.abe.say("/settings")
    acme.abe.chat.press_data("set:budget")
    run_bot()
    command("add_team", GROUP, f"--member={acme.abe.id}:writer")
    before = acme.tenant.budget
    acme.abe.answer("999")
    assert acme.tenant.budget == before


@pytest.mark.parametrize("bot_status", ["member", "administrator"])
def test_whoever_leaves_loses_their_role_and_tokens_at_once(acme, client, bot_status):
    acme.chat.set_bot(bot_status)
    private = acme.wren.private
    acme.wren.say("/token")
    private.press("New token")
    private.say("My script")
    run_bot()
    headers = {"Authorization": "Bearer " + re.search(r"cbt_\w+", private.last.text)[0]}
    assert client.get("/api/v1/me", headers=headers).status_code == 200 and not acme.told("cbt_")
    assert client.delete("/api/v1/sources/1", headers=headers).status_code == 403

    acme.chat.remove(acme.wren.chat)
    private.press("Hide it")
    run_bot()
    assert client.get("/api/v1/me", headers=headers).status_code == 401 and len(acme.told("Wren has gone")) == 1
    assert "no role" in private.toasts[-1].text and ApiToken.objects.for_chat(GROUP).get().revoked_at


def test_a_team_is_never_without_an_owner_unawares(acme):
    introduce(acme)
    private = acme.abe.private
    acme.olga.chat.leave()
    run_bot()
    assert "Abe is the owner now" in acme.last.text

    acme.abe.chat.leave()
    run_bot()
    assert "no owner or approver" in acme.last.text and "no owner now" in private.last.text
    assert acme.tenant.paused_at and roles()["Wren"] == "writer"


@pytest.mark.slow
@pytest.mark.parametrize("where", ["in the group", "in private, as a user", "in private, after leaving"])
def test_forget_erases_a_members_name_and_not_the_posts(acme, where):
    acme.submit("It stays")
    acme.abe.press("Approve and publish")
    if where == "in the group":
        acme.wren.say("/forget")
        acme.abe.press("Erase my name")
        assert roles()["Wren"] == "writer"
        acme.wren.press("Erase my name")
    else:
        command("add_user", acme.wren.id) if "user" in where else acme.wren.chat.leave()
        acme.wren.private.say("/forget")
        run_bot()
        if "user" in where:
            acme.wren.private.press("Erase everything")
            run_bot()

    assert "Wren" not in database_as_text() and not Member.unscoped.filter(user_id=acme.wren.id)
    do(acme.abe, ">/posts", "1")
    assert "It stays" in acme.last.text and "Written by A former member. Approved by Abe." in acme.last.text


def test_an_owner_erases_the_team_from_its_group_or_once_the_bot_is_out(sb, acme):
    command("add_user", acme.olga.id)
    other = type(acme)(sb, -600, "other")
    do(other.olga, ">/team", "Erase the team", "Erase everything")
    assert "The team is erased" in other.last.text

    acme.chat.set_bot("kicked")
    private = acme.olga.private
    private.say("/team")
    for label in ("Erase ", "Yes, erase"):
        run_bot()
        private.press(label)
    run_bot()
    assert list(Tenant.objects.values_list("pk", flat=True)) == [acme.olga.id]


def test_a_restore_gives_nobody_back_a_role_or_a_name(acme):
    introduce(acme)
    as_backed_up = stops.read_members()
    command("add_team", GROUP, f"--member={acme.abe.id}:writer")
    do(acme.wren, ">/forget", "Erase my name")
    later = stops.read_members()
    for member in as_backed_up:
        member.save()

    stops.keep_out(later)

    assert roles() == {"Olga": "owner", "Abe": "writer"} and "Wren" not in database_as_text()


def test_a_writer_rates_and_reads_the_word_rules_but_adds_none(acme):
    acme.abe.say("/mute crypto")
    assert "Only an approver" in acme.wren.say("/mute rockets").text
    listed = acme.wren.say("/mute")
    assert "crypto" in str(labels(listed)) and "rockets" not in str(labels(listed))
    assert "Only an" not in acme.wren.say("/rate").text
