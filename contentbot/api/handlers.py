"""/token, and the list of a flood of proposals."""

from contentbot.api import tokens
from contentbot.api.models import ApiToken
from contentbot.bot import routes
from contentbot.bot.chat import Chat
from tenants.models import Role


@routes.command("token")
def list_tokens(chat: Chat, _: str) -> None:
    chat.say("tokens")


@routes.button("tokens")
def back_to_tokens(chat: Chat) -> None:
    chat.show("tokens")


@routes.button("new_token")
def ask_for_label(chat: Chat, can_schedule: bool) -> None:
    chat.expect(take_token_label, can_schedule=can_schedule)
    chat.say("ask_token_label", can_schedule=can_schedule and not chat.user.is_team)


@routes.answer("take_token_label")
def take_token_label(chat: Chat, text: str, *, can_schedule: bool) -> None:
    chat.say("new_token", token_id=tokens.create_token(chat.id, text, can_schedule=can_schedule).pk)


@routes.button("revoke_token")
def revoke(chat: Chat, token_id: int) -> None:
    token = ApiToken.objects.for_chat(chat.id).get(pk=token_id)
    if token.member != chat.member:
        chat.actor.require(Role.OWNER)
    if not token.revoked_at:
        tokens.revoke(token)
    chat.show("tokens", news="revoked", token_id=token.pk)


@routes.button("reinstate_token")
def reinstate(chat: Chat, token_id: int) -> None:
    token = tokens.tokens_of(chat.id).get(pk=token_id)
    if token.is_suspended:
        tokens.reinstate(token)
    chat.show("tokens")


@routes.button("proposals")
def turn_page(chat: Chat, flood: int, page: int) -> None:
    chat.show("proposals", flood=flood, page=page)
