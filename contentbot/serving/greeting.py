"""What `serve` tells the operator as it starts: where it is, and whatever is still missing."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User

from contentbot.bot.client import invite_link
from tenants.clients.errors import ServiceError
from tenants.models import Invite, Tenant
from tenants.users import create_invite

FIRST_INVITE = "The first user"

NO_TOKEN = """\
TELEGRAM_BOT_TOKEN is not set, so the bot is off. To turn it on:
  1. In Telegram, send /newbot to @BotFather and copy the token that it gives you.
  2. Put this line in {env_file}, or set the variable in the environment:
       TELEGRAM_BOT_TOKEN=the-token
  3. Start `{program} serve` again. It will print your invite link."""


def about_web(host: str, port: int) -> Iterator[str]:
    name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    yield f"The admin is at http://{name}:{port}/admin/"
    if not User.objects.filter(is_superuser=True).exists():
        yield f"It has no login yet. To make one, run: {_program()} createsuperuser"


def about_bot() -> Iterator[str]:
    if not settings.TELEGRAM_BOT_TOKEN:
        env_file = Path(os.environ.get("CONTENTBOT_ENV_FILE") or ".env").absolute()
        yield NO_TOKEN.format(env_file=env_file, program=_program())
    elif not Tenant.objects.exists():
        invite = Invite.objects.filter(note=FIRST_INVITE, used_at=None).first() or create_invite(FIRST_INVITE)
        try:
            yield f"There are no users yet. Open this one-use link to be the first: {invite_link(invite.code)}"
        except ServiceError as error:
            yield f"{error} Once that is put right, `{_program()} invite` prints a link for the first user."


def _program() -> str:
    return f"python {sys.argv[0]}" if Path(sys.argv[0]).name == "manage.py" else "contentbot"
