"""/team: making a team from a private chat, and ending one."""

from django.utils import timezone

from contentbot.bot import forgetting, routes
from contentbot.bot.chat import Chat
from tenants.errors import InvalidInput
from tenants.models import Role
from tenants.teams import founding
from tenants.teams.members import memberships_of


@routes.command("team")
def show_team(chat: Chat, _: str) -> None:
    chat.say("team" if chat.user.is_team else "teams", can_move=chat.topic_id != chat.user.topic_id)


@routes.button("new_team")
def start_team(chat: Chat) -> None:
    if chat.user.is_team:
        raise InvalidInput("A team is made in your own chat with me: send /team there.")
    if founding.needs_invite(chat.user):
        chat.expect(take_invite)
        chat.say("ask_team_invite")
    else:
        take_invite(chat, "")


@routes.answer("take_team_invite")
def take_invite(chat: Chat, text: str) -> None:
    """The invite's link, or only its code."""
    founding.allow_team(chat.user, invite=text.strip().rpartition("start=")[2].rstrip(")"))
    chat.say("team_link")


@routes.button("erase_team")
def ask_to_erase(chat: Chat) -> None:
    chat.say("ask_forget", asked_at=int(timezone.now().timestamp()))


@routes.button("drop_team")
def drop_team(chat: Chat, member_id: int, is_confirmed: bool) -> None:
    """For an owner whose group the bot is no longer in, and who therefore cannot ask there."""
    team = memberships_of(chat.id).get(pk=member_id, role=Role.OWNER, chat__blocked_at__isnull=False).chat
    if is_confirmed:
        forgetting.erase_now(team)
        chat.show("team_erased")
    else:
        chat.show("teams", dropping=member_id)
