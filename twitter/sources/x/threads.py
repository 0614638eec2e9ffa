"""Joining an author's chain of self-replies on X into one item."""

from contextlib import suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from tenants.billing.budget import Allowance
from tenants.clients.errors import Refused, ServiceError
from tenants.clients.x.client import MAX_PAGE, MIN_SEARCH_PAGE
from tenants.clients.x.objects import Post
from tenants.context import Context
from tenants.runtime.leases import Held
from twitter.digests.gathering import refresh_digest_of
from twitter.digests.waiting import withdraw_unwanted
from twitter.models import Item, Source
from twitter.polling.storing import store_entries
from twitter.ranking.scoring import is_scoring_stuck
from twitter.sources.x.cursor import entries_of, has_gap

Status = Item.Status

# After this long, a thread is scored with the parts that are here.
GIVE_UP_AFTER = timedelta(hours=24)


def settle_threads(context: Context, lease: Held, allowance: Allowance) -> int:
    """Returns the number of threads that became ready to score."""
    items = Item.objects.for_chat(context.chat_id)
    unsettled = items.filter(status__in=[Status.UNLINKED, Status.SETTLING]).select_related("source")
    if any(item.source.is_paused for item in unsettled):
        withdraw_unwanted(context.chat_id)
    conversations = {(item.source, item.conversation) for item in unsettled if not item.source.is_paused}
    if not conversations:
        return 0

    failure = None
    may_buy = not is_scoring_stuck(context.chat_id)
    incomplete = []
    for source, conversation_id in conversations:
        conversation = _Conversation(source, conversation_id)
        with lease.guarding():
            conversation.link()
        if conversation.needs_filling and (conversation.is_given_up or (may_buy and not failure)):
            context.check_wanted()
            try:
                conversation.fill(context, lease, allowance)
            except ServiceError as error:
                failure = error
        if conversation.orphans:
            incomplete.append(conversation_id)

    quiet = items.filter(status=Status.SETTLING, last_part_at__lte=_quiet_since())
    settled = quiet.exclude(conversation__in=incomplete).update(status=Status.PENDING)
    if failure:
        raise failure
    return settled


def _quiet_since() -> datetime:
    return timezone.now() - timedelta(minutes=settings.THREAD_QUIET_MINUTES)


class _Conversation:
    """One account's stored posts in one conversation."""

    def __init__(self, source: Source, conversation_id: str) -> None:
        self._source = source
        self._id = conversation_id
        self._is_someone_elses = False
        self._root: Item | None = None
        self.orphans: list[Item] = []

    @property
    def is_given_up(self) -> bool:
        return self.orphans[0].fetched_at < timezone.now() - GIVE_UP_AFTER

    @property
    def needs_filling(self) -> bool:
        """Searching is billed, so it waits until the thread is quiet and polling cannot bring the parts."""
        if not self.orphans or has_gap(self._source):
            return False
        return self.is_given_up or self.orphans[-1].posted_at <= _quiet_since()

    def link(self, *, is_final: bool = False) -> None:
        """Attach each self-reply to its parent's thread. In the final pass, a missing parent is taken as deleted."""
        in_conversation = Q(conversation=self._id) | Q(article=self._id) | Q(version=self._id)
        stored = Item.objects.for_chat(self._source.chat_id).filter(in_conversation, source=self._source)
        items = sorted(stored, key=lambda item: int(item.key))
        by_pk = {item.pk: item for item in items}
        by_version = {version: item for item in items for version in (item.key, item.version)}
        heads = (item for item in items if item.status not in (Status.UNLINKED, Status.PART, Status.DROPPED))
        self._root = next(heads, None)
        self.orphans = []
        for item in items:
            if item.status != Status.UNLINKED:
                continue
            parent = by_version.get(item.parent) or (self._root if is_final else None)
            if self._is_someone_elses or (parent and parent.status == Status.DROPPED):
                _change(item, status=Status.DROPPED, text="", extras={})
            elif parent and parent.status != Status.UNLINKED:
                _attach(item, head=by_pk[parent.head_id or parent.pk])
            elif is_final:
                _change(item, status=Status.SETTLING, last_part_at=item.posted_at)
                self._root = item
            else:
                self.orphans.append(item)
        if self.orphans and self._root and self._root.status == Status.PENDING:
            _change(self._root, status=Status.SETTLING, last_part_at=self._root.posted_at)

    def fill(self, context: Context, lease: Held, allowance: Allowance) -> None:
        """Buy what is missing, cheapest first. What cannot be paid for today is left for later."""
        for fetch in () if self.is_given_up else (self._fetch_parents, self._search):
            found = fetch(context, allowance)
            if found is None:
                return
            with lease.guarding():
                store_entries(self._source, entries_of(self._source, found))
                self.link()
            if not self.orphans:
                return
        with lease.guarding():
            self.link(is_final=True)

    def _fetch_parents(self, context: Context, allowance: Allowance) -> list[Post] | None:
        """Often a parent turns out to answer someone else, and then there is no thread to search for."""
        author_id = self._source.key
        present = {version for item in self.orphans for version in (item.key, item.version)}
        wanted = {item.parent for item in self.orphans if item.parent} - present
        wanted |= set() if self._root else {self._id}
        if not allowance.take(author_id, most=len(wanted), least=len(wanted)):
            return None
        found = []
        for post_id in sorted(map(int, wanted)):
            with suppress(Refused):
                found.append(context.x.post(post_id))
        allowance.give_back(author_id, len(wanted) - len(found))
        self._is_someone_elses = any(str(post.id) == self._id and str(post.author_id) != author_id for post in found)
        return [post for post in found if str(post.author_id) == author_id]

    def _search(self, context: Context, allowance: Allowance) -> list[Post] | None:
        author_id = self._source.key
        found: list[Post] = []
        token = None
        while len(found) < MAX_PAGE:
            if not (size := allowance.take(author_id, most=MAX_PAGE, least=MIN_SEARCH_PAGE)):
                return found or None
            page = context.x.conversation(int(self._id), author_id=int(author_id), size=size, token=token)
            allowance.give_back(author_id, size - len(page.posts))
            found += page.posts
            if not (token := page.next_token):
                break
        return found


def _attach(part: Item, *, head: Item) -> None:
    _change(part, status=Status.PART, head_id=head.pk)
    last_part_at = max(part.posted_at, head.last_part_at or part.posted_at)
    _change(head, last_part_at=last_part_at, status=Status.ANNOUNCED if head.announced_at else Status.SETTLING)
    refresh_digest_of(head)


def _change(item: Item, **fields: object) -> None:
    for name, value in fields.items():
        setattr(item, name, value)
    item.save(update_fields=list(fields))
