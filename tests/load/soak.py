"""`make soak`: the promises under faults, kills, clock steps and pauses, judged from the sandbox's records."""

import argparse
import random
import re
import time
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import psutil
from django.db import Error as DatabaseError
from django.db import connection
from django.forms import model_to_dict
from django.utils import timezone

from contentbot.sandbox.faults import CHAOS_KINDS
from publishing.drafts.edit import create_draft
from publishing.media.attaching import put_on, stored
from publishing.models import Delivery, Draft
from publishing.schedule.scheduling import schedule
from tenants.models import Tenant
from tests.load.crowd import connect_everywhere, gather
from tests.load.cycle import LATENCY
from tests.load.hosts import hosts
from tests.load.reporting import percentile, progress, report, require
from tests.load.stage import stage, start_cycle
from tests.load.teams import Teams
from tests.load.troubles import BUDGET, Asker, Clock, Pauses, Spenders, Stalls
from tests.support.media_samples import png

# The product's own waits, shortened so that the run takes minutes.
HURRIED = {
    "HTTP_TIMEOUT_SECONDS": "3",
    "ATTEMPT_SECONDS": "15",
    "LOOK_AGAIN_SECONDS": "10",
    "CYCLE_SECONDS": "40",
    "STALE_AFTER_SECONDS": "15",
    "THREAD_QUIET_MINUTES": "0.2",
    "DIGEST_PAGE_SIZE": "10",
}
FAULT_RATE = 0.1
FAULT_KINDS = (*CHAOS_KINDS, "drip", "drip_headers", "nulls", "malformed")
# How long a hang or a drip lasts and a rate limit asks for: longer than the product waits for X or Telegram.
FAULT_SECONDS = 4
CYCLE_EVERY_SECONDS = 30
KILL_EVERY_SECONDS = 6
DRAFT_SIZES = (3, 1, 1)
# On two hosts this draft has a picture, which only the bucket holds.
WITH_PICTURE = 2
POSTS_EACH = 4
# A receipt's button that starts with a hand opens the question about one account.
RESENDS = ("✋", "Send again", "Resume")
IS_THERE = "It is there"
ABOUT_BLUESKY = re.compile(r"^✋ [^:\n]*Bluesky.*|Bluesky never answered", re.MULTILINE)
# How far the product's clock is ahead, from each share of the faulty time on.
CLOCK_LEADS = {0.2: -10, 0.35: 20, 0.6: 0, 0.85: 3600, 0.95: 0}
LEFT_FIELDS = ("chat", "connection", "status", "due_at", "backoff_until", "waiting_since", "last_error")
# Past when a stall is told, and short of when the built-in ranking stands in for a model.
STALL_HOURS = 4
STALL_SECONDS = 120


class Soak:
    def __init__(self, staged, *, users, seconds, seed):
        self.sb, self.postgres, self.seconds, self.dice = staged.sb, staged.postgres, seconds, random.Random(seed)
        self.sb.latency.update(LATENCY)
        self.sb.keep_requests = True
        shared = self.sb.x.add_user("shared")
        *self.everyone, asker = gather(self.sb, users + 5, accounts_each=3, shared=[shared])
        self.crowd = self.everyone[:users]
        connect_everywhere(self.sb, self.crowd, with_channel=True)
        self.teams = Teams(self.sb, max(2, users // 10), self.dice)
        self.clock = Clock(staged.home)
        self._picture = Path(staged.home, "picture.png")
        self._picture.write_bytes(png())
        self.pauses = Pauses(self.sb, self.crowd[: max(2, users // 10)], self.dice)
        self.asker = Asker(asker)
        self.spenders = Spenders(self.sb, self.everyone[-4:-2])
        self.stalls = Stalls(self.sb, self.everyone[-2:])
        # What is posted during a pause is never read.
        self.readers = self.crowd[len(self.pauses.members) :]
        self.events = Counter()
        self.drafts = {member: [] for member in self.crowd}
        self.posts = []
        self.stranded = []
        self._pressed = {}
        # The texts that a user has said are in their channel. The bot never learns their links.
        self._seen_by_hand = set()
        self._unposted = [shared] * 2 + [
            self.dice.choice(member.watches[:-1]) for member in self.readers for _ in range(POSTS_EACH)
        ]
        self.dice.shuffle(self._unposted)

    def run(self, hosts, *, recovery_seconds):
        is_shared = len(hosts.serves) > 1
        for member in self.crowd:
            for number, size in enumerate(DRAFT_SIZES):
                texts = [f"Draft {number} part {part} <for:{member.id}>" for part in range(size)]
                at = timezone.now() + timedelta(seconds=self.dice.uniform(5, self.seconds - 10))
                if is_shared and number == WITH_PICTURE:
                    self._schedule_with_picture(member, texts, at)
                else:
                    member.schedule(texts, at)
                self.drafts[member].append(texts)
        self.sb.chaos(FAULT_RATE, self.dice.randrange(2**32), FAULT_KINDS, seconds=FAULT_SECONDS)
        self.stalls.begin()
        leads = {int(share * self.seconds): lead for share, lead in CLOCK_LEADS.items()}
        for second in range(self.seconds):
            self._live_a_second(second)
            self.pauses.live_a_second()
            self.spenders.live_a_second()
            self.teams.live_a_second()
            if second in leads:
                self.clock.lead_by(leads[second])
                self.events["Clock steps"] += 1
            self._post(len(self._unposted) // (self.seconds - second))
            if self.dice.random() < 1 / KILL_EVERY_SECONDS:
                self._kill_a_worker(hosts)
            if second == self.seconds // 2 and is_shared:
                hosts.kill_one_for_good()
                self.events["Hosts killed for good"] += 1
            if second == self.seconds * 2 // 3:
                self.teams.upgrade_one()
                self.postgres.restart()
                self.events["Database restarts"] += 1
        self.sb.heal()
        self.stalls.begin()
        self.pauses.end()
        self.events["Pauses"] = len(self.pauses.spans)
        self.events["Requests while the faults lasted"] = len(self.sb.requests)
        self.events["Requests that were made to fail"] = sum(bool(request.fault) for request in self.sb.requests)
        for second in range(self.seconds, self.seconds + recovery_seconds):
            self._live_a_second(second)
            if not any(self.unreceipted()) and not any(self.unannounced()) and not any(self.unscored()):
                break
        # Now, because the step ahead would free a draft that an earlier step had stranded.
        self.stranded = list(self.unreceipted())
        for delivery in Delivery.unscoped.filter(chat_id__gt=0).exclude(status=Draft.Status.PUBLISHED):
            progress(f"Left: {model_to_dict(delivery, LEFT_FIELDS)}")
        # Long enough for a stray resend to show itself.
        time.sleep(2 * float(HURRIED["ATTEMPT_SECONDS"]))
        self.clock.lead_by(STALL_HOURS * 3600)
        for second in range(STALL_SECONDS):
            self._live_a_second(second)
            if not any(self.stalls.untold()):
                break

    def _schedule_with_picture(self, member, texts, at):
        tenant = Tenant(chat_id=member.id)
        draft = create_draft(tenant, texts)
        with stored(member.id, self._picture) as (media, _):
            put_on(draft.parts.first(), [media])
        schedule(tenant, draft.pk, draft.revision, at=at)

    def _live_a_second(self, second):
        time.sleep(1)
        self.asker.live_a_second()
        if second % CYCLE_EVERY_SECONDS == 0:
            with suppress(DatabaseError):
                connection.close()
                start_cycle()
        for member in self.crowd:
            for message in member.chat.messages:
                self._send_again_if_asked(member, message)
        if second % 10 == 0:
            drafts, posts = len(list(self.unreceipted())), len(list(self.unannounced()))
            progress(f"{second:4} s: {drafts} deliveries without a receipt, {posts} posts not announced")

    def _send_again_if_asked(self, member, message):
        answers = (IS_THERE,) if self._is_in_the_channel(member, message) else RESENDS
        for button in message.buttons:
            if button.label.startswith(answers) and time.time() - self._pressed.get(button.data, 0) > 30:
                self._pressed[button.data] = time.time()
                member.chat.press_data(button.data, message.id)
                if not button.label.startswith("✋"):
                    self.events[f"Presses of {IS_THERE if IS_THERE in answers else 'Send again or Resume'}"] += 1

    def _is_in_the_channel(self, member, message):
        """Look there, as a user would who is asked whether a part went out."""
        if not any(button.label == IS_THERE for button in message.buttons):
            return False
        part, draft = re.search(r"whether part (\d)", message.text), re.search(r"Draft (\d) part", message.text)
        text = self.drafts[member][int(draft[1])][int(part[1]) - 1 if part else 0]
        if is_there := any(post.text == text for post in member.channel.posts):
            self._seen_by_hand.add(text)
        return is_there

    def _post(self, count):
        for _ in range(count):
            score = self.dice.choice([3, 8])
            self.posts.append(self.sb.x.post(self._unposted.pop(), f"Post {len(self.posts)} [score {score}]"))

    def _kill_a_worker(self, hosts):
        with suppress(psutil.NoSuchProcess, IndexError):
            self.dice.choice(hosts.workers()).kill()
            self.events["Processes killed"] += 1

    def _watched(self, member):
        return [post for post in self.posts if post.author in member.watches]

    def wrong_timelines(self):
        for member, drafts in self.drafts.items():
            for network, posts in member.timelines(self.sb).items():
                wanted = Counter(pair for texts in drafts for pair in self._chain(texts, network, posts))
                found = Counter((post.text, post.parent and post.parent.text) for post in posts)
                if found != wanted:
                    yield member.id, network, "extra", found - wanted, "missing", wanted - found

    def _chain(self, texts, network, posts):
        """Each text with the one that it answers.

        The bot cannot answer a part that only the user has seen, unless Telegram's own answer came after all.
        """
        answered = {post.parent.text for post in posts if post.parent}
        unknown = self._seen_by_hand - answered if network == "telegram" else ()
        for index, text in enumerate(texts):
            yield text, next((each for each in (texts[index - 1], texts[0]) if index and each not in unknown), None)

    def unreceipted(self):
        for member, drafts in self.drafts.items():
            for network, posts in member.timelines(self.sb).items():
                linked, out = {post.text for post in posts if member.has_link_to(post)}, {post.text for post in posts}
                if network == "telegram":
                    linked |= self._seen_by_hand
                yield from ((network, texts[0]) for texts in drafts if texts[0] not in linked or texts[-1] not in out)

    def without_picture(self):
        for member, drafts in self.drafts.items():
            yield from (p.text for p in self.sb.x.posts_by(member.x) if p.text in drafts[WITH_PICTURE] and not p.media)

    def asked_about_bluesky(self):
        for member in self.crowd:
            for message in member.chat.messages:
                for text in (*message.history, message.text):
                    yield from ((member.id, words) for words in ABOUT_BLUESKY.findall(text))

    def unannounced(self):
        for member in self.readers:
            links = {link for message in member.chat.messages for link in message.links}
            worthwhile = (post for post in self._watched(member) if "[score 8]" in post.text)
            yield from ((member.id, post.text) for post in worthwhile if post.url not in links)

    def unscored(self):
        prompts = [prompt for prompt in self.sb.gemini.prompts if prompt.kind == "score"]
        scored = {(prompt.key, item["text"]) for prompt in prompts for item in prompt.data}
        for member in self.readers:
            yield from ((member.id, p.text) for p in self._watched(member) if (member.gemini_key, p.text) not in scored)

    def misdelivered(self):
        for member in self.everyone:
            theirs = {each.handle for each in [member.x, *member.watches]}
            for message in member.chat.messages:
                text = " ".join([*message.history, message.text, *message.links])
                owners, handles = re.findall(r"<for:(\d+)>", text), re.findall(r"(?:\B@|x\.com/)(\w+)", text)
                if set(owners) - {str(member.id)} or set(handles) - theirs:
                    yield member.id, message

    def repeated_digests(self):
        sent = Counter((m.id, *d.links) for m in self.crowd for d in m.chat.messages if "worth a look" in d.text)
        return sum(sent.values()) - len(sent)


def main():
    parser = argparse.ArgumentParser(prog="make soak ARGS=", description=__doc__)
    parser.add_argument("--users", type=int, default=200, help="each schedules five parts")
    parser.add_argument("--seconds", type=int, default=180, help="how long the faults last")
    parser.add_argument("--recovery", type=int, default=600, help="the most seconds allowed for catching up")
    parser.add_argument("--hosts", type=int, choices=(1, 2), default=1, help="of two, one is killed for good halfway")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--log", type=argparse.FileType("w"), metavar="FILE", help="keep the product's log here")
    options = parser.parse_args()

    with stage() as staged:
        soak = Soak(staged, users=options.users, seconds=options.seconds, seed=options.seed)
        with hosts(staged, options.hosts, **HURRIED, **soak.clock.environment()) as running:
            soak.run(running, recovery_seconds=options.recovery)
            if options.log:
                options.log.writelines(f"Host {name}\n{serve.log}" for name, serve in running.serves.items())

    for event, count in soak.events.items():
        report(event, count)
    for kind, by_host in running.work_done().items():
        report(f"Requests for {kind}, by host", " and ".join(str(by_host[name]) for name in running.serves))
    promises = {
        "every host takes work": running.idle(),
        "the bot keeps answering": soak.asker.left_waiting(),
        "every picture comes from the bucket": soak.without_picture() if options.hosts > 1 else (),
        "every timeline has each part once, in its chain": soak.wrong_timelines(),
        "every draft has a receipt with its four links": soak.stranded,
        "nothing is asked about Bluesky": soak.asked_about_bluesky(),
        "every post is scored with its watcher's key": soak.unscored(),
        "every worthwhile post is announced": soak.unannounced(),
        "every message is in its own chat": soak.misdelivered(),
        "nothing is posted once a /pause could have been fetched": soak.pauses.ignored(),
        "spending stays within the budget": soak.spenders.overspent(),
        "no team posts words that no approver consented to": soak.teams.unapproved(),
        "no team posts twice": soak.teams.repeated(),
        "every stall is told": soak.stalls.untold(),
    }
    broken = {promise: found for promise, offenders in promises.items() if (found := list(offenders))}
    for promise, found in broken.items():
        report(f"BROKEN: {promise}", f"{len(found)}, such as {found[:3]}")
    require("every promise holds", broken)
    waits = soak.asker.waits
    report("Wait for /help", f"median {percentile(waits, 0.5):.1f} s, longest {max(waits):.1f} s, of {len(waits)}")
    report(f"Most spent of a ${BUDGET} budget", f"${max(map(soak.spenders.spent, soak.spenders.members)):.2f}")
    report("Parts, each once on X, Bluesky, Mastodon and a channel", options.users * sum(DRAFT_SIZES))
    report("Posts of teams, each with an approver's consent", len(soak.teams.posts()))
    report("Watched posts, none missed or in the wrong chat", len(soak.posts))
    report("Digests sent twice (a lost answer, or a kill mid-send)", soak.repeated_digests())
