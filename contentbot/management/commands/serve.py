from functools import partial
from socket import socket
from typing import Any

from django.core.management.base import CommandParser

from contentbot.management import base
from contentbot.serving import greeting, parts, preparing, web
from contentbot.serving.supervisor import Supervisor
from contentbot.web import address


class Command(base.Command):
    help = "Migrate, then run the web server, the workers, the schedule and the bot."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1")
        parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000; 0 takes a free one")
        parser.add_argument("--only", action="append", choices=parts.NAMES, help="run just this part; repeatable")

    def handle(self, *, host: str, port: int, only: list[str] | None, **_: Any) -> None:
        names = set(only or parts.NAMES)
        listener = web.listen(host, port) if "web" in names else None
        if listener:
            address.note_listening(*listener.getsockname()[:2])
        preparing.migrate()
        preparing.preload(gemini=not names.isdisjoint({"cycles", "interactive"}))
        Supervisor(parts.work_of(names, listener)).run(on_started=partial(self._greet, names, listener))

    def _greet(self, names: set[str], listener: socket | None) -> None:
        if listener:
            self.stdout.write("\n".join(greeting.about_web(*listener.getsockname()[:2])))
        if "bot" in names:
            for paragraph in greeting.about_bot():
                self.stdout.write(f"\n{paragraph}")
        self.stdout.flush()
