"""What is different about a notice for one member of a team."""

import re

from django.utils import timezone

from contentbot.bot.models import Conversation
from contentbot.bot.outbox.messages import Message, words
from tenants.models import Member, Notice

# This only holds a place. Nothing on screen asks for words.
UNASKED = "take_more_media"
_FOR_A_TEAM = re.compile(r"([0-9]{1,10})/(.*)")


def address(notice: Notice, member: Member, message: Message) -> None:
    """In private, say which team this is for. In the group, say who is asked, since only their reply is heard."""
    if notice.is_private:
        message.surround(before=f"{words('for_team', team=notice.chat)}\n\n")
        for button in (button for row in message.keyboard for button in row if "callback_data" in button):
            button["callback_data"] = f"{member.pk}/{button['callback_data']}"
    elif _asks(notice):
        message.surround(after=f"\n\n{words('reply_here', member=member)}")
        message.wants_reply = True


def split_press(data: str) -> tuple[int, str] | None:
    """Read the member's id and the button's own data, if it was sent to a private chat for a team."""
    return (int(found[1]), found[2]) if (found := _FOR_A_TEAM.fullmatch(data)) else None


def _asks(notice: Notice) -> bool:
    own = Conversation.objects.for_chat(notice.chat_id).filter(member=notice.member, is_private=False)
    is_open = own.filter(expires_at__gt=timezone.now(), asked_after__lt=notice.pk).exclude(question=UNASKED)
    return notice.kind != "working" and is_open.exists()
