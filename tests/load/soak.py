"""`make soak`: the promises under faults, kills and a database restart, judged from the sandbox's records."""

import argparse
import random
import re
import time
from collections import Counter
from contextlib import suppress
from datetime import timedelta

import psutil
from django.db import Error as DatabaseError
from django.db import connection
from django.utils import timezone

from tests.load.crowd import gather
from tests.load.cycle import LATENCY
from tests.load.reporting import progress, report, require
from tests.load.stage import stage, start_cycle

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
# How long a hang lasts and a rate limit asks for: longer than the product waits for X or Telegram.
FAULT_SECONDS = 4
CYCLE_EVERY_SECONDS = 30
KILL_EVERY_SECONDS = 6
RECOVERY_SECONDS = 600
DRAFT_SIZES = (3, 1, 1)
POSTS_EACH = 4


class Soak:
    def __init__(self, staged, *, users, seconds, seed):
        self.sb, self.postgres, self.seconds, self.dice = staged.sb, staged.postgres, seconds, random.Random(seed)
        self.sb.latency.update(LATENCY)
        self.sb.keep_requests = True
        shared = self.sb.x.add_user("shared")
        self.crowd = gather(self.sb, users, accounts_each=3, shared=[shared])
        self.events = Counter()
        self.drafts = {member: [] for member in self.crowd}
        self.posts = []
        self._pressed = {}
        self._unposted = [shared] * 2 + [
            self.dice.choice(member.watches[:-1]) for member in self.crowd for _ in range(POSTS_EACH)
        ]
        self.dice.shuffle(self._unposted)

    def run(self, serve):
        for member in self.crowd:
            for number, size in enumerate(DRAFT_SIZES):
                texts = [f"Draft {number} part {part} <for:{member.id}>" for part in range(size)]
                member.schedule(texts, timezone.now() + timedelta(seconds=self.dice.uniform(5, self.seconds - 10)))
                self.drafts[member].append(texts)
        self.sb.chaos(FAULT_RATE, self.dice.randrange(2**32), seconds=FAULT_SECONDS)
        for second in range(self.seconds):
            self._live_a_second(second)
            self._post(len(self._unposted) // (self.seconds - second))
            if self.dice.random() < 1 / KILL_EVERY_SECONDS:
                self._kill_a_worker(serve)
            if second == self.seconds // 2:
                self.postgres.restart()
                self.events["Database restarts"] += 1
        self.sb.heal()
        self.events["Requests while the faults lasted"] = len(self.sb.requests)
        self.events["Requests that were made to fail"] = sum(bool(request.fault) for request in self.sb.requests)
        for second in range(self.seconds, self.seconds + RECOVERY_SECONDS):
            self._live_a_second(second)
            if not any(self.unreceipted()) and not any(self.unannounced()) and not any(self.unscored()):
                break
        # Long enough for a stray resend to show itself.
        time.sleep(2 * float(HURRIED["ATTEMPT_SECONDS"]))

    def _live_a_second(self, second):
        time.sleep(1)
        if second % CYCLE_EVERY_SECONDS == 0:
            with suppress(DatabaseError):
                connection.close()
                start_cycle()
        for member in self.crowd:
            for message in member.chat.messages:
                self._send_again_if_asked(member, message)
        if second % 10 == 0:
            drafts, posts = len(list(self.unreceipted())), len(list(self.unannounced()))
            progress(f"{second:4} s: {drafts} drafts without a receipt, {posts} posts not announced")

    def _send_again_if_asked(self, member, message):
        for button in message.buttons:
            if button.label.startswith("Send again") and time.time() - self._pressed.get(button.data, 0) > 30:
                self._pressed[button.data] = time.time()
                member.chat.press_data(button.data, message.id)
                self.events["Presses of Send again"] += 1

    def _post(self, count):
        for _ in range(count):
            score = self.dice.choice([3, 8])
            self.posts.append(self.sb.x.post(self._unposted.pop(), f"Post {len(self.posts)} [score {score}]"))

    def _kill_a_worker(self, serve):
        workers = [process for process in serve.family() if process.pid != serve.process.pid]
        with suppress(psutil.NoSuchProcess, IndexError):
            self.dice.choice(workers).kill()
            self.events["Processes killed"] += 1

    def _watched(self, member):
        return [post for post in self.posts if post.author in member.watches]

    def wrong_timelines(self):
        for member, drafts in self.drafts.items():
            found = Counter((post.text, post.parent and post.parent.text) for post in self.sb.x.posts_by(member.x))
            wanted = Counter(pair for texts in drafts for pair in zip(texts, [None, *texts], strict=False))
            if found != wanted:
                yield member.id, "extra", found - wanted, "missing", wanted - found

    def unreceipted(self):
        for member, drafts in self.drafts.items():
            receipts = [message.text for message in member.chat.messages if "Published" in message.text]
            yield from (texts[0] for texts in drafts if not any(texts[0] in receipt for receipt in receipts))

    def unannounced(self):
        for member in self.crowd:
            links = {link for message in member.chat.messages for link in message.links}
            worthwhile = (post for post in self._watched(member) if "[score 8]" in post.text)
            yield from ((member.id, post.text) for post in worthwhile if post.url not in links)

    def unscored(self):
        prompts = [prompt for prompt in self.sb.gemini.prompts if prompt.kind == "score"]
        scored = {(prompt.key, item["text"]) for prompt in prompts for item in prompt.data}
        for member in self.crowd:
            yield from ((member.id, p.text) for p in self._watched(member) if (member.gemini_key, p.text) not in scored)

    def misdelivered(self):
        for member in self.crowd:
            theirs = {each.handle for each in [member.x, *member.watches]}
            for message in member.chat.messages:
                text = " ".join([*message.history, message.text, *message.links])
                owners, handles = re.findall(r"<for:(\d+)>", text), re.findall(r"(?:@|x\.com/)(\w+)", text)
                if set(owners) - {str(member.id)} or set(handles) - theirs:
                    yield member.id, message

    def repeated_digests(self):
        sent = Counter((m.id, *d.links) for m in self.crowd for d in m.chat.messages if "worth a look" in d.text)
        return sum(sent.values()) - len(sent)


def main():
    parser = argparse.ArgumentParser(prog="make soak ARGS=", description=__doc__)
    parser.add_argument("--users", type=int, default=200, help="each schedules five parts")
    parser.add_argument("--seconds", type=int, default=180, help="how long the faults last")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--log", type=argparse.FileType("w"), metavar="FILE", help="keep the product's log here")
    options = parser.parse_args()

    with stage() as staged:
        soak = Soak(staged, users=options.users, seconds=options.seconds, seed=options.seed)
        with staged.serving(**HURRIED) as serve:
            soak.run(serve)
            if options.log:
                options.log.write(serve.log)

    for event, count in soak.events.items():
        report(event, count)
    require("every timeline has each part once, in its chain", soak.wrong_timelines())
    require("every draft has its receipt", soak.unreceipted())
    require("every post is scored with its watcher's key", soak.unscored())
    require("every worthwhile post is announced", soak.unannounced())
    require("every message is in its own chat", soak.misdelivered())
    report("Parts on X, each once and with a receipt", options.users * sum(DRAFT_SIZES))
    report("Watched posts, none missed or in the wrong chat", len(soak.posts))
    report("Digests sent twice (a lost answer, or a kill mid-send)", soak.repeated_digests())
