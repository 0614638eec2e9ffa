"""Deciding what one update means. No network call is made from here: that is for jobs."""

from django.db import InterfaceError, OperationalError, transaction

from contentbot.bot import routes
from contentbot.bot.chat import Chat, Question
from contentbot.bot.failures import explain
from contentbot.bot.handlers import files, keys, models, writing
from contentbot.bot.incoming import Incoming


def dispatch(chat: Chat, incoming: Incoming) -> None:
    try:
        question = chat.open_question()
        is_secret = erase_if_secret(chat, incoming, question)
        if incoming.kind == "edited_message":
            return
        # A failure undoes the whole turn, so a question that was answered badly stays open.
        with transaction.atomic():
            chat.question = question
            if question:
                chat.close_question()
            if not is_secret:
                _route(chat, incoming)
            elif not models.receive(chat, incoming.text):
                keys.receive(chat, incoming.text)
    except (InterfaceError, OperationalError):
        raise
    except Exception as error:
        explain(chat, error)


def erase_if_secret(chat: Chat, incoming: Incoming, question: Question | None) -> bool:
    is_secret = keys.holds_secret(incoming, question) or models.holds_secret(incoming, question)
    if is_secret and incoming.message_id:
        chat.erase(incoming.message_id)
    return is_secret


def _route(chat: Chat, incoming: Incoming) -> None:
    question = chat.question
    if incoming.kind == "callback_query":
        if press := routes.parse_press(incoming.button_data):
            handler, args = press
            chat.interrupt()
            handler(chat, *args)
        else:
            chat.say("gone")
    elif incoming.command:
        name, rest = incoming.command
        chat.interrupt()
        routes.commands.get(name, _unknown_command)(chat, rest)
    elif incoming.file:
        files.receive(chat, incoming, incoming.file)
    elif not incoming.text.strip():
        if question:
            chat.reopen(question)
        chat.say("unsupported")
    elif question and question.name in routes.answers:
        routes.answers[question.name](chat, incoming.text, **question.state)
    else:
        writing.receive(chat, incoming.text, hidden_links=incoming.hidden_links)


def _unknown_command(chat: Chat, _: str) -> None:
    chat.say("unknown_command")
