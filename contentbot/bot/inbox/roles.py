"""Serving a member of a team as far as their role allows: in the group, or in private where keys are concerned."""

from dataclasses import replace

from django.utils import timezone

from contentbot.bot import places, routes
from contentbot.bot.chat import QUESTION_LASTS, Chat
from contentbot.bot.inbox.dispatch import asks_for_key, dispatch, holds_secret
from contentbot.bot.inbox.incoming import Incoming
from contentbot.bot.models import Conversation
from contentbot.bot.outbox.lines import Line, Outcome
from contentbot.bot.outbox.members import split_press
from contentbot.bot.permissions import ANY_MEMBER, Permission, permission_for
from tenants.models import Member, Tenant
from tenants.teams import members


def serve(team: Tenant, member: Member, incoming: Incoming) -> Outcome:
    """Its message ids must be as they are stored."""
    members.note_name(member, incoming.name)
    needs, pressed = _permission(incoming), incoming.message_id if incoming.press_id else None
    chat = Chat(
        team, member=member, message_id=pressed, is_private=not incoming.is_in_group, topic_id=incoming.topic_id
    )
    if not member.has(needs.role):
        if not incoming.press_id:
            chat.say("needs_role", role=needs.role)
        return Outcome(f"needs_{needs.role}", is_alert=True)
    if needs.is_private and incoming.is_in_group:
        if not incoming.press_id:
            chat.say("in_private")
        # Only one team at a time may be waiting for what they send there.
        for other in members.memberships_of(incoming.user_id).exclude(pk=member.pk):
            _in_private(other).close_question()
        dispatch(_in_private(member, topic_id=incoming.topic_id), replace(incoming, message_id=None))
        return Outcome("in_private", is_alert=True)
    dispatch(chat, incoming)
    if chat.claimed and (claimed := Incoming.parse(chat.claimed)):
        own = replace(claimed, user_id=incoming.user_id, name=incoming.name)
        serve(team, member, own.as_stored(places.chat_of(team, own.chat_id)))
    farewell = [Line(incoming.chat_id, "team_erased", topic_id=incoming.topic_id)] if chat.is_forgotten else []
    return Outcome(chat.toast, lines=farewell)


def serve_in_private(incoming: Incoming, user: Tenant | None) -> Outcome | None:
    """Take an update from a private chat if it is for one of that person's teams. None leaves it to their own chat."""
    memberships = list(members.memberships_of(incoming.user_id))
    serving = [member for member in memberships if member.role and member.chat.is_active]
    if press := split_press(incoming.button_data):
        member = next((each for each in serving if each.pk == press[0]), None)
        return _serve(member, replace(incoming, button_data=press[1])) if member else Outcome("no_role", is_alert=True)
    if member := next((each for each in serving if _is_waited_for(each, incoming, user)), None):
        return _serve(member, incoming)
    for member in serving:
        lapsed = timezone.now() - QUESTION_LASTS
        Conversation.objects.for_chat(member.chat_id).filter(member=member, is_private=True).update(expires_at=lapsed)
    name, code = incoming.command or ("", "")
    if serving and (name, code) == ("start", "team"):
        return Outcome(lines=[Line(incoming.chat_id, "member_only")])
    if user is None and memberships and name == "forget":
        members.forget_everywhere(incoming.user_id)
        return Outcome(lines=[Line(incoming.chat_id, "member_forgotten")])
    if user is None and serving and name == "app" and name in routes.commands:
        for member in serving:
            _serve(member, incoming)
        return Outcome()
    return None


def _permission(incoming: Incoming) -> Permission:
    """Words and files need only a member. So does whatever no handler takes, since it is only refused."""
    action = incoming.button_data.partition(":")[0]
    name, _ = incoming.command or ("", "")
    if action in routes.buttons:
        return permission_for(action)
    return permission_for(f"/{name}") if name in routes.commands else ANY_MEMBER


def _is_waited_for(member: Member, incoming: Incoming, user: Tenant | None) -> bool:
    """Only an answer is the team's: never a post, nor a key that it did not ask for.

    Once they have turned to their own affairs, only a late key that nothing else wants is, to be deleted unused.
    """
    name, _ = incoming.command or ("", "")
    if incoming.press_id or name not in ("", "cancel") or not (question := _in_private(member).unanswered_question()):
        return False
    is_open = incoming.kind == "message" and not question.is_aside
    if holds_secret(incoming, question):
        # With no chat of their own, this is the only place from which it can be deleted.
        return user is None or (asks_for_key(question) and (is_open or not Chat(user).open_question()))
    if file := incoming.file:
        # Keys may come as a .env file.
        return is_open and asks_for_key(question) and file.kind == "document" and not file.is_media
    return is_open and not incoming.is_new_post


def _serve(member: Member, incoming: Incoming) -> Outcome:
    return serve(member.chat, member, incoming.as_stored(places.private_chat_of(member)))


def _in_private(member: Member, *, topic_id: int | None = None) -> Chat:
    return Chat(member.chat, member=member, is_private=True, topic_id=topic_id)
