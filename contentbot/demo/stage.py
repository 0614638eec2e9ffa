"""The real product, running against the sandbox with the demo's users in it."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError

import contentbot
from contentbot.demo import cast
from contentbot.demo.isolation import SOURCE_ADDRESSES
from contentbot.ops.schema import create_tables
from contentbot.sandbox import Sandbox
from contentbot.sandbox.web import Feed
from contentbot.serving.preparing import migrate
from publishing.accounts.connecting import add_account, connect
from publishing.drafts.edit import create_draft
from publishing.schedule.scheduling import schedule
from tenants.context import GEMINI_KEY, HEYGEN_KEY, open_context
from tenants.models import Connection
from tenants.users import find_user
from twitter.watchlist.watching import watch

PATIENCE_SECONDS = 60


class Stage:
    def __init__(self, sandbox: Sandbox, serve: "subprocess.Popen[str]") -> None:
        self.sandbox = sandbox
        self.blog = sandbox.web.feed(cast.BLOG_PATH, cast.BLOG_TITLE)
        self.serve = serve
        self._rounds = count()

    def post_news(self) -> None:
        """Each watched account, and the blog, posts once."""
        turn = next(self._rounds)
        for index, account in enumerate(cast.ACCOUNTS):
            text = account.posts[turn % len(account.posts)].format(n=40 - 13 * index + turn)
            self.sandbox.x.post(self.sandbox.x.user(account.handle), text)
        title, text = cast.BLOG_ENTRIES[turn % len(cast.BLOG_ENTRIES)]
        self.blog.add(title.format(n=90 + turn), text.format(n=90 + turn))

    def wait_for(self, what: str, has_happened: Callable[[], object]) -> None:
        give_up_at = time.monotonic() + PATIENCE_SECONDS
        while not has_happened():
            if self.serve.poll() is not None or time.monotonic() > give_up_at:
                raise CommandError(f"The demo gave up waiting for {what}.")
            time.sleep(0.1)


@contextmanager
def set_stage(*serve_options: str, real_sources: bool = False) -> Iterator[Stage]:
    """With `real_sources`, Bluesky and GitHub are left at their own addresses."""
    with Sandbox() as sandbox:
        environment = sandbox.environment()
        for name, value in sandbox.settings().items():
            if not (real_sources and name in SOURCE_ADDRESSES):
                os.environ[name] = environment[name]
                setattr(settings, name, value)
        _fetch_no_model()
        create_tables()
        with _serving(serve_options) as serve:
            migrate()
            for account in cast.ACCOUNTS:
                sandbox.x.add_user(account.handle, account.name)
            stage = Stage(sandbox, serve)
            for user in cast.USERS:
                _add(sandbox, user, stage.blog)
            _add_other_networks(sandbox, cast.ADA)
            yield stage


def about_scores() -> str:
    how = "words alone, until `contentbot preview --interests` has fetched its model"
    if settings.RANKING_MODEL != "none":
        how = settings.RANKING_MODEL
    return (
        "Ada's scores are simulated, by a stand-in for Gemini. Bob has no language model, so his are real: "
        f'the built-in ranking gave them for his interests, "{cast.BOB.interests}", using {how}.'
    )


def _fetch_no_model() -> None:
    from twitter.ranking.builtin.fetching import is_at_hand

    for name in ("RANKING_MODEL", "RANKING_MULTILINGUAL_MODEL"):
        if not is_at_hand(getattr(settings, name)):
            os.environ[name] = "none"
            setattr(settings, name, "none")


def schedule_bobs_thread() -> None:
    bob = find_user(cast.BOB.chat_id)
    draft = create_draft(bob, list(cast.BOBS_THREAD))
    schedule(bob, draft.pk, draft.revision)


@contextmanager
def _serving(options: tuple[str, ...]) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(
        [sys.executable, "-m", "contentbot", "serve", *options],
        cwd=Path(contentbot.__file__).parents[1],
        stdout=subprocess.PIPE,
        text=True,
        # Ctrl-C is for the demo, which then stops this once.
        process_group=0,
    ) as serve:
        try:
            yield serve
        finally:
            serve.terminate()
            serve.communicate()


def _add(sandbox: Sandbox, user: cast.User, blog: Feed) -> None:
    sandbox.telegram.chat(user.chat_id, first_name=user.name)
    x_keys = sandbox.x.issue_keys(sandbox.x.add_user(user.handle, user.name))
    keys = {HEYGEN_KEY: sandbox.heygen.issue_key()} | (
        {} if user.interests else {GEMINI_KEY: sandbox.gemini.issue_key()}
    )
    connect(user.chat_id, x_keys.as_env() | keys)
    find_user(user.chat_id).change(name=user.name, timezone=user.timezone, interests=user.interests)
    with open_context(user.chat_id) as context:
        watch(context, " ".join([*(f"@{account.handle}" for account in user.watches), blog.url]))


def _add_other_networks(sandbox: Sandbox, user: cast.User) -> None:
    """Connect the simulated Bluesky and Mastodon, and have new drafts go to every account."""
    on_bluesky = sandbox.bluesky.add_user(user.bluesky_handle, user.name)
    login = {"HANDLE": on_bluesky.handle, "APP_PASSWORD": sandbox.bluesky.issue_app_password(on_bluesky)}
    add_account(user.chat_id, "bluesky", login | {"SERVER": sandbox.bluesky.url})
    token = sandbox.mastodon.issue_token(sandbox.mastodon.add_user(user.handle, user.name))
    add_account(user.chat_id, "mastodon", {"SERVER": sandbox.mastodon.url, "ACCESS_TOKEN": token})
    Connection.objects.for_chat(user.chat_id).update(is_default=True)
