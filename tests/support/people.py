"""Users as the tests meet them: through commands and Telegram updates, against the sandbox."""

import io
import json
import re
from concurrent.futures import wait
from contextlib import nullcontext, suppress
from unittest import mock

from django.core.management import CommandError, call_command
from django.db import connection
from django.utils.module_loading import import_string
from django_q.models import OrmQ

from contentbot.bot.inbox.receiving import Poller
from contentbot.bot.inbox.turns import Answering
from contentbot.bot.inbox.updates import chats_with_updates, handle_next, has_updates
from contentbot.bot.outbox.notices import deliver_answers
from contentbot.cron import due
from contentbot.jobs import queue
from contentbot.serving import looking
from publishing.models import Delivery, Draft
from publishing.networks import NETWORKS
from tenants.clients.web.http import while_waiting
from tenants.models import Connection, Tenant


def command(*args, stdin=""):
    """Run a management command and return what it printed."""
    printed = io.StringIO()
    with mock.patch("sys.stdin", io.StringIO(stdin)):
        call_command(*map(str, args), stdout=printed)
    return printed.getvalue()


def key_lines(keys):
    return "".join(f"{name}={value}\n" for name, value in keys.items())


def run_queue(name):
    """What a django-q cluster would do, in this process."""
    while task := OrmQ.objects.filter(key=name).order_by("pk").first():
        task.delete()
        _as_a_worker(import_string(task.func()), *task.args())


def run_jobs():
    while chat_ids := queue.chats_with_jobs():
        for chat_id in chat_ids:
            _as_a_worker(queue.run_next, chat_id)


def _as_a_worker(work, *args):
    previous = while_waiting.set(_outside_any_transaction)
    try:
        work(*args)
    finally:
        while_waiting.reset(previous)


def _outside_any_transaction():
    """What the gate demands of a worker's thread."""
    assert not connection.in_atomic_block, "A transaction must not stay open across a network call."
    return nullcontext()


def handle_chat(chat_id):
    """Handle all of a chat's updates, and then send the answers, however long its pace makes that."""
    calls = []
    while has_updates(chat_id):
        calls += handle_next(chat_id)
    deliver_answers(chat_id)
    with while_waiting.get()():
        wait(calls)


def handle_updates():
    poller = Poller()
    while poller.poll(seconds=0):
        pass
    for chat_id in chats_with_updates():
        handle_chat(chat_id)


def due_lines():
    return [line for network in NETWORKS for line in due.due_lines(network)]


def run_bot(*, updates=True, ticks=looking.NOW_AND_THEN):
    """What `serve` would get round to in so many ticks, in this thread and one piece of work after another."""
    if updates:
        handle_updates()
    run_jobs()
    for source in looking.work_to_look_for(Answering()):
        for key in source.find() if source.every <= ticks and source.only_if(looking.Glance()) else ():
            while source.lane.work(key) is True:
                pass


class Person:
    def __init__(self, sb, chat_id, handle, **profile):
        self.sb = sb
        self.id = chat_id
        self.x = sb.x.add_user(handle, **profile)
        self.x_keys = sb.x.issue_keys(self.x)
        self.gemini_key = sb.gemini.issue_key()
        self.heygen_key = sb.heygen.issue_key()
        self.chat = sb.telegram.chat(chat_id, first_name=handle.title())

    @classmethod
    def added(cls, sb, chat_id, handle, **profile):
        person = cls(sb, chat_id, handle, **profile)
        command("add_user", chat_id, stdin=key_lines(person.keys))
        return person

    @property
    def keys(self):
        return {**self.x_keys.as_env(), "GEMINI_API_KEY": self.gemini_key, "HEYGEN_API_KEY": self.heygen_key}

    @property
    def tenant(self):
        return Tenant.objects.get(pk=self.id)

    @property
    def drafts(self):
        return Draft.objects.for_chat(self.id).order_by("pk")

    @property
    def deliveries(self):
        return Delivery.objects.for_chat(self.id).filter(is_chosen=True).order_by("pk")

    @property
    def posts(self):
        return self.sb.x.posts_by(self.x)

    @property
    def posted(self):
        return [post.text for post in self.posts]

    @property
    def last(self):
        return self.chat.last

    @property
    def digests(self):
        return self.told("worth a look")

    def told(self, words):
        return [message for message in self.chat.messages if words in message.text]

    def run(self, name, *args, **options):
        return command(name, self.id, *args, **options)

    def watch(self, handle, *options):
        """Returns the X account, which is made if it does not exist."""
        try:
            account = self.sb.x.user(handle)
        except KeyError:
            account = self.sb.x.add_user(handle)
        self.run("watch", handle, *options)
        return account

    def schedule(self, *texts, at="now", options=()):
        self.run("add_draft", *(f"--text={text}" for text in texts), "--at", at, *options)
        return self.drafts.last()

    def set_premium(self, is_premium):
        Connection.objects.for_chat(self.id).filter(is_reader=True).update(limits={"is_premium": is_premium})

    def cycle(self):
        """Returns the steps by name."""
        printed = io.StringIO()
        with suppress(CommandError):
            call_command("run_user_cron", str(self.id), "--json", stdout=printed)
        return {step["name"]: step for step in json.loads(printed.getvalue())["steps"]}

    def say(self, text):
        self.chat.say(text)
        run_bot()
        return self.last

    def press(self, label, message=None):
        """If a card keeps that button in a menu, the menu is opened first, as a person would."""
        card = self._card_without(label, message)
        for menu in ("accounts", "more") if label.startswith(("+ ", "✓ ", "Tailor")) else ("more",):
            if card and (opened := self._open(card, menu)):
                if _has(opened, label):
                    offered = labels(opened)
                    card = self._tap_on(opened, label)
                    if labels(card) == offered or "Tailor" in labels(card):
                        self._tap_on(card, "‹ Back")
                    return self.last
                card = self._tap_on(opened, "‹ Back")
                message = message and card
        self.chat.press(label, message)
        run_bot()
        return self.last

    def _tap_on(self, card, label):
        """Returns the card, which is a new message if it could not be edited."""
        self.chat.press(label, card)
        run_bot()
        return self.chat.by_id.get(card.id, self.last)

    def _open(self, card, menu):
        opener = _opener(card, menu)
        return opener and self._tap_on(card, opener.label)

    def _card_without(self, label, message):
        """The newest card with a menu, unless it or a newer message has the button, or it is not a card's at all."""
        messages = [self.chat.by_id[getattr(message, "id", message)]] if message else self.chat.messages[::-1]
        holder = next((each for each in messages if _has(each, label)), None)
        if holder and not any((each.data or "").startswith(("menu:", "edit:", "undelete:")) for each in holder.buttons):
            return None
        newer = messages[: messages.index(holder)] if holder else messages
        return next((each for each in newer if _opener(each, "more") or _opener(each, "accounts")), None)


def _has(message, label):
    return any(button.data and label in button.label for button in message.buttons)


def _opener(card, menu):
    return next((each for each in card.buttons if re.fullmatch(f"menu:.*:{menu}", each.data or "")), None)


def labels(message):
    return [button.label for button in message.buttons]


def do(person, *steps):
    """Bytes are sent as a photo, a text that starts with ">" is typed, and anything else is a button."""
    for step in steps:
        if isinstance(step, bytes):
            person.chat.send_photo(step)
            run_bot()
        elif step.startswith(">"):
            person.say(step[1:])
        else:
            person.press(step)
    return person.last
