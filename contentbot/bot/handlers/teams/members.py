"""A team's members and its own settings, in its group."""

from contextlib import suppress

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.client import telegram
from contentbot.bot.inbox.incoming import is_gone
from tenants.clients.errors import ServiceError
from tenants.context import Context
from tenants.models import Member, Role, Tenant
from tenants.parsing.decoding import storable
from tenants.teams import members

# A number in a button has ten digits at most, and a user's id may have sixteen.
_HALF = 10**9


def in_halves(user_id: int) -> tuple[int, int]:
    return divmod(user_id, _HALF)


@routes.button("team")
def show_team(chat: Chat) -> None:
    chat.show("team" if chat.user.is_team else "teams")


@routes.button("member")
def open_member(chat: Chat, member_id: int) -> None:
    chat.show("team", member_id=_find(chat, member_id).pk)


@routes.button("grant")
def grant(chat: Chat, high: int, low: int, role: Role) -> None:
    """Let in someone who has spoken in the group. An old button changes no role that has been given since."""
    member = members.members_of(chat.id).filter(user_id=high * _HALF + low).first()
    member = member or members.set_role(_team(chat), high * _HALF + low, role)
    chat.later(check_members, quietly=True, member_id=member.pk)
    chat.show("team", changed_id=member.pk)


@routes.button("set_role")
def set_role(chat: Chat, member_id: int, role: Role) -> None:
    members.set_role(chat.user, _find(chat, member_id).user_id or 0, role)
    chat.show("team", changed_id=member_id)


@routes.button("drop_member")
def drop_member(chat: Chat, member_id: int) -> None:
    chat.show("team", changed_id=members.remove(chat.user, _find(chat, member_id).pk).pk)


@routes.button("self_approval")
def set_self_approval(chat: Chat, is_allowed: bool) -> None:
    members.set_self_approval(_team(chat), is_allowed=is_allowed)
    chat.show("team")


@routes.button("post_here")
def use_this_topic(chat: Chat) -> None:
    _team(chat).change(topic_id=chat.topic_id)
    chat.show("team", has_moved=True)


@routes.button("forget_me")
def forget_me(chat: Chat, member_id: int) -> None:
    member = Member.objects.for_chat(chat.id).get(pk=member_id)
    if member != chat.member:
        chat.toast = "not_yours"
        chat.carry_on()
        return
    members.forget(member)
    chat.show("member_forgotten")


@routes.job("check_members")
def check_members(chat: Chat, context: Context, *, member_id: int = 0) -> None:
    """Ask Telegram who they are, and whether they are still there. It may not say, and then nothing changes."""
    asked = members.members_of(chat.id)
    for member in asked.filter(pk=member_id) if member_id else asked:
        with suppress(ServiceError, KeyError, TypeError):
            found = telegram().call("getChatMember", chat_id=chat.user.group_id, user_id=member.user_id)
            members.note_name(member, storable(found["user"]["first_name"])[:130])
            if is_gone(found):
                members.leave(chat.user, member.user_id or 0)


def _team(chat: Chat) -> Tenant:
    if not chat.user.is_team:
        raise Tenant.DoesNotExist
    return chat.user


def _find(chat: Chat, member_id: int) -> Member:
    return members.members_of(chat.id).get(pk=member_id)
