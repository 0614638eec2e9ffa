from typing import Any

from django.core.management.base import CommandParser

from contentbot.management import base
from tenants.context import open_context
from twitter.models.sources import DEFAULT_THRESHOLD
from twitter.ranking.evaluation import Picks, evaluate
from twitter.watchlist.watching import parse_threshold

_VERDICTS = {
    "built_in": "The built-in ranking is better for this user, on these ratings.",
    "model": "Their model is better for this user, on these ratings.",
    "neither": "Neither is better on these ratings, and the built-in ranking is free.",
    None: "They cannot be compared until the newer ratings hold both likes and dislikes.",
}


class Command(base.Command):
    help = "Compare the built-in ranking with a user's model, on ratings of theirs that are held out. Uses their model."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("chat_id", type=base.chat_id, metavar="CHAT_ID")
        parser.add_argument("--threshold", type=int, default=DEFAULT_THRESHOLD, metavar="N")

    def handle(self, *, chat_id: int, threshold: int, **_: Any) -> None:
        with open_context(chat_id, seconds=600) as context:
            result = evaluate(context, threshold=parse_threshold(threshold))
        lines = [
            f"Learned from the older {result.learned_from} ratings and held out the newer {result.held_out}, "
            f"of which the user liked {result.liked}.",
            f"The built-in ranking:        {_figures(result.built_in)}",
        ]
        if result.trouble:
            lines.append(f"  It went by words alone, for want of its model. {result.trouble}")
        if result.without_learning and result.with_learning:
            lines += [
                "Their model",
                f"Without learned preferences: {_figures(result.without_learning)}",
                f"With learned preferences:    {_figures(result.with_learning)}",
                _VERDICTS[result.better],
            ]
        else:
            lines.append("They have no language model to compare it with.")
        self.stdout.write("\n".join(lines))


def _figures(picks: Picks) -> str:
    ordering = "" if picks.auc is None else f", AUC {picks.auc:.2f}"
    if picks.precision is None:
        return f"no precision, as nothing was picked{ordering}"
    return f"precision {picks.precision:.0%} ({picks.liked} liked of {picks.picked} picked){ordering}"
