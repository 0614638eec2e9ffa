"""A Telegram channel. The bot's being there proves nothing: whoever connects it must be allowed to post there."""

from collections.abc import Mapping

from publishing.networks.base import Account, Field, Network
from publishing.networks.telegram.addresses import channel_in
from publishing.networks.telegram.channel import NO_RIGHTS, Channel
from publishing.networks.telegram.publisher import TelegramPublisher
from publishing.networks.telegram.rules import TelegramRules
from tenants.actors import current_actor
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.models import Member, Role
from tenants.parsing.decoding import storable

_MAX_TITLE = 60


class Telegram(Network):
    key = "telegram"
    fields = (Field("CHANNEL", "Which channel? Give its @name, its id, or a link to any post in it."),)
    rules = TelegramRules
    publisher = TelegramPublisher
    address_setting = "TELEGRAM_API_URL"
    introduction = "First add me to your channel, as an administrator who may post messages. You must be one too."
    first_step = ("Add me to a channel", "https://t.me/{bot}?startchannel&admin=post_messages")

    def identify(self, context: Context, values: Mapping[str, str]) -> Account:
        if (name := channel_in(values["CHANNEL"])) is None:
            raise InvalidInput("That names no channel. For a private one, copy the link of any post in it.")
        found = Channel(name).call("getChat")
        if found.get("type") != "channel":
            raise InvalidInput("That is not a channel.")
        channel = Channel(str(found["id"]))
        if not channel.lets_the_bot_post():
            raise InvalidInput(NO_RIGHTS)
        public_name = found.get("username") or ""
        limits = {"public_name": public_name, **_proof(context, channel)}
        title = "_".join(storable(found.get("title") or "channel").split())[:_MAX_TITLE]
        return Account(str(found["id"]), public_name or title, limits=limits)


def _proof(context: Context, channel: Channel) -> dict[str, int]:
    """For a team, name the member whose right it rests on. The operator is in no channel, so any member may do."""
    if not context.tenant.is_team:
        if channel.lets_post(context.chat_id):
            return {}
        raise InvalidInput("Only a channel’s owner, or an administrator who may post there, can connect it.")
    acting = current_actor().member
    members = [acting] if acting else Member.objects.for_chat(context.chat_id).exclude(role="").order_by("pk")
    for member in sorted(members, key=lambda each: each.role != Role.OWNER):
        if member.user_id and channel.lets_post(member.user_id):
            return {"member": member.pk}
    raise InvalidInput("A team’s channel has to be connected by a member who may post there.")
