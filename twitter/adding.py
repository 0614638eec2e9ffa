"""One request to watch: first all its look-ups, then one transaction."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial

from django.db import transaction

from tenants.clients.errors import Reason, ServiceError
from tenants.clients.x.client import MAX_PAGE
from tenants.clients.x.objects import User
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.ledger import x_price
from tenants.storable import storable_json
from twitter import catching_up, offers, sharing
from twitter.finding import find_sources
from twitter.models import Offer, TwitterAccount
from twitter.models.accounts import fresh_start, key_of
from twitter.naming import Named
from twitter.sources import github
from twitter.sources.base import Fetched, Profile
from twitter.waiting import apply_thresholds, unmute


@dataclass
class Watched:
    """What came of a request. The first three hold handles; those that take no @ are also in `titles`."""

    added: list[str] = field(default_factory=list)
    already: list[str] = field(default_factory=list)
    left_off: list[str] = field(default_factory=list)  # paused or removed, and named only in a file or a List
    unknown: list[str] = field(default_factory=list)  # not found on X
    titles: list[str] = field(default_factory=list)
    failed: list[tuple[str, str]] = field(default_factory=list)  # what was named, and why it cannot be read
    words: list[str] = field(default_factory=list)  # left out as plain words
    previews: list[int] = field(default_factory=list)  # offers that wait for the user's yes
    ids: list[int] = field(default_factory=list)  # of the sources in `added` and `already`


class Adding:
    def __init__(self, context: Context, options: dict[str, object]) -> None:
        """`options` are set on every account that is named, whether or not it is new."""
        self._context = context
        self._options = options
        self._accounts = TwitterAccount.objects.for_chat(context.chat_id)
        accounts = self._accounts.filter(is_removed=False)
        self._by_handle = {account.handle.lower(): account for account in accounts if account.is_on_x}
        self._addresses = {account.key for account in accounts}
        self._known: list[TwitterAccount] = []
        self._result = Watched()
        self._users: list[User] = []
        self._found: list[tuple[Profile, Fetched | None]] = []
        self._private: list[Profile] = []
        # Addresses and X ids that came in a file or a List. That does not undo the user's Pause or Remove.
        self._in_bulk: set[str | int | None] = set()

    def look_up(self, named: Named, *, imported: Collection[str] = ()) -> None:
        context, result = self._context, self._result
        result.words, result.unknown = named.words, named.unreadable
        new_addresses = [each for each in named.addresses if self._addresses.isdisjoint({each, key_of("feed", each)})]
        offers.require_room(context.chat_id, len(self._new(named.handles)) + len(new_addresses))
        if named.handles and context.tenant.x_reader is None:
            result.previews.append(offers.keep_handles(context.chat_id, named.handles).pk)
        elif named.handles:
            try:
                self._look_up_or_offer(named.handles)
            except (InvalidInput, ServiceError) as error:
                if not (named.addresses or named.lists or named.follows):
                    raise
                result.failed.append((", ".join(f"@{handle}" for handle in named.handles), str(error)))
        for typed, outcome in find_sources(context, named.addresses).items():
            if not isinstance(outcome, ServiceError):
                self._found.append(outcome)
                self._in_bulk |= {outcome[0].address} if typed in imported else set()
            elif outcome.reason == Reason.NOT_FOUND and (name := github.repository_in(typed)):
                self._look_up_private(typed, name, missing=str(outcome))
            else:
                result.failed.append((typed, str(outcome)))
        groups = {f"List {list_id}": partial(offers.offer_list, context, list_id) for list_id in named.lists}
        groups |= {f"The follows of {typed}": partial(offers.offer_follows, context, typed) for typed in named.follows}
        for name, make_offer in groups.items():
            try:
                result.previews.append(make_offer().pk)
            except (InvalidInput, ServiceError) as error:
                result.failed.append((name, str(error)))

    def look_up_offer(self, offer: Offer) -> None:
        if offer.kind == Offer.Kind.HANDLES:
            self._look_up_handles(offer.members)
        elif offer.x_id:
            offers.require_room(offer.chat_id, offer.count)
            offers.require_affordable(self._context, offers.price_of(offer))
            self._users = self._context.x.list_members(offer.x_id, most=offer.count)
            self._in_bulk = {user.id for user in self._users}
        else:
            self._found = [(Profile(*member), None) for member in offer.members]
            offers.require_room(offer.chat_id, sum(each.address not in self._addresses for each, _ in self._found))

    def _look_up_private(self, typed: str, name: str, *, missing: str) -> None:
        if not self._options.get("is_mine"):
            hint = f" If it is a private one of yours, send /watch mine {name}" if self._context.has_github else ""
            self._result.failed.append((typed, missing + hint))
            return
        try:
            self._context.github.is_private(name)
        except ServiceError as error:
            self._result.failed.append((typed, f"{missing} {error}"))
        else:
            self._private.append(github.profile_of(name))

    def _look_up_or_offer(self, handles: list[str]) -> None:
        new = self._new(handles)
        if len(new) > offers.MOST_HANDLES_UNASKED:
            offers.require_affordable(self._context, len(new) * x_price("user_read"))
            self._result.previews.append(offers.keep_handles(self._context.chat_id, new).pk)
            handles = [handle for handle in handles if handle not in new]
        self._look_up_handles(handles)

    def _look_up_handles(self, handles: list[str]) -> None:
        """X bills each profile, so only new handles are looked up."""
        self._known += [self._by_handle[handle.lower()] for handle in handles if handle.lower() in self._by_handle]
        if new := self._new(handles):
            offers.require_room(self._context.chat_id, len(new))
            offers.require_affordable(self._context, len(new) * x_price("user_read"))
        for start in range(0, len(new), MAX_PAGE):
            self._users += self._context.x.users(new[start : start + MAX_PAGE])
        found = {user.handle.lower() for user in self._users}
        self._result.unknown[:0] = [handle for handle in new if handle.lower() not in found]

    def save(self, *, catch_up: bool) -> Watched:
        with transaction.atomic():
            stored = dict.fromkeys(self._known, False) | dict(map(self._store_user, self._users))
            in_hand: dict[int, Fetched] = {}
            # In one order for everyone, or two users with the same new feeds could each wait for the other.
            in_order = sorted(self._found, key=lambda found: found[0])
            feeds = {profile: sharing.feed_for(profile, first) for profile, first in in_order}
            for profile in self._private:
                private = {**self._fields(profile), "feed": None, "is_private": True, "is_mine": True}
                stored.setdefault(*self._store(private, kind=profile.kind, key=profile.address))
            for profile, first in self._found:
                if profile.kind == TwitterAccount.Kind.GITHUB:
                    gone_public = self._accounts.filter(is_private=True, key=profile.address)
                    gone_public.update(is_private=False, feed=feeds[profile], **fresh_start())
                account, created = self._store(self._fields(profile), feed=feeds[profile])
                stored.setdefault(account, created)
                in_hand |= {account.pk: first} if first else {}
            for account in [each for each in stored if each.is_paused and (each.x_id or each.address) in self._in_bulk]:
                del stored[account]
                self._list(account, self._result.left_off)
            for account, created in stored.items():
                self._start(account, is_new=created or account.is_paused, first=in_hand.get(account.pk))
            if "threshold" in self._options:
                apply_thresholds(self._context.chat_id)
        if catch_up:
            self._result.failed += catching_up.catch_up(self._context, list(stored), in_hand=in_hand)
        return self._result

    def _start(self, account: TwitterAccount, *, is_new: bool, first: Fetched | None) -> None:
        self._list(account, self._result.added if is_new else self._result.already)
        self._result.ids.append(account.pk)
        start = {**fresh_start(), "is_paused": False, "is_removed": False} if is_new else {}
        if is_new and first and account.feed:
            # The shared feed may be behind the fetch just made, so what that fetch held is named too.
            had = [*first.keys, *(entry.last_key for entry in first.entries)]
            start["cursor"] = {"after": account.feed.last_number, "had": storable_json(had)}
        self._accounts.filter(pk=account.pk).update(**self._options, **start)
        if account.is_paused:
            unmute(account)

    def _list(self, account: TwitterAccount, names: list[str]) -> None:
        names.append(account.handle)
        if not account.is_person:
            self._result.titles.append(account.handle)

    def _new(self, handles: list[str]) -> list[str]:
        return [handle for handle in handles if handle.lower() not in self._by_handle]

    def _fields(self, profile: Profile) -> dict[str, object]:
        fields = profile._asdict() | {"name": profile.name[:200]}
        return TwitterAccount.storing(self._context.chat_id, profile.kind, fields.pop("address")) | fields

    def _store_user(self, user: User) -> tuple[TwitterAccount, bool]:
        return self._store({"handle": user.handle, "name": user.name[:200], "bio": user.bio}, x_id=user.id)

    def _store(self, profile: dict[str, object], **identity: object) -> tuple[TwitterAccount, bool]:
        starting = {**profile, "threshold": self._context.tenant.default_threshold}
        return self._accounts.update_or_create(**identity, defaults=profile, create_defaults=starting)
