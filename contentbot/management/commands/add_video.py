from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction
from django.utils import timezone

from contentbot.management import base
from publishing.models import Video
from publishing.schedule.times import parse_when
from publishing.videos import scripts
from tenants.context import open_context
from tenants.errors import InvalidInput
from tenants.outbox import notify


class Command(base.Command):
    help = (
        "Make an avatar video on the user's HeyGen account. With --script the next cycle orders it, and HeyGen bills "
        "them. With --topic, the model writes a script that the user must first confirm in Telegram."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("chat_id", type=base.chat_id, metavar="CHAT_ID")
        words = parser.add_mutually_exclusive_group(required=True)
        words.add_argument("--script", default="", help="what the avatar says")
        words.add_argument("--topic", default="", help="what the model should write about")
        parser.add_argument("--text", default="", help="the text of the post")
        parser.add_argument("--look", help="an id or a name; by default the last one used")
        parser.add_argument("--voice", help="an id or a name; by default the last one used, or the look's own")
        parser.add_argument("--at", metavar="WHEN", help="publish it then, without asking again; needs --script")

    def handle(self, *, chat_id: int, script: str, topic: str, text: str, at: str | None, **options: Any) -> None:
        if at and not script:
            raise InvalidInput("--at needs --script: the model's words are never published unseen.")
        with open_context(chat_id) as context:
            when = parse_when(at, zone=context.tenant.zone, now=timezone.now()) if at else None
            video = scripts.start_video(context, script=script, topic=topic, caption=text)
        try:
            with transaction.atomic():
                self._choose(video, "look", options["look"])
                self._choose(video, "voice", options["voice"])
                if script:
                    scripts.confirm(context.tenant, video.pk, None, publish_at=when.at if when else None)
                else:
                    notify(chat_id, "video", video_id=video.pk)
        except InvalidInput:
            video.delete()
            raise
        if script:
            self.stdout.write(f"{video} will be ordered in the next cycle. HeyGen's price is not known in advance.")
            if when and when.notice:
                self.stdout.write(when.notice)
            self.warn_if_stopped(context.tenant)
        else:
            self.stdout.write(f"{video} is waiting for the user to confirm this script in Telegram:\n{video.script}")

    def _choose(self, video: Video, option: scripts.Option, wanted: str | None) -> None:
        if wanted:
            scripts.choose(
                video.chat_id, video.pk, None, option=option, index=scripts.find_choice(video, option, wanted)
            )
