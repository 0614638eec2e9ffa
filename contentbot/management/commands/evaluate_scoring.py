from typing import Any

from django.core.management.base import CommandParser

from contentbot.management import base
from tenants.context import open_context
from twitter.models.sources import DEFAULT_THRESHOLD
from twitter.ranking.evaluation import Picks, evaluate
from twitter.watchlist.watching import parse_threshold


class Command(base.Command):
    help = "Replay a user's held-out feedback with and without learned preferences. Uses their model."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("chat_id", type=base.chat_id, metavar="CHAT_ID")
        parser.add_argument("--threshold", type=int, default=DEFAULT_THRESHOLD, metavar="N")

    def handle(self, *, chat_id: int, threshold: int, **_: Any) -> None:
        with open_context(chat_id, seconds=600) as context:
            result = evaluate(context, threshold=parse_threshold(threshold))
        self.stdout.write(
            f"Learned from the older {result.learned_from} ratings and held out the newer {result.held_out}, "
            f"of which the user liked {result.liked}.\n"
            f"Without learned preferences: {_precision(result.without_learning)}\n"
            f"With learned preferences:    {_precision(result.with_learning)}"
        )


def _precision(picks: Picks) -> str:
    if picks.precision is None:
        return "no precision, as nothing was picked"
    return f"precision {picks.precision:.0%} ({picks.liked} liked of {picks.picked} picked)"
