"""Random timelines under random faults: every worthwhile post reaches the right user, once."""

import random
from collections import Counter
from dataclasses import dataclass

import pytest

from contentbot.cron import coordinator
from tests.people import run_bot
from twitter.models import Digest, Tweet

FAULTS = ("error", "error_after", "rate_limit", "drop", "lose_reply", "garbage")


@dataclass
class Item:
    """A lone post or a thread. Each of its texts names it and carries its score."""

    name: str
    score: int
    posts: list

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


def announcements(person):
    """How often each item was in a new message, turning every page as the user would."""
    seen = Counter()
    for digest in person.digests:
        pages = [digest.text]
        while any(button.label == "More ›" for button in digest.buttons):
            person.press("More ›", digest)
            pages.append(digest.text)
        seen.update({word for page in pages for word in page.split() if word.startswith(("item-", "chatter"))})
    return seen


@pytest.mark.parametrize("seed", range(6))
def test_every_worthwhile_post_is_announced_once_to_the_right_user(sb, ada, bob, clock, settings, seed):
    dice = random.Random(seed)
    settings.DIGEST_PAGE_SIZE = 10
    sb.x.max_page = 5
    sb.x.honours_exclude = seed % 3 != 0
    sb.x.exclude_keeps_self_replies = settings.X_EXCLUDE_KEEPS_SELF_REPLIES = seed % 2 == 0
    watched = {ada: {ada.watch("shared"), ada.watch("for_ada")}, bob: {bob.watch("shared"), bob.watch("for_bob")}}
    timelines = Timelines(sb, dice, [sb.x.user(handle) for handle in ("shared", "for_ada", "for_bob")])

    def cycle():
        coordinator.run_users(ada.id, bob.id)
        clock.advance(minutes=dice.choice([5, 15, 40]))
        run_bot(updates=False)

    sb.chaos(0.25, seed, kinds=FAULTS)
    for _ in range(8):
        for _ in range(dice.randint(1, 7)):
            timelines.step()
        cycle()
    sb.heal()
    for _ in range(3):
        clock.advance(minutes=31)
        cycle()

    assert not Tweet.unscoped.filter(Tweet.UNFINISHED)
    for person, accounts in watched.items():
        items = [item for item in timelines.items if item.posts[0].author in accounts]
        scored = Tweet.objects.for_chat(person.id).exclude(score=None).values_list("first_id", "score")
        assert dict(scored) == {item.posts[0].history[0]: item.score for item in items}

        sends = [call for call in sb.calls("telegram", "sendMessage") if call.json["chat_id"] == person.id]
        lost_replies = sum(call.applied and call.fault is not None for call in sends)
        seen = announcements(person)
        assert set(seen) == {item.name for item in items if item.score >= 6}
        assert len(person.digests) - lost_replies == Digest.objects.for_chat(person.id).count()
        assert lost_replies or set(seen.values()) <= {1}
