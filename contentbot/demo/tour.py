"""`demo`: one cycle and two taps, then what came of them."""

import textwrap
from collections.abc import Callable, Iterable, Iterator

from contentbot.cron.coordinator import queue_users
from contentbot.demo import cast
from contentbot.demo.stage import Stage, about_scores, schedule_bobs_thread, set_stage
from contentbot.sandbox import Sandbox
from contentbot.sandbox.telegram import Chat, Message

WIDTH = 88
CLOSING = """\
The services were simulated. To press the buttons yourself, run the demo with --serve.
For a digest of real sources, run: contentbot preview ADDRESS..."""


def run(say: Callable[[str], None]) -> None:
    with set_stage("--only=cycles", "--only=interactive", "--only=bot") as stage:
        _play(stage, say)
    for user in cast.USERS:
        say(_section(f"{user.name}'s Telegram chat", _chat(stage.sandbox.telegram.chat(user.chat_id))))
    say(_section("What reached X", _posts(stage.sandbox)))
    on_bluesky, on_mastodon = _posts_elsewhere(stage.sandbox)
    say(_section("What reached Bluesky", on_bluesky))
    say(_section("What reached Mastodon", on_mastodon))
    say(f"\n{textwrap.fill(about_scores(), WIDTH, break_long_words=False, break_on_hyphens=False)}\n\n{CLOSING}")


def _play(stage: Stage, say: Callable[[str], None]) -> None:
    ada, bob = (stage.sandbox.telegram.chat(user.chat_id) for user in cast.USERS)
    say("1. Ada and Bob each watch two X accounts and a blog, which now post. Bob has a thread due.")
    stage.post_news()
    schedule_bobs_thread()

    say(f"2. The coordinator queues {len(queue_users())} jobs, and a django-q cluster runs them.")
    stage.wait_for("the digests", lambda: _offers(ada, "1 Draft") and any("/10" in each.text for each in bob.messages))

    say("3. Ada taps Draft on the best post in her digest, then Publish. It goes to three networks.")
    ada.press("1 Draft")
    stage.wait_for("Ada's draft", lambda: _offers(ada, "Publish"))
    ada.press("Publish")
    stage.wait_for("the receipts", lambda: _has_receipt(ada) and _offers(bob, "View on X"))


def _offers(chat: Chat, label: str) -> bool:
    return any(label in button.label for message in chat.messages for button in message.buttons)


def _has_receipt(chat: Chat) -> bool:
    return any(message.text.startswith("✅ Published\n") for message in chat.messages)


def _chat(chat: Chat) -> Iterator[str]:
    return (_boxed([*message.text.splitlines(), *_buttons(message)]) for message in chat.messages)


def _buttons(message: Message) -> list[str]:
    rows = [" ".join(f"[{button.label}]" for button in row) for row in message.rows]
    return ["", *rows] if rows else []


def _posts(sandbox: Sandbox) -> Iterator[str]:
    for user in cast.USERS:
        for post in sandbox.x.posts_by(sandbox.x.user(user.handle)):
            yield _boxed([f"@{user.handle}{', continuing the thread' if post.parent else ''}", post.text])
    bills = (f"{user.name} ${sandbox.x.bill(sandbox.x.user(user.handle)):.3f}" for user in cast.USERS)
    yield f"  The real X would have billed: {', '.join(bills)}."


def _posts_elsewhere(sandbox: Sandbox) -> tuple[list[str], list[str]]:
    return (
        [_boxed([f"@{post.author.handle}", post.text]) for post in sandbox.bluesky.posts.values()],
        [_boxed([post.author.address, post.text]) for post in sandbox.mastodon.posts.values()],
    )


def _section(title: str, blocks: Iterable[str]) -> str:
    return "\n".join(["", f"━━ {title} ".ljust(WIDTH, "━"), *blocks])


def _boxed(lines: list[str]) -> str:
    wrapped = [piece for line in lines for piece in textwrap.wrap(line, WIDTH - 4, break_on_hyphens=False) or [""]]
    return "\n".join(["  ╭─", *(f"  │ {line}".rstrip() for line in wrapped), "  ╰─"])
