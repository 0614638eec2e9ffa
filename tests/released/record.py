"""Records the checked-out code as a release, for later code to open. Run it once, on the released commit:

RELEASE=3 .venv/bin/pytest tests/released/record.py
"""

import inspect
import json
import os
import re

from django.contrib.auth.models import Permission, User
from pydantic import TypeAdapter

from contentbot.bot import routes
from tests.released.cast import APP_PASSWORD, MADE_AT, MASTODON_TOKEN, UNANSWERED
from tests.released.releases import Release
from tests.support.media_samples import jpeg, mp4
from tests.support.people import command, do, handle_updates, key_lines, run_bot
from tests.support.programs import Program

WRITES = {"x": "POST /2/tweets$", "bluesky": "applyWrites", "mastodon": "POST /api/v1/statuses$"}
EVERYWHERE = ["--to=x", "--to=bluesky", "--to=mastodon"]


def test_record(sb, cast, receiver, clock, wait, tmp_path):
    release, ada, bob = Release(os.environ["RELEASE"]), cast.ada, cast.bob
    assert not release.backup.exists(), "A release is recorded once."
    for person in (ada, bob):
        command("add_user", person.id, stdin=key_lines(person.keys))
    ada.run("connect", "bluesky", stdin=key_lines({"HANDLE": "ada.test", "APP_PASSWORD": APP_PASSWORD}))
    ada.run("connect", "mastodon", stdin=key_lines({"SERVER": sb.mastodon.url, "ACCESS_TOKEN": MASTODON_TOKEN}))
    viewing = Permission.objects.filter(codename__startswith="view_")
    User.objects.create_user("viewer", is_staff=True).user_permissions.set(viewing)
    program = Program(ada)
    webhook = program.ask("POST", "/webhooks", {"url": receiver.url, "events": ["published"]})

    read(sb, cast, clock)
    publish(sb, cast, wait)
    leave_waiting(sb, cast, program, clock, tmp_path)
    interrupt(sb, cast, clock)

    command("backup", release.backup)
    outside = {"token": program.secret, "webhook_secret": webhook["secret"], **stored_names(), **seen_outside(sb, ada)}
    # A line for each entry, so that the file can be read.
    lists = {name: ",\n".join(map(json.dumps, value)) for name, value in outside.items() if isinstance(value, list)}
    lines = [
        f'"{name}": ' + (f"[\n{lists[name]}\n]" if name in lists else json.dumps(outside[name])) for name in outside
    ]
    release.notes.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def read(sb, cast, clock):
    """Each kind of source, one article in two feeds, a source that fails, ratings and mentions."""
    ada, bob = cast.ada, cast.bob
    failing = sb.web.feed("/failing.xml", "Failing blog")
    cast.blog.add("Before anyone watched")
    ada.watch("nasa")
    bob.watch("nasa", "--auto-approve")
    mo = cast.strangers["mastodon"]
    ada.run(
        "watch",
        cast.blog.url,
        cast.private_feed.url,
        failing.url,
        cast.strangers["bluesky"].url,
        f"{sb.mastodon.url}/@mo",
    )
    bob.run("watch", cast.blog.url)
    ada.cycle()
    clock.advance(minutes=1)
    sb.web.page("/failing.xml", status=410)
    sb.x.post(cast.nasa, 'Liftoff 🚀 "on time" [score 9]', photo=True)
    sb.x.post(cast.nasa, "It ends here", reply_to=sb.x.post(cast.nasa, "A thread about engines [score 8]"))
    article = cast.blog.add("Landing legs [score 9]", "<p>They fold.</p>")
    cast.blog.add("Lunch [score 2]")
    cast.private_feed.add("Landing legs [score 9]", link=article.link)
    cast.private_feed.add("For members [score 8]", "<p>A letter.</p>")
    sb.bluesky.post(cast.strangers["bluesky"], "@ada.test Does it fly? [score 7]")
    sb.mastodon.mention(mo, cast.on["mastodon"], "Is it reusable?")
    sb.mastodon.post(mo, "Static fire today [score 7]")
    for _ in range(2):
        clock.advance(minutes=20)
        for person in (ada, bob):
            person.cycle()
        run_bot()
    do(ada, ">like 1", ">dislike 1")
    bob.say("dislike 1")


def publish(sb, cast, wait):
    """Published, taken down on one account, refused on one, and a thread that is partly out."""
    ada = cast.ada
    do(ada, jpeg(), "Edit", ">Published everywhere\n---\nwith a reply", "+ Bluesky", "+ Mastodon", "Publish")
    do(ada, ">Taken down on Bluesky", "Publish", "Bluesky ›", "Take down", "Yes")
    sb.x.post(ada.x, "Refused by X")
    do(ada, ">Refused by X", "Publish")
    sb.fail("mastodon", WRITES["mastodon"], (422, {"error": "Validation failed"}), skip=1)
    do(ada, ">Partly out\n---\nThe rest", "Publish")
    ada.run("add_video", "--script", "Hello there", "--text", "A finished video")
    ada.cycle()
    sb.heygen.finish(sb.heygen.renders[0], mp4())
    ada.cycle()
    cast.bob.schedule("Published by Bob")
    wait(minutes=1)


def leave_waiting(sb, cast, program, clock, tmp_path):
    """Scheduled, tailored, with a time of its own, imported, proposed, commenting, answering, edited and deleted."""
    ada = cast.ada
    clock.move_to(MADE_AT)
    do(ada, ">Scheduled and tailored")
    tailor(ada, "Own text", ">Mastodon's own words")
    tailor(ada, "Unlisted")
    do(ada, "Schedule", ">in 2 hours", "Bluesky ›", "Reschedule", ">in 5 hours")
    do(ada, ">Tailored and not scheduled")
    tailor(ada, "Own text", ">Unsent words for Mastodon")
    do(ada, ">First wording", "Edit", ">Second wording")
    do(ada, ">Deleted", "Delete")
    (sheet := tmp_path / "sheet.csv").write_text("text,when\nImported row,2027-02-10 15:00\n")
    ada.run("import_drafts", sheet)
    program.ask("POST", "/drafts", {"parts": [{"text": "Proposed by a script"}]}, key="once")
    ada.chat.say("Yes, twice", reply_to=ada.told("Is it reusable?")[-1])
    run_bot()
    ada.press("2. @mo")
    article = next(item for item in program.get("/items")["items"] if "Landing legs" in json.dumps(item))
    ada.chat.press_data(f"comment:{article['id']}")
    run_bot()
    cast.bob.schedule("Queued by Bob", at="in 3 hours")


def tailor(person, *steps):
    """For the third account, which is Mastodon."""
    menu = person.press("Accounts")
    person.chat.press_data(menu.rows[2][1].data, menu.id)
    run_bot()
    do(person, *steps)


def interrupt(sb, cast, clock):
    """An attempt in doubt on each network, an open question, a digest that is not delivered, and a waiting job."""
    ada = cast.ada
    for network, fault in {"x": "lose_reply", "bluesky": "lose_reply", "mastodon": "drop"}.items():
        sb.fail(network, WRITES[network], fault)
    sb.fail("bluesky", "applyWrites|getRecord", "drop", times=None)
    ada.schedule(UNANSWERED, options=EVERYWHERE)
    run_bot()
    do(ada, ">Waiting for new words", "Edit")
    sb.x.post(cast.nasa, "Splashdown [score 9]")
    sb.fail("telegram", "sendMessage", "rate_limit", seconds=30)
    ada.cycle()
    cast.bob.chat.say("/watch @esa")
    handle_updates()


def stored_names():
    """Each handler with its arguments. A button's argument has the values that it may take."""

    def arguments(handler, skip):
        return list(inspect.signature(handler).parameters.values())[skip:]

    def values(parameter):
        schema = json.dumps(TypeAdapter(parameter.annotation).json_schema())
        named = re.findall(r'"(\w+)"', " ".join(re.findall(r'"enum": \[(.*?)\]', schema)))
        return "|".join(named) or ("0|1" if "boolean" in schema else "7")

    return {
        "commands": " ".join(sorted(routes.commands)),
        "buttons": [
            [name, " ".join(f"{each.name}={values(each)}" for each in arguments(handler, 1))]
            for name, handler in sorted(routes.buttons.items())
        ],
        **{
            kind: [[name, " ".join(each.name for each in arguments(table[name], 2))] for name in sorted(table)]
            for kind, table in (("answers", routes.answers), ("jobs", routes.jobs))
        },
    }


def seen_outside(sb, ada):
    def posts(service, name):
        return [
            [getattr(post.author, name), post.id, post.text, post.parent and post.parent.id, post.timestamp]
            for post in service.posts.values()
        ]

    return {
        "messages": [
            {"text": message.text, "buttons": [[each.label, each.data] for each in message.buttons if each.data]}
            for message in ada.chat.messages
        ],
        "x": posts(sb.x, "handle"),
        "mastodon": posts(sb.mastodon, "username"),
        "bluesky": [
            [user.handle, rkey, record]
            for user in sb.bluesky.users.values()
            for (collection, rkey), record in user.records.items()
            if collection.endswith(".post")
        ],
    }
