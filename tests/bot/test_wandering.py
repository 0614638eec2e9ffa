"""Two users wander through the bot at random, and after every step its promises are checked.

Everything that they write has a word of its own, such as `ada12q`, by which it is followed.
"""

import random
import re
from itertools import count

import pytest

from contentbot.bot.models import Conversation
from publishing.models import Delivery, Part, Version
from tenants.models import Notice
from tests.support.accounts import Elsewhere
from tests.support.media_samples import jpeg
from tests.support.people import do, run_bot

COMMANDS = ("/help", "/drafts", "/queue", "/status", "/settings", "/cancel", "/why", "/video", "/voice", "/resume")
ANSWERS = ("in 2h", "tomorrow 9am", "3:15", "make it shorter", "Lisbon", "7")
CONFIRMING = ("publish", "slot", "at", "resolve")
STEPS = 120
MARK = re.compile(r"(?:ada|bob)\d+q")


class Wanderer:
    def __init__(self, person, rng, clock, elsewhere=None):
        self.elsewhere = elsewhere
        self.person, self.chat, self.rng, self.clock = person, person.chat, rng, clock
        self.numbers = count()
        self.buttons_seen = {}  # (data, message id) -> what the card said then
        self.being_scheduled = []
        self.confirmed = []
        self.drafted = set()
        self.posts_checked = set()
        self.log = []

    def words(self):
        filler = "And then some more of it. " * self.rng.choice((0, 0, 0, 1, 14))
        return f"{filler}About {self.person.x.handle}{next(self.numbers)}q today."

    def step(self):
        moves = {
            self.write: 4,
            self.answer: 2,
            self.reply: 2,
            self.edit: 2,
            self.send_photos: 1,
            self.command: 2,
            self.press_new: 14,
            self.press_old: 3,
            self.wait: 1,
        }
        (move,) = self.rng.choices(list(moves), list(moves.values()))
        was_asked, before = Conversation.objects.for_chat(self.person.id).exists(), self.screen()
        done = move()
        self.log.append(f"{move.__name__}: {done}")
        run_bot()
        if done:
            assert self.screen() != before, "The bot did not respond."
            self.check_way_on()
        if move in (self.write, self.reply, self.send_photos) and not was_asked and MARK.search(done or ""):
            self.check_was_taken(done)

    def write(self):
        self.chat.say(text := self.words())
        return text

    def answer(self):
        self.confirmed += self.being_scheduled
        self.chat.say(text := self.rng.choice(ANSWERS))
        return text

    def reply(self):
        if self.chat.messages:
            self.chat.say(text := self.words(), reply_to=self.rng.choice(self.chat.messages[-4:]))
            return text
        return None

    def edit(self):
        if own := [message for message in self.chat.own_messages if MARK.search(message.text)]:
            message = self.rng.choice(own[-4:])
            # What was agreed to before the correction no longer counts.
            (mark,) = MARK.findall(message.text)
            if self.person.drafts.filter(parts__text__contains=mark).count() == 1:
                self.confirmed = [card for card in self.confirmed if mark not in card]
            self.chat.edit(message.id, text := message.text.replace(mark, MARK.search(self.words())[0]))
            return f"{mark} to {text}"
        return None

    def send_photos(self):
        album = self.rng.choice((None, len(self.log)))
        captions = [self.rng.choice(("", self.words())) for _ in range(1 if album is None else 2)]
        for caption in captions:
            self.chat.send_photo(jpeg(), caption=caption, album=album)
        return f"photos {captions}"

    def command(self):
        self.chat.say(command := self.rng.choice(COMMANDS))
        return command

    def press_new(self):
        newest = [message for message in self.chat.messages if any(button.data for button in message.buttons)][-1:]
        return self.press([(button.data, each.id) for each in newest for button in each.buttons if button.data])

    def press_old(self):
        return self.press(list(self.buttons_seen))

    def press(self, choices):
        if not choices:
            return None
        data, message_id = choice = self.rng.choice(choices)
        if (action := data.split(":")[0]) == "schedule":
            self.being_scheduled.append(self.buttons_seen[choice])
        elif action in CONFIRMING:
            self.confirmed += [self.buttons_seen[choice], *(self.being_scheduled if action == "at" else ())]
        self.chat.press_data(data, message_id)
        return data

    def wait(self):
        self.clock.advance(minutes=self.rng.choice((1, 70, 200, 500)))

    def screen(self):
        return [(message.id, message.edits) for message in self.chat.messages], len(self.chat.toasts)

    def kept(self):
        """The marks in drafts, deleted ones included, and in what Undo can bring back."""
        texts = Part.objects.for_chat(self.person.id).values_list("text")
        versions = Version.objects.for_chat(self.person.id).values_list("content")
        own_texts = Delivery.objects.for_chat(self.person.id).values_list("own_texts")
        return set(MARK.findall(str([*texts, *versions, *own_texts])))

    def check_was_taken(self, text):
        waiting = [button for message in self.chat.messages[-8:] for button in message.buttons]
        is_asked_about = any((button.data or "").startswith("use_words") for button in waiting)
        assert is_asked_about or set(MARK.findall(text)) <= self.kept(), "Typed words went nowhere."

    def check_way_on(self):
        last = self.chat.last
        is_asking = Conversation.objects.for_chat(self.person.id).exists()
        assert last.buttons or is_asking or re.search(r"(?<!\S)/[a-z]+", last.text), f"A dead end: {last}"

    def check(self):
        for message in self.chat.messages:
            assert all(mark.startswith(self.person.x.handle) for mark in MARK.findall(message.text))
            for button in message.buttons:
                if button.data:
                    self.buttons_seen[button.data, message.id] = message.text
        for post in self.person.posts + (self.elsewhere.skeets + self.elsewhere.toots if self.elsewhere else []):
            if post.url not in self.posts_checked:
                self.posts_checked.add(post.url)
                text = re.sub(r"\s*https://t\.co/\w+", "", post.text)
                assert any(text in card for card in self.confirmed), f"Published without consent: {text}"
        kept = self.kept()
        assert self.drafted <= kept, "Words that were in a draft cannot be got back."
        self.drafted = kept
        notices = Notice.objects.for_chat(self.person.id)
        assert not notices.filter(kind__in=["crashed", "undeliverable", "unreadable_update"]).exists()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3, 7))
def test_whatever_users_do_the_promises_hold(clock, ada, bob, seed):
    rng = random.Random(seed)
    # Every other time, Ada posts to all three networks.
    elsewhere = None if seed % 2 else Elsewhere(ada)
    if elsewhere:
        do(ada, ">To begin with", "+ Bluesky", "+ Mastodon")
    wanderers = [Wanderer(ada, rng, clock, elsewhere), Wanderer(bob, rng, clock)]
    for _ in range(STEPS):
        (wanderer,) = rng.choices(wanderers, (4, 1))
        try:
            wanderer.step()
            for each in wanderers:
                each.check()
        except AssertionError as error:
            error.add_note("\n".join(["The last steps:", *wanderer.log[-12:]]))
            raise
        clock.advance(seconds=20)
    assert wanderers[0].drafted
