"""Random timelines under random faults: every worthwhile post reaches the right user, once."""

import random
import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest
from django.db.models import BigIntegerField
from django.db.models.functions import Cast

from contentbot.cron import coordinator
from tests.support.people import run_bot
from twitter.models import Digest
from twitter.models import Item as Stored

FAULTS = ("error", "error_after", "rate_limit", "drop", "lose_reply", "garbage")
NAME = re.compile(r"item-\d+\.|chatter")


@dataclass
class Item:
    """A lone post or a thread. Each of its texts names it and carries its score."""

    name: str
    score: int
    posts: list
    source: object = None

    @property
    def text(self):
        return f"{self.name} [score {self.score}]"


class Timelines:
    def __init__(self, sb, dice, accounts):
        self.x, self.dice, self.accounts = sb.x, dice, accounts
        self.stranger = sb.x.add_user("stranger")
        self.items = []

    def step(self):
        moves = [self.post, self.burst, self.add_part, self.edit, self.chatter]
        self.dice.choices(moves, [4, 1, 4, 2, 2] if self.items else [1, 0, 0, 0, 0])[0]()

    def post(self, account=None, scores=(2, 5, 6, 9)):
        item = Item(f"item-{len(self.items)}.", self.dice.choice(scores), [])
        item.posts.append(self.x.post(account or self.dice.choice(self.accounts), item.text))
        self.items.append(item)

    def burst(self):
        account = self.dice.choice(self.accounts)
        for _ in range(self.dice.randint(6, 14)):
            self.post(account, scores=(2, 2, 2, 7))

    def add_part(self):
        item = self.dice.choice(self.items[-8:])
        item.posts.append(self.x.post(item.posts[0].author, item.text, reply_to=item.posts[-1]))

    def edit(self):
        item = self.dice.choice(self.items[-8:])
        index = self.dice.randrange(len(item.posts))
        if len(item.posts[index].history) < 5:
            item.posts[index] = self.x.edit(item.posts[index], f"Edited: {item.text}")

    def chatter(self):
        root = self.dice.choice(self.items).posts[0]
        question = self.x.post(self.stranger, "chatter [score 10]", reply_to=root)
        answer = self.x.post(root.author, "chatter [score 10]", reply_to=question)
        self.x.post(root.author, "more chatter [score 10]", reply_to=answer)
        self.x.repost(root.author, question)


class Source:
    """Something free to watch. Whatever it says that must never be announced is called chatter."""

    def __init__(self, dice, everyones_items):
        self.dice, self._everyones_items = dice, everyones_items

    @property
    def items(self):
        return [item for item in self._everyones_items if item.source is self]

    def step(self):
        self.dice.choice([self.post, self.post, self.burst, *self.moves] if self.items else [self.post])()

    def post(self, scores=(2, 5, 6, 9)):
        item = Item(f"item-{len(self._everyones_items)}.", self.dice.choice(scores), [], self)
        item.posts.append(self.publish(item.text))
        self._everyones_items.append(item)

    def burst(self):
        for _ in range(self.dice.randint(4, 8)):
            self.post(scores=(2, 2, 7))


class Account(Source):
    """On Bluesky or Mastodon."""

    def __init__(self, dice, everyones_items, network, name, repost):
        super().__init__(dice, everyones_items)
        self.network, self.repost = network, repost
        self.user, self.stranger = network.add_user(name), network.add_user(f"not{name}")
        self.address = self.user.url
        self.moves = [self.add_part, self.add_part, self.chatter]
        self.publish("chatter from before [score 10]")

    def publish(self, text, **options):
        return self.network.post(self.user, text, **options)

    def add_part(self):
        item = self.dice.choice(self.items[-4:])
        item.posts.append(self.publish(item.text, reply_to=item.posts[-1]))

    def chatter(self):
        own_post = self.dice.choice(self.items).posts[0]
        question = self.network.post(self.stranger, "chatter [score 10]", reply_to=self.dice.choice([own_post, None]))
        answer = self.publish("chatter [score 10]", reply_to=question)
        self.publish("more chatter [score 10]", reply_to=answer)
        self.repost(self.user, self.dice.choice([question, own_post]))


class Blog(Source):
    """A feed whose entries all have the same flaw, such as `id=None`."""

    def __init__(self, dice, everyones_items, feed, **flaw):
        super().__init__(dice, everyones_items)
        self.feed, self.flaw, self.address = feed, flaw, feed.url
        self.moves = [self.trim, self.bring_back]
        self.gone = []
        # The change that each entry has had since it was last fetched. With both, it is rightly a new item.
        self.changes = {}
        # An entry that is edited or renumbered can be known again only by what stays the same.
        has_own_ids, has_links = "id" not in flaw, "link" not in flaw
        if has_own_ids or has_links:
            self.moves.append(self.edit)
        if has_own_ids and has_links:
            self.moves.append(self.change_ids)
        if "at" not in flaw:
            self.moves.append(self.backdate)
        self.served = {self.publish(f"chatter from before, number {number} [score 10]") for number in range(3)}

    def publish(self, text):
        return self.feed.add(text, "<p>Some words.</p>", **self.flaw)

    def edit(self):
        entry = self.dice.choice(self.feed.entries)
        if self.changes.setdefault(entry, "edited") != "edited":
            return
        entry.title, entry.text = f"Edited: {entry.title}", "<p>Other words.</p>"
        if entry.at and entry.at.year == datetime.now(UTC).year:
            entry.at = datetime.now(UTC)

    def change_ids(self):
        if "edited" in self.changes.values():
            return
        for entry in self.feed.entries:
            entry.id += "-moved"
            self.changes[entry] = "renumbered"

    def trim(self):
        """An entry that comes and goes between two fetches is nobody's to find, so those stay."""
        dropped = [entry for entry in self.feed.entries[1:] if entry in self.served]
        self.feed.entries[:] = [entry for entry in self.feed.entries if entry not in dropped]
        self.gone += dropped

    def bring_back(self):
        self.feed.entries[:0], self.gone = self.gone, []

    def backdate(self):
        self.post()
        self.feed.entries[0].at = datetime.now(UTC) - timedelta(days=700)


class Readers:
    """Runs the users' cycles, and knows which of their messages Telegram took without saying so."""

    def __init__(self, sb, clock, dice, *people):
        self.sb, self.clock, self.dice, self.people = sb, clock, dice, people
        self.unacknowledged = []

    def note(self, request, phase):
        if phase == "after" and request.fault and request.path.endswith("/sendMessage"):
            self.unacknowledged.append(self.sb.telegram.chat(request.json["chat_id"]).last)

    def cycle(self):
        coordinator.run_users(*(person.id for person in self.dice.sample(self.people, len(self.people))))
        self.clock.advance(minutes=self.dice.choice([5, 15, 40]))
        run_bot(updates=False)

    def recover(self, cycles, **wait):
        self.sb.heal()
        for _ in range(cycles):
            self.clock.advance(**wait)
            self.cycle()
        assert not Stored.unscoped.filter(Stored.UNFINISHED)

    def assert_told_once(self, person, items):
        """A message whose reply was lost is sent again, so that copy is the one repeat that is not counted."""
        digests = [sent for sent in person.digests if not any(sent is lost for lost in self.unacknowledged)]
        assert len(digests) == Digest.objects.for_chat(person.id).count()
        assert announcements(person, digests) == {item.name: 1 for item in items if item.score >= 6}


def announcements(person, digests):
    """How many of the digests each item was in, turning every page as the user would."""
    seen = Counter()
    for digest in digests:
        pages = [digest.text]
        while any(button.label == "More ›" for button in digest.buttons):
            person.press("More ›", digest)
            pages.append(digest.text)
        seen.update({name for page in pages for name in NAME.findall(page)})
    return dict(seen)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_every_worthwhile_post_is_announced_once_to_the_right_user(sb, ada, bob, clock, settings, seed):
    dice = random.Random(seed)
    settings.DIGEST_PAGE_SIZE = 10
    sb.x.max_page = 5
    sb.x.honours_exclude = seed % 3 != 0
    sb.x.exclude_keeps_self_replies = settings.X_EXCLUDE_KEEPS_SELF_REPLIES = seed % 2 == 0
    watched = {ada: {ada.watch("shared"), ada.watch("for_ada")}, bob: {bob.watch("shared"), bob.watch("for_bob")}}
    timelines = Timelines(sb, dice, [sb.x.user(handle) for handle in ("shared", "for_ada", "for_bob")])
    readers = Readers(sb, clock, dice, ada, bob)
    sb.on_request = readers.note

    sb.chaos(0.25, seed, kinds=FAULTS)
    for _ in range(8):
        for _ in range(dice.randint(1, 7)):
            timelines.step()
        readers.cycle()
    readers.recover(3, minutes=31)

    for person, accounts in watched.items():
        items = [item for item in timelines.items if item.posts[0].author in accounts]
        scored = (
            Stored.objects.for_chat(person.id).exclude(score=None).values_list(Cast("key", BigIntegerField()), "score")
        )
        assert dict(scored) == {item.posts[0].history[0]: item.score for item in items}
        readers.assert_told_once(person, items)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [10, 20, 5, 6, 7])
def test_every_worthwhile_item_of_a_free_source_is_announced_once(sb, ada, bob, clock, settings, seed):
    dice, everything = random.Random(seed), []
    settings.DIGEST_PAGE_SIZE = 10
    sb.bluesky.max_page = sb.mastodon.max_page = 10
    flaws = [{}, {"at": None}, {"id": None}, {"id": "one for all"}, {"link": None}]
    flaws.append({"id": None, "link": None, "at": None})
    blogs = [
        Blog(dice, everything, sb.web.feed(f"/blog-{number}.xml", format=dice.choice(["rss", "atom", "json"])), **flaw)
        for number, flaw in enumerate(flaws)
    ]
    for blog in blogs:
        blog.feed.sends_validators = dice.random() < 0.7
    accounts = [
        Account(dice, everything, sb.bluesky, "sky.test", sb.bluesky.repost),
        Account(dice, everything, sb.mastodon, "toot", sb.mastodon.boost),
    ]
    sources = dice.sample(blogs + accounts, len(blogs + accounts))
    watched = {ada: sources[1:], bob: sources[:-1]}
    clock.advance(minutes=1)
    for person, theirs in watched.items():
        person.run("watch", *(source.address for source in theirs))
    readers = Readers(sb, clock, dice, ada, bob)

    def note(request, phase):
        readers.note(request, phase)
        for blog in blogs:
            if phase == "after" and not request.fault and blog.address == sb.web.url + request.path:
                blog.served.update(blog.feed.entries)
                blog.changes = {entry: change for entry, change in blog.changes.items() if entry in blog.gone}

    sb.on_request = note
    sb.chaos(0.15, seed, kinds=FAULTS)
    for turn in range(10):
        if turn == 3:
            sb.fail("web", dice.choice(blogs).address.removeprefix(sb.web.url), (404, {}), times=3)
            sb.fail(dice.choice(["bluesky", "mastodon"]), "", "error", times=3)
        clock.advance(seconds=1)
        for source in dice.choices(blogs + accounts * 2, k=dice.randint(4, 14)):
            source.step()
        readers.cycle()
    # Past the longest back-off. Mastodon's short pages are read one a cycle.
    readers.recover(8, hours=6, minutes=1)

    for person, theirs in watched.items():
        items = [item for item in everything if item.source in theirs]
        scored = Stored.objects.for_chat(person.id).exclude(score=None)
        stored = Counter((NAME.search(row.whole_text)[0], row.score, len(row.thread)) for row in scored)
        written = Counter((item.name, item.score, len(item.posts)) for item in items)
        assert (stored - written, written - stored) == ({}, {})
        readers.assert_told_once(person, items)
