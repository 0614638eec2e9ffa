"""Made `release_1.zip`, with release 1's own code. Only that code can make it again:

git worktree add ../release-1 1b1e614 && cp -r tests/released ../release-1/tests/ && cd ../release-1
make setup && rm tests/released/release_1.zip && .venv/bin/pytest tests/released/make_release_1.py
"""

import pytest

from tests.media_samples import mp4
from tests.ops.installs import picture
from tests.people import command, handle_updates, key_lines, run_bot
from tests.released.release_1 import BACKUP, MADE_AT, UNANSWERED, cast

POST = "POST /2/tweets$"


@pytest.mark.skipif(BACKUP.exists(), reason="The backup is there, and only release 1 may make it again.")
def test_make_the_backup(sb, clock, wait, tmp_path):
    ada, bob, nasa = cast(sb)
    for person in (ada, bob):
        command("add_user", person.id, stdin=key_lines(person.keys))
    ada.tenant.change(timezone="Europe/Lisbon", interests="Spaceflight", budget="12.34")

    # Digests, a thread, ratings, and a draft that was approved unasked.
    ada.watch("nasa")
    bob.watch("nasa", "--auto-approve")
    sb.x.post(nasa, 'Liftoff 🚀 "on time"\nand \\ more [score 9]', photo=True)
    sb.x.post(nasa, "It ends here", reply_to=sb.x.post(nasa, "A thread about engines [score 8]"))
    sb.x.post(nasa, "Gift shop hours [score 2]")
    clock.advance(minutes=15)
    for person in (ada, bob):
        person.cycle()
    ada.press("👍")
    bob.press("👎")

    # A published thread, a finished video, one that is rendering, and a hold.
    ada.schedule("Published long ago", "with a reply", options=picture(tmp_path))
    ada.run("add_video", "--script", "Hello there", "--text", "A finished video")
    ada.cycle()
    sb.heygen.finish(sb.heygen.renders[0], mp4())
    bob.run("add_video", "--script", "Still rendering", "--text", "A later video")
    for person in (ada, bob):
        person.cycle()
    bob.schedule("Held with a question")
    sb.fail("x", POST, "drop")
    for seconds in (0, 91, 181):
        wait(seconds=seconds)

    # The queue, and an attempt whose outcome is unknown.
    clock.move_to(MADE_AT)
    ada.schedule("Queued with a picture", "and a second part", at="in 2 hours", options=picture(tmp_path))
    bob.schedule("Queued by Bob", at="in 3 hours")
    ada.schedule(UNANSWERED)
    sb.fail("x", POST, "lose_reply")
    run_bot()

    # An open question, a digest that is not yet delivered, and a waiting job.
    ada.say("Waiting for new words")
    ada.press("Edit")
    sb.x.post(nasa, "Splashdown [score 9]")
    sb.fail("telegram", "sendMessage", "rate_limit", seconds=30)
    ada.cycle()
    bob.chat.say("/watch @esa")
    handle_updates()

    command("backup", BACKUP)
