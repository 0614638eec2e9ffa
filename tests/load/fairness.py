"""How long a bystander waits while other users flood the bot, or wait on a slow model."""

import threading
import time

from tests.load.crowd import gather
from tests.load.cycle import LATENCY
from tests.load.reporting import report, require
from tests.load.stage import stage
from tests.support.processes import wait_until

BYSTANDERS = 5


def measure_flood(*, sqlite, users=16, messages=30):
    with stage(sqlite=sqlite) as staged:
        staged.sb.latency.update(LATENCY)
        crowd = gather(staged.sb, users + BYSTANDERS, accounts_each=0)
        flooders = crowd[:users]
        with staged.serving():
            for number in range(messages):
                for member in flooders:
                    member.chat.say(f"Thought number {number}")
            _time_bystanders(staged.sb, crowd[users:], f"{users} users send {messages} messages each")
            wait_until(lambda: all(len(member.chat.messages) >= messages for member in flooders), seconds=180)
    wanted = [f"Thought number {number}" for number in range(messages)]
    require(
        "each message is answered once, in order",
        (
            member.id
            for member in flooders
            if len(member.chat.messages) != messages
            or not all(text in message.text for text, message in zip(wanted, member.chat.messages, strict=True))
        ),
    )


def measure_slow_jobs(*, sqlite, users=30):
    waiting, released = set(), threading.Event()

    def hold_gemini(request, phase):
        if request.service == "gemini":
            waiting.add(request.caller)
            released.wait(50)

    with stage(sqlite=sqlite) as staged:
        staged.sb.latency.update(LATENCY, gemini=0)
        crowd = gather(staged.sb, users + BYSTANDERS, accounts_each=0)
        with staged.serving():
            staged.sb.on_request = hold_gemini
            for member in crowd[:users]:
                member.chat.send_voice(b"OggS some sound")
            wait_until(lambda: len(waiting) == users)
            _time_bystanders(staged.sb, crowd[users:], f"{users} voice notes wait on Gemini")
            released.set()


def _time_bystanders(sb, bystanders, situation):
    """A job has started when its first request reaches X."""
    answers, starts = [], []
    reached_x, earlier_hook = threading.Event(), sb.on_request

    def note(request, phase):
        if request.service == "x":
            reached_x.set()
        elif earlier_hook:
            earlier_hook(request, phase)

    sb.on_request = note
    for member in bystanders:
        member.chat.say("/help")
        answers.append(_seconds_until(lambda member=member: member.chat.messages))
        reached_x.clear()
        member.chat.say("/watch @user1")
        starts.append(_seconds_until(reached_x.is_set))
        wait_until(lambda member=member: any("Watching" in message.text for message in member.chat.messages))
    for what, times in {"/help answered": answers, "job started": starts}.items():
        report(f"{situation}: {what}", f"{max(times):.2f} s (worst of {', '.join(f'{each:.2f}' for each in times)})")


def _seconds_until(condition):
    started = time.monotonic()
    while not condition():
        require("a bystander is served within a minute", [condition] if time.monotonic() - started > 60 else [])
        time.sleep(0.01)
    return time.monotonic() - started
