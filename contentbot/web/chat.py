"""/app."""

from django.urls import reverse

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.outbox.messages import Values, screen
from contentbot.bot.screens import exports
from contentbot.web import address, sessions
from contentbot.web.models import WebSession
from tenants.models import Tenant


@routes.command("app")
def send_link(chat: Chat, _: str) -> None:
    # A disabled user is told so now, not by a message that cannot be made.
    sessions.places_of(_asker(chat))
    chat.say("app_link", user_id=_asker(chat))


@routes.button("sign_out")
def sign_out(chat: Chat) -> None:
    sessions.end_all(_asker(chat))
    chat.show("signed_out")


@screen("app_link")
def app_link(user: Tenant, *, user_id: int) -> Values:
    """Make the link only as the message is sent, so that it never lies in the outbox."""
    return {
        "link": sessions.make_link(user_id, chat_id=user.chat_id),
        "minutes": sessions.LINK_LASTS.seconds // 60,
        "browsers": sessions.browsers_of(user_id),
        "mini_app": address.is_public() and f"{address.origin()}{reverse('web:launch')}?chat={user.chat_id}",
    }


def _asker(chat: Chat) -> int:
    return (chat.member and chat.member.user_id) or chat.id


def _exported(user: Tenant) -> Values:
    signed_in = WebSession.objects.for_chat(user.chat_id).exclude(signed_in_at=None).order_by("pk")
    return {"sessions": signed_in.values("signed_in_at", "expires_at")}


exports.SECTIONS["web_app"] = _exported
