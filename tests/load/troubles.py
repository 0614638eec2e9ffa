"""The slow troubles of a soak. Each acts on a few users, and judges its own promise."""

import re
import time
from decimal import Decimal
from pathlib import Path

from tenants.models import Tenant
from twitter.models import Source

# A post that was already on its way may land this long after a /pause.
PAUSE_GRACE_SECONDS = 2
PAUSE_SECONDS = 20
FLOOD_MESSAGES = 40
BUDGET = Decimal("0.50")
WRITES = {"x": "POST /2/tweets$", "bluesky": "applyWrites", "mastodon": "POST /api/v1/statuses$"}
STALL_WORDS = "has not moved"
ASK_EVERY_SECONDS = 5
# Time for the leases of two pollers that are killed in a row to run out, and for a few faults.
LONGEST_SILENCE_SECONDS = 60


class Clock:
    """Steps the product's clock, while the sandbox and the database keep the true time."""

    def __init__(self, home):
        self._file = Path(home, "clock")
        self.lead_by(0)

    def environment(self):
        return {"PYTHONPATH": str(Path(__file__).with_name("stepped")), "SOAK_CLOCK": str(self._file)}

    def lead_by(self, seconds):
        written = self._file.with_suffix(".new")
        written.write_text(str(seconds))
        written.replace(self._file)


class Pauses:
    """Users who pause and resume. The first floods the bot before each pause."""

    def __init__(self, sb, members, dice):
        self.sb, self.members, self._dice = sb, members, dice
        self.spans = []
        self._paused_at = {}

    def live_a_second(self):
        for member in self.members:
            if member in self._paused_at:
                if time.time() - self._paused_at[member] > PAUSE_SECONDS:
                    self._resume(member)
            elif self._dice.random() < 1 / PAUSE_SECONDS:
                for _ in range(FLOOD_MESSAGES if member is self.members[0] else 0):
                    member.chat.say("/status")
                member.chat.say("/pause")
                self._paused_at[member] = time.time()

    def end(self):
        for member in self.members:
            self._resume(member)

    def _resume(self, member):
        if member in self._paused_at:
            self.spans.append((member, self._paused_at.pop(member), time.time()))
        member.chat.say("/resume")

    def ignored(self):
        fetches = self.sb.calls("telegram", "/getUpdates")
        posts = [call for network, pattern in WRITES.items() for call in self.sb.calls(network, pattern)]
        posts += [call for call in self.sb.calls("telegram", "/sendMessage") if (call.caller or 0) < 0]
        for member, start, end in self.spans:
            binding_from = _fetchable_at(fetches, start) + PAUSE_GRACE_SECONDS
            for post in posts:
                if f"<for:{member.id}>" in str(post.json) and binding_from < post.at < end:
                    yield (
                        member.id,
                        post.service,
                        re.findall(r"Draft \d part \d", str(post.json))[0],
                        f"{post.at - start:.1f} s after /pause",
                    )


def _fetchable_at(fetches, said_at):
    """At once, unless the fetch under way was made to fail: then at the next that was not."""
    earlier = [fetch for fetch in fetches if fetch.at <= said_at]
    later = [fetch for fetch in fetches if fetch.at > said_at]
    for fetch in (*earlier[-1:], *later):
        if not fetch.fault:
            return max(said_at, fetch.at)
        if fetch.fault == "malformed":  # the command itself may have been spoiled
            break
    return float("inf")


class Spenders:
    """Users with a small budget, whose accounts post far more than it covers."""

    def __init__(self, sb, members):
        self.sb, self.members = sb, members
        Tenant.objects.filter(chat_id__in=[member.id for member in members]).update(budget=BUDGET)

    def live_a_second(self):
        for member in self.members:
            for account in member.watches[:-1]:
                self.sb.x.post(account, "Chatter [score 3]")

    def spent(self, member):
        return self.sb.x.bill(member.x) + self.sb.gemini.bill(member.gemini_key)

    def overspent(self):
        return ((member.id, self.spent(member)) for member in self.members if self.spent(member) > BUDGET)


class Stalls:
    """Two users for whom a service answers, but never usefully: one's model, and the other's timelines."""

    def __init__(self, sb, members):
        self.sb, self.members = sb, members
        for member in members:
            sb.x.post(member.watches[0], "Never shown [score 8]")

    def begin(self):
        unscored, unread = self.members
        self.sb.fail("gemini", "generateContent", "garbage", times=None, caller=unscored.gemini_key)
        self.sb.fail("x", "GET", "garbage", times=None, caller=unread.x.id)

    def untold(self):
        return (member.id for member in self.members if not any(STALL_WORDS in m.text for m in member.chat.messages))


class Asker:
    """A user who keeps saying /help, and says it again if no answer comes."""

    def __init__(self, member):
        # So that every message is an answer.
        Source.objects.for_chat(member.id).delete()
        self._chat = member.chat
        self._seen = self._said_at = 0
        self._waiting_since = None
        self.waits = []

    def live_a_second(self):
        now, answers = time.time(), self._chat.messages[self._seen :]
        self._seen += len(answers)
        if answers and self._waiting_since:
            self.waits.append(answers[0].at - self._waiting_since)
            self._waiting_since = None
        if now - self._said_at > ASK_EVERY_SECONDS:
            self._chat.say("/help")
            self._said_at, self._waiting_since = now, self._waiting_since or now

    def left_waiting(self):
        so_far = [self._said_at - self._waiting_since] if self._waiting_since else []
        return (f"{wait:.0f} s" for wait in self.waits + so_far if wait > LONGEST_SILENCE_SECONDS)
