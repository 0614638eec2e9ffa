import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from contentbot.management import base
from publishing.schedule.pricing import held_back
from tenants.billing.money import dollars
from tenants.context import X_NOT_CONNECTED, Context, open_context
from twitter.models import Offer
from twitter.polling.catching_up import catch_up_price
from twitter.sources.feeds import opml
from twitter.sources.feeds.address_keys import without_path
from twitter.watchlist.offers import handles_in, price_of
from twitter.watchlist.watching import Watched, accept_offer, watch

# Enough for the largest OPML file, even if many of its hosts hang.
SECONDS = 600


class Command(base.Command):
    help = "Watch sources from now on: sites, feeds, repositories, topics, and accounts on Bluesky, Mastodon and X."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("chat_id", type=base.chat_id, metavar="CHAT_ID")
        parser.add_argument("handles", nargs="*", metavar="SOURCE", help="whatever /watch takes, or a bare X handle")
        parser.add_argument("--opml", type=Path, metavar="FILE", help="also every feed in this file")
        parser.add_argument(
            "--catch-up",
            action="store_true",
            help=f"score each one's latest five items in the next cycle; on X that costs {dollars(catch_up_price(1))}",
        )
        parser.add_argument("--threshold", type=int, metavar="N", help="the lowest score to announce")
        parser.add_argument("--auto-approve", action="store_true", default=None, help="write drafts unasked")
        parser.add_argument("--mine", action="store_true", help="the user's own work: announce it, and do not score it")
        parser.add_argument("--yes", action="store_true", help="agree to the price of looking up many accounts on X")

    def handle(self, *, chat_id: int, handles: list[str], **options: Any) -> None:
        feeds = _feeds_in(options["opml"]) if options["opml"] else {}
        choices = {name: options[name] for name in ("threshold", "auto_approve", "catch_up")}
        with open_context(chat_id, seconds=SECONDS) as context:
            context.held_back = held_back(chat_id)
            text = "\n".join(handles)
            watched = watch(context, text, feeds=feeds, words_are_handles=True, is_mine=options["mine"], **choices)
            if feeds:
                self.stdout.write(f"Could not be read: {len(watched.failed)}. Added: {len(watched.added)}.")
            problems = self._report(watched)
            for offer in Offer.objects.for_chat(chat_id).filter(pk__in=watched.previews):
                problems += self._take_up(context, offer, choices, is_agreed=options["yes"])
        if problems:
            raise CommandError("\n".join(problems))

    def _take_up(self, context: Context, offer: Offer, choices: dict[str, Any], *, is_agreed: bool) -> list[str]:
        """Show a preview, and ask at a terminal. A script knows what it named, but not how long a List is."""
        names = ", ".join(f"@{handle}" for handle in handles_in(offer))
        if offer.kind == Offer.Kind.HANDLES and not context.tenant.x_reader:
            return [f"{names}: {X_NOT_CONNECTED}"]
        price = f"X charges {dollars(price_of(offer))} to look them up" if price_of(offer) else names
        self.stdout.write(f"{offer.title or 'On X'}: {offer.count} accounts. {price}.")
        if not is_agreed and sys.stdin.isatty():
            if input("Watch them all? [y/N] ").strip().lower() not in ("y", "yes"):
                return []
        elif not is_agreed and offer.kind == Offer.Kind.LIST:
            return [f"{offer.title}: its members were not looked up. Add --yes to agree to that price."]
        return self._report(accept_offer(context, offer.pk, **choices))

    def _report(self, watched: Watched) -> list[str]:
        """Print what worked, and return what did not."""
        for heading, names in (
            ("Watching from now on", watched.added),
            ("Already watching", watched.already),
            ("Left paused or removed", watched.left_off),
        ):
            if names:
                labels = (name if name in watched.titles else f"@{name}" for name in names)
                self.stdout.write(f"{heading}: {', '.join(labels)}")
        unknown = [f"Not found on X: {', '.join(name[:40] for name in watched.unknown)}"] if watched.unknown else []
        return unknown + [f"{without_path(name)[:200]}: {why}" for name, why in watched.failed]


def _feeds_in(file: Path) -> dict[str, str]:
    try:
        with file.open("rb") as opened:
            return opml.feeds_in(opened.read(opml.MAX_BYTES + 1))
    except OSError as error:
        raise CommandError(f"{file}: {error.strerror}.") from None
