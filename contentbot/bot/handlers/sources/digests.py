"""The buttons under a digest."""

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from publishing.drafts.edit import live_draft_about
from publishing.drafts.selection import find
from publishing.text.requests import asks_for_thread, is_request
from publishing.writer.composing import Form, draft_from_item, draft_from_link
from tenants.context import Context
from twitter.articles.reading import is_unread
from twitter.digests.copies import fullest
from twitter.models import Digest, Item
from twitter.ranking import taste
from twitter.sources.x.handles import post_url


@routes.button("page")
def turn_page(chat: Chat, digest_id: int, page: int) -> None:
    if not Digest.objects.for_chat(chat.id).filter(pk=digest_id).update(page=page % 10_000):
        raise Digest.DoesNotExist
    chat.show("digest", digest_id=digest_id)
    chat.carry_on()


@routes.button("rate")
def rate(chat: Chat, tweet_id: int, liked: bool) -> None:
    taste.rate(Item.objects.for_chat(chat.id).get(pk=tweet_id), liked=liked)
    chat.toast = "liked" if liked else "disliked"
    chat.carry_on()


@routes.button("review")
def review(chat: Chat, draft_id: int) -> None:
    """Opening an auto-approved draft counts as drafting from its post."""
    draft = find(chat.id, draft_id).draft
    if copies := list(Item.objects.for_chat(chat.id).filter(article=draft.source_article)):
        taste.rate(fullest(copies), liked=True, how="drafted")
    chat.say("draft", draft_id=draft.pk)


@routes.button("comment")
def comment(chat: Chat, tweet_id: int) -> None:
    item = Item.objects.for_chat(chat.id).get(pk=tweet_id)
    if draft := live_draft_about(chat.id, item.article):
        taste.rate(item, liked=True, how="drafted")
        chat.say("draft", draft_id=draft.pk)
    else:
        chat.later(comment_on_item, tweet_id=item.pk)


@routes.job("comment_on")
def comment_on(chat: Chat, context: Context, *, post_id: int, handle: str | None, angle: str) -> None:
    link = post_url(handle or "", post_id)
    form = Form.THREAD if is_request(f"{angle} {link}") and asks_for_thread(angle) else Form.POST
    chat.show("draft", draft_id=draft_from_link(context, link, form=form, instruction=angle).pk)


@routes.job("comment_on_item")
def comment_on_item(chat: Chat, context: Context, *, tweet_id: int) -> None:
    draft = draft_from_item(context, tweet_id)
    if context.has_model and is_unread(Item.objects.for_chat(chat.id).get(pk=tweet_id)):
        chat.show("article_unread", item_id=tweet_id)
    chat.show("draft", draft_id=draft.pk)
