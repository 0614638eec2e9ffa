from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from contentbot.demo.isolation import enter_throwaway_home
from contentbot.demo.preview import make_preview
from contentbot.demo.printing import digest_lines, safe_line
from contentbot.management import base


class Command(base.Command):
    help = "Print a digest of these free sources' latest items. It needs no keys, and keeps only the ranking's model."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "sources",
            nargs="+",
            metavar="SOURCE",
            help="a feed, a site, a GitHub repository, or a Bluesky or Mastodon account",
        )
        parser.add_argument(
            "--interests", default="", metavar="TEXT", help='what to rank for, such as "music, no jazz"'
        )
        parser.add_argument(
            "--language", default="", metavar="CODE", help="the one that you read: ISO 639-1, such as es"
        )

    def handle(self, *, sources: list[str], interests: str, language: str, **_: Any) -> None:
        enter_throwaway_home("preview", settings.HOME)
        try:
            preview = make_preview(" ".join(sources), interests=interests, language=language, tell=self._tell)
        except KeyboardInterrupt:
            raise CommandError("Stopped.") from None
        if preview.sources:
            self.stdout.write("\n".join(digest_lines(preview)))
            self.stdout.flush()
        if preview.failures:
            raise CommandError("\n".join(safe_line(f"{what}: {why}") for what, why in preview.failures))

    def _tell(self, line: str) -> None:
        self.stderr.write(line, style_func=str)
