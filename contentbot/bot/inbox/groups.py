"""An update from a group: whose team it is, and what its sender is to that team."""

from dataclasses import replace
from typing import Any

from django.utils import timezone
from django.utils.crypto import salted_hmac

from contentbot.bot import places
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.teams import anonymous, members
from contentbot.bot.inbox import roles
from contentbot.bot.inbox.hearing import bot_id
from contentbot.bot.inbox.incoming import Incoming
from contentbot.bot.outbox.lines import Line, Outcome
from tenants.actors import actor_for
from tenants.models import Role, Tenant
from tenants.runtime import throttles
from tenants.teams import founding
from tenants.teams.members import leave, members_of, memberships_of
from twitter.watchlist.watching import resume_user

_SILENCE_SECONDS = 3600
_STRANGER_SILENCE_SECONDS = 300
# So that a crowd cannot use up the group's messages.
_STRANGERS_AN_HOUR = 30


def handle(incoming: Incoming, update: dict[str, Any]) -> Outcome:
    if (team := founding.team_at(incoming.chat_id)) is None:
        return _meet(incoming)
    is_present_group = incoming.chat_id == team.group_id
    if incoming.kind == "my_chat_member" or incoming.gone_id:
        return _note_presence(team, incoming) if is_present_group else Outcome()
    if is_present_group and incoming.kind == "message":
        _note_return(team)
        if incoming.title != team.name:
            team.change(name=incoming.title)
    if not is_present_group:
        incoming = replace(incoming, topic_id=None)
    incoming = incoming.as_stored(places.chat_of(team, incoming.chat_id))
    chat = Chat(team, topic_id=incoming.topic_id)
    if incoming.held_a_key:
        chat.erase(incoming.message_id or 0)
        chat.say("key_exposed")
        return Outcome()
    if not team.is_active:
        return _once(_line(incoming, "disabled"))
    if incoming.is_anonymous:
        anonymous.ask_who(chat, incoming, update)
        return Outcome()
    actor = actor_for(team, incoming.user_id)
    return roles.serve(team, actor.member, incoming) if actor and actor.member else _turn_away(incoming)


def _meet(incoming: Incoming) -> Outcome:
    """A group that is no team. Nothing is kept of it, unless it has sent a link's code."""
    name, code = incoming.command or ("", "")
    if name == "start" and code:
        if team := founding.found_team(code.strip(), incoming.chat_id, name=incoming.title, topic_id=incoming.topic_id):
            Chat(team, topic_id=incoming.topic_id).say("team_made")
            return Outcome()
        return _once(_line(incoming, "team_link_spent", is_for_unknown_group=True))
    if incoming.kind == "my_chat_member":
        # A link's code, or the news that a team's group has been upgraded, may be just behind this.
        is_expected = founding.open_links(incoming.user_id) or memberships_of(incoming.user_id).exclude(role="")
        if incoming.has_blocked or is_expected:
            return Outcome()
    elif incoming.gone_id or incoming.kind == "edited_message":
        return Outcome()
    return _once(_line(incoming, "no_team", is_for_unknown_group=True))


def _note_presence(team: Tenant, incoming: Incoming) -> Outcome:
    if incoming.has_blocked or incoming.gone_id == bot_id():
        if team.blocked_at:
            return Outcome()
        team.change(blocked_at=timezone.now())
        owners = members_of(team.chat_id, Role.OWNER)
        return Outcome(lines=[Line(owner.user_id or 0, "bot_removed", {"team": team}) for owner in owners])
    if incoming.gone_id is None:
        _note_return(team)
    elif (member := leave(team, incoming.gone_id)) and not members_of(team.chat_id, Role.OWNER).exists():
        return Outcome(lines=[Line(member.user_id or 0, "team_ownerless", {"team": team})])
    return Outcome()


def _note_return(team: Tenant) -> None:
    if team.blocked_at:
        resume_user(team, blocked_at=None)
        # Nobody told the bot of those who left while it was away.
        Chat(team).later(members.check_members, quietly=True)


def _turn_away(incoming: Incoming) -> Outcome:
    """A stranger changes nothing. If they have spoken, an owner is offered the buttons to let them in."""
    if incoming.kind == "edited_message":
        return Outcome()
    outcome = Outcome("no_role", is_alert=True)
    has_spoken = not incoming.press_id or incoming.button_data.startswith("it_was_me:")
    is_first = has_spoken and _is_first(f"{incoming.chat_id}:{incoming.user_id}", _STRANGER_SILENCE_SECONDS)
    if is_first and throttles.count(f"strangers:{incoming.chat_id}", seconds=3600) <= _STRANGERS_AN_HOUR:
        values = {"name": incoming.name, "halves": members.in_halves(incoming.user_id)}
        outcome.lines.append(_line(incoming, "no_role", values=values))
    return outcome


def _line(incoming: Incoming, kind: str, **fields: Any) -> Line:
    return Line(incoming.chat_id, kind, topic_id=incoming.topic_id, **fields)


def _once(line: Line) -> Outcome:
    return Outcome(lines=[line] if _is_first(f"{line.chat_id}:{line.kind}", _SILENCE_SECONDS) else [])


def _is_first(about: str, seconds: int) -> bool:
    digest = salted_hmac("outsider", about, algorithm="sha256").hexdigest()[:32]
    return throttles.count(f"outsider:{digest}", seconds=seconds) == 1
