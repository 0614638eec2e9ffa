"""`demo --serve`: the whole product, left running."""

import re
import secrets
import subprocess
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

from django.contrib.auth.models import User
from django.core.management import CommandError

from contentbot.api import tokens
from contentbot.cron.coordinator import queue_users
from contentbot.demo import cast, history
from contentbot.demo.stage import Stage, schedule_bobs_thread, set_stage
from contentbot.demo.team import add_demo_team
from contentbot.web.sessions import make_link
from tenants.users import find_user

NEWS_SECONDS = 120
_RENDER_SECONDS = 4
_SAMPLE_VIDEO = Path(__file__).with_name("render.mp4")

DIRECTIONS = """\
Chat as Ada, who has a digest waiting and posts to X, Bluesky and Mastodon:
  {ada_url}

Or join as a new user, by sending /start:
  {newcomer_url}
  Sources:   {handles}
             {blog_url}
  Gemini:    {gemini_key}
  HeyGen:    {heygen_key}
  X:         tap Sign in with X

{team}

In any chat, /watch also takes real feeds, sites, GitHub repositories and Bluesky or
Mastodon accounts. Those are fetched from the internet. Gemini's scores are simulated.
Bob has no language model, so his come from the built-in ranking, and are real.
If you connect a real Bluesky or Mastodon account of your own, what you publish to it is real.

/video works too: whatever the script, a sample clip comes back in a few seconds.

Open Ada’s web app. The link works once, and /app in her chat gives another:
  {app_url}

See it as the operator:
  {admin_url}
  Username:  demo
  Password:  {password}

Propose a post to Ada, as a script would:
  Token:     {token}
  curl {server}/api/v1/drafts -H 'Authorization: Bearer {token}' \\
    -H 'Content-Type: application/json' -d '{{"parts": [{{"text": "Hello from a script"}}]}}'
  Reference: {server}/api/v1/docs
  MCP:       {server}/mcp

The invented sources post again, and a cycle runs, every {minutes} minutes.
Ctrl-C stops it all and deletes the data."""


def run(say: Callable[[str], None]) -> None:
    with set_stage("--port=0", real_sources=True) as stage:
        sandbox = stage.sandbox
        sandbox.x.browser_user = sandbox.x.user(cast.ADA.handle)
        sandbox.telegram.chat(cast.NEWCOMER_CHAT_ID, first_name="Newcomer")
        sandbox.heygen.auto_finish = _SAMPLE_VIDEO.read_bytes()
        password = secrets.token_hex(6)
        User.objects.create_superuser("demo", password=password)
        schedule_bobs_thread()
        stage.post_news()
        queue_users()
        stage.wait_for("the first digest", lambda: sandbox.telegram.chat(cast.ADA.chat_id).messages)
        admin_url = _admin_url(stage)
        history.invent(sandbox, find_user(cast.ADA.chat_id))
        say(
            DIRECTIONS.format(
                ada_url=sandbox.chat_url(cast.ADA.chat_id),
                app_url=make_link(cast.ADA.chat_id),
                newcomer_url=sandbox.chat_url(cast.NEWCOMER_CHAT_ID),
                gemini_key=sandbox.gemini.issue_key(),
                heygen_key=sandbox.heygen.issue_key(),
                handles=" ".join(f"@{account.handle}" for account in cast.ACCOUNTS),
                blog_url=stage.blog.url,
                team=add_demo_team(sandbox),
                admin_url=admin_url,
                server=admin_url.removesuffix("/admin/"),
                token=tokens.issue_secret(tokens.create_token(cast.ADA.chat_id, "Demo script", can_schedule=False)),
                password=password,
                minutes=NEWS_SECONDS // 60,
            )
        )
        for turn in count(1):
            if not _is_serving_after(stage, _RENDER_SECONDS):
                break
            if has_news := turn % (NEWS_SECONDS // _RENDER_SECONDS) == 0:
                stage.post_news()
            # Only a cycle fetches a finished video.
            if has_news or any(not render.data for render in sandbox.heygen.renders):
                queue_users()
        raise CommandError("The demo's `serve` has stopped.")


def _admin_url(stage: Stage) -> str:
    """It is on the first line that `serve` prints."""
    assert stage.serve.stdout
    return re.findall(r"http://\S+", stage.serve.stdout.readline())[0]


def _is_serving_after(stage: Stage, seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        stage.serve.wait(seconds)
    return stage.serve.returncode is None
