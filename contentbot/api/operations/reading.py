"""Sources, and the items that came from them."""

from django.db.models import F, QuerySet

from contentbot.api import inputs, jobs, outputs, presenting, proposals, tokens
from contentbot.api.errors import ApiError
from contentbot.api.models import ApiToken
from tenants.context import X_NOT_CONNECTED
from tenants.errors import InvalidInput
from tenants.models import Role
from tenants.parsing.validation import require_valid_text
from twitter.digests import saving, searching
from twitter.models import Source
from twitter.ranking import taste
from twitter.watchlist import watching
from twitter.watchlist.naming import sort_names

_ORDERS = {"newest": ("-posted_at", "-pk"), "best": (F("score").desc(nulls_last=True), "-posted_at", "-pk")}


def list_sources(token: ApiToken, paging: inputs.Paging) -> outputs.Page[outputs.Source]:
    return presenting.page(_sources(token).order_by("pk"), paging, presenting.source)


def get_source(token: ApiToken, source_id: int) -> outputs.Source:
    return presenting.source(_sources(token).get(pk=source_id))


def add_source(token: ApiToken, asked: inputs.NewSource) -> outputs.Job:
    token.actor.require(Role.APPROVER)
    require_valid_text(asked.source)
    named = sort_names(asked.source)
    if named.lists or named.follows:
        raise InvalidInput("A List or a set of follows needs the user's yes. They can send it to /watch.")
    if len(named.handles) + len(named.addresses) != 1 or named.unreadable:
        raise InvalidInput("Name one source, such as @nasa or blog.rust-lang.org.")
    if named.handles and token.chat.x_reader is None:
        raise InvalidInput(X_NOT_CONNECTED)
    jobs.require_budget_to_watch(token.chat, asked.source)
    return presenting.job(jobs.start(token, jobs.add_source, **dict(asked)))


def change_source(token: ApiToken, source_id: int, asked: inputs.SourceChange) -> outputs.Source:
    token.actor.require(Role.APPROVER)
    with tokens.writing(token):
        source = _sources(token).get(pk=source_id)
        settings = asked.model_dump(exclude_none=True, exclude={"paused"})
        if settings.keys() - {"threshold"} and not token.can_schedule:
            raise ApiError("forbidden", "This token may change only a source's `paused` and `threshold`.")
        for name, value in settings.items():
            watching.configure(source, name, value)
        if asked.paused is not None:
            (watching.pause if asked.paused else watching.resume)(source)
        if settings or asked.paused is not None:
            proposals.note_change_of_sources(token)
    return get_source(token, source_id)


def remove_source(token: ApiToken, source_id: int) -> None:
    token.actor.require(Role.APPROVER)
    with tokens.writing(token):
        watching.remove(_sources(token).get(pk=source_id))
        proposals.note_change_of_sources(token)


def list_items(token: ApiToken, asked: inputs.ItemFilter) -> outputs.Page[outputs.Item]:
    items = presenting.items_of(token.chat_id)
    if asked.min_score:
        items = items.filter(score__gte=asked.min_score)
    if asked.saved is not None:
        items = items.exclude(saved_at=None) if asked.saved else items.filter(saved=False)  # type: ignore[misc]
    if asked.q.strip():
        found = searching.search(token.chat, asked.q, among=items)
        if not asked.order:
            return presenting.page(found, asked, presenting.item)
        items = items.filter(pk__in=[item.pk for item in found])
    return presenting.page(items.order_by(*_ORDERS[asked.order or "newest"]), asked, presenting.item)


def get_item(token: ApiToken, item_id: int) -> outputs.Item:
    return presenting.item(presenting.items_of(token.chat_id).get(pk=item_id))


def rate_item(token: ApiToken, item_id: int, asked: inputs.Opinion) -> outputs.Item:
    with tokens.writing(token):
        item = presenting.items_of(token.chat_id).get(pk=item_id)
        taste.rate(item, liked=asked.liked)
    return get_item(token, item_id)


def save_item(token: ApiToken, item_id: int) -> outputs.Item:
    with tokens.writing(token):
        saving.save(presenting.items_of(token.chat_id).get(pk=item_id))
    return get_item(token, item_id)


def unsave_item(token: ApiToken, item_id: int) -> outputs.Item:
    with tokens.writing(token):
        item = presenting.items_of(token.chat_id).get(pk=item_id)
        saving.unsave(item)
    # Not read again: one that was kept only for being saved is no longer shown.
    return presenting.item(item).model_copy(update={"saved": False})


def _sources(token: ApiToken) -> QuerySet[Source]:
    return watching.sources_of(token.chat_id).filter(is_private=False)
