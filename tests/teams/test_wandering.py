"""A team's people, and a stranger, act at random in its group. After every step its promises are checked."""

import random
import re
from html import unescape
from itertools import count

import pytest

from publishing.models import Part, Version
from tests.support.people import run_bot
from tests.teams.test_groups import database_as_text

COMMANDS = ("/draft", "/drafts", "/reviews", "/queue", "/cancel", "/status")
TIMES = ("in 2h", "tomorrow 9am", "3:15")
CONSENTING = ("approve", "publish", "slot", "at", "resolve")
MARK = re.compile(r"word\d+q")


def quoted_in(message):
    return [unescape(text) for text in re.findall(r"<blockquote>(.*?)</blockquote>", message.html, re.DOTALL)]


class Walk:
    def __init__(self, team, rng, clock):
        self.team, self.rng, self.clock = team, rng, clock
        self.numbers = count()
        self.buttons_seen = {}  # (data, message) -> the texts that the card showed then
        self.being_timed = {team.abe: [], team.olga: []}
        self.approved, self.drafted, self.log = set(), set(), []

    def step(self):
        team = self.team
        (who,) = self.rng.choices([team.wren, team.abe, team.olga, team.sam], [5, 4, 2, 1])
        moves = {self.write: 3, self.reply: 4, self.edit: 1, self.talk: 1, self.command: 1, self.wait: 1}
        moves |= {self.press_new: 14, self.press_old: 3}
        (move,) = self.rng.choices(list(moves), list(moves.values()))
        self.log.append(f"{who.name} {move.__name__}: {move(who)}")
        # Now and then, the next person acts before the bot has answered.
        if self.rng.random() < 0.8:
            run_bot()
            self.check()

    def words(self):
        return f"All about word{next(self.numbers)}q today."

    def write(self, who):
        who.chat.say(text := f"/draft {self.words()}")
        return text

    def reply(self, who):
        if messages := who.chat.messages:
            asking = [each for each in messages[-4:] if f"{who.name}, reply to" in each.text]
            text = self.rng.choice((self.words(), self.rng.choice(TIMES)))
            if text in TIMES:
                self.approved.update(self.being_timed.get(who, ()))
            who.chat.say(text, reply_to=self.rng.choice(asking or messages[-3:]))
            return text
        return None

    def edit(self, who):
        if own := [each for each in who.chat.own_messages if each.sender == who.chat.user and MARK.search(each.text)]:
            who.chat.edit(own[-1].id, MARK.sub(MARK.search(self.words())[0], own[-1].text))

    def talk(self, who):
        who.chat.say("Gossip")

    def command(self, who):
        who.chat.say(command := self.rng.choice(COMMANDS))
        return command

    def wait(self, who):
        self.clock.advance(minutes=self.rng.choice((1, 70, 200)))

    def press_new(self, who):
        self.note_buttons()
        newest = [each for each in who.chat.messages if each.buttons and "has no role" not in each.text][-1:]
        choices = [(button.data, each) for each in newest for button in each.buttons if button.data]
        # The way to a post is favoured, so that some go out.
        return self.press(
            who, choices + 3 * [each for each in choices if each[0].startswith(("ask_review", "approve"))]
        )

    def press_old(self, who):
        return self.press(who, [each for each in self.buttons_seen if each[1].chat is who.chat.profile])

    def press(self, who, choices):
        if not choices:
            return None
        data, message = choice = self.rng.choice(choices)
        if who in self.being_timed:
            if (action := data.partition(":")[0]) == "schedule":
                self.being_timed[who] += self.buttons_seen[choice]
            elif action in CONSENTING:
                self.approved.update(self.buttons_seen[choice], self.being_timed[who] if action == "at" else ())
        who.chat.press_data(data, message.id)
        return data

    def note_buttons(self):
        for message in self.team.chat.messages:
            for button in message.buttons:
                if button.data and not button.data.startswith("grant"):
                    self.buttons_seen[button.data, message] = quoted_in(message)

    def check(self):
        self.note_buttons()
        team = self.team
        assert set(team.posted) <= self.approved, "Published without an approver's consent to those words."
        consented = team.deliveries.exclude(consent_revision=None)
        assert set(consented.values_list("approver__user_id", flat=True)) <= {team.abe.id, team.olga.id}
        assert not team.drafts.filter(author__user_id=team.sam.id).exists()
        texts, versions = (model.objects.for_chat(team.id).values_list() for model in (Part, Version))
        kept = set(MARK.findall(str([*texts, *versions])))
        assert self.drafted <= kept, "Words that were in a draft cannot be got back."
        self.drafted = kept


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_whatever_a_team_does_the_promises_hold(clock, acme, bob, seed):
    walk = Walk(acme, random.Random(seed), clock)
    acme.chat.set_bot("administrator" if seed % 2 else "member")
    for step in range(120):
        if step == 60:
            acme.group.upgrade(acme.chat)
        try:
            walk.step()
        except AssertionError as error:
            error.add_note("\n".join(["The last steps:", *walk.log[-12:]]))
            raise
        clock.advance(seconds=20)
    assert acme.posted and "Gossip" not in database_as_text() and not bob.chat.messages
