"""Teaching the voice from pasted posts."""

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from publishing.writer import voice
from tenants.context import Context


@routes.button("examples")
def ask_for_examples(chat: Chat) -> None:
    chat.expect(take_examples)
    chat.say("ask_examples", has_some=bool(voice.voice_of(chat.id).examples))


@routes.answer("take_examples")
def take_examples(chat: Chat, text: str) -> None:
    chat.later(learn_from_examples, text=text)


@routes.job("learn_from_examples")
def learn_from_examples(chat: Chat, context: Context, *, text: str) -> None:
    voice.learn_from_examples(context, text)
    chat.show("voice")


@routes.button("forget_examples")
def forget_examples(chat: Chat) -> None:
    voice.forget_examples(chat.id)
    chat.show("voice")
