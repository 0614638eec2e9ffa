"""An OPML file, and trying its failures again."""

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.sources.watching import carry_on_after
from tenants.context import Context
from twitter.sources.feeds.opml import feeds_in
from twitter.watchlist import subscriptions


def watch_opml(chat: Chat, context: Context, data: bytes) -> None:
    _report(chat, subscriptions.import_feeds(context, feeds_in(data)))


@routes.button("retry_feeds")
def ask_to_retry(chat: Chat, offer_id: int) -> None:
    chat.carry_on()
    chat.later(retry, offer_id=subscriptions.failed_import(chat.id, offer_id).pk)


@routes.job("retry_feeds")
def retry(chat: Chat, context: Context, *, offer_id: int) -> None:
    _report(chat, subscriptions.retry_import(context, offer_id))


def _report(chat: Chat, imported: subscriptions.Imported) -> None:
    lists = {name: getattr(imported.watched, name) for name in ("added", "already", "left_off", "failed")}
    retry_id = imported.retry.pk if imported.retry else None
    # A failure is named by its address, which may hold a key.
    chat.show_sealed("feeds_imported", total=imported.total, retry_id=retry_id, **lists)
    carry_on_after(chat, imported.watched)
