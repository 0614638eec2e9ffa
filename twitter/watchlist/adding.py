"""One request to watch: first all its look-ups, then one transaction."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from django.db import transaction

from tenants.billing.ledger import x_price
from tenants.clients.errors import Reason, ServiceError
from tenants.context import Context
from tenants.errors import InvalidInput
from twitter.digests.waiting import unmute
from twitter.models import Folder, Offer, PublicFeed, Source
from twitter.models.sources import RUNNING, fresh_start, key_of, sealed_key
from twitter.polling import catching_up, readers
from twitter.sources import github
from twitter.sources.base import Fetched, Found, Profile
from twitter.sources.feeds import site
from twitter.sources.x import reader
from twitter.watchlist import offers
from twitter.watchlist.naming import Named
from twitter.watchlist.thresholds import inherit_thresholds

NOT_ANYONES_OWN = "A topic has many people’s posts, so it cannot be marked as yours."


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
        """`options` are set on every source that is named, whether or not it is new."""
        self._context = context
        self._options = options
        self._is_mine = bool(options.get("is_mine"))
        self._sources = Source.objects.for_chat(context.chat_id)
        watched = self._sources.filter(is_removed=False)
        self._on_x = {source.handle.lower(): source for source in watched if source.kind in reader.NAMES}
        self._keys = {source.key for source in watched}
        self._result = Watched()
        self._found: list[Found] = []
        self._private: list[Profile] = []
        self._folders: dict[str, Folder] = {}
        # What came in a file or a List. That does not undo the user's Pause or Remove. Each has its folder's name.
        self._in_bulk: dict[Profile, str] = {}

    def look_up(self, named: Named, *, imported: Mapping[str, str]) -> None:
        """`imported` has the addresses that came in a file, each with its folder's name."""
        context, result = self._context, self._result
        result.words, result.unknown = named.words, named.unreadable
        new = [each for each in named.addresses if self._keys.isdisjoint({each, sealed_key(site.KIND, each)})]
        offers.require_room(context.chat_id, len(self._new(named.handles)) + len(new))
        if named.handles and context.tenant.x_reader is None:
            result.previews.append(offers.keep_handles(context.chat_id, named.handles, is_mine=self._is_mine).pk)
        elif named.handles:
            try:
                self._look_up_or_offer(named.handles)
            except (InvalidInput, ServiceError) as error:
                if not (named.addresses or named.lists or named.follows):
                    raise
                result.failed.append((", ".join(f"@{handle}" for handle in named.handles), str(error)))
        for typed, outcome in readers.find(context, named.addresses).items():
            if isinstance(outcome, ServiceError):
                if outcome.reason == Reason.NOT_FOUND and (name := github.repository_in(typed)):
                    self._look_up_private(typed, name, missing=str(outcome))
                else:
                    result.failed.append((typed, str(outcome)))
            elif self._is_mine and outcome[0].kind in readers.TOPICS:
                result.failed.append((typed, NOT_ANYONES_OWN))
            else:
                self._found.append(outcome)
                if typed in imported:
                    self._in_bulk.setdefault(outcome[0], imported[typed])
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
        elif offer.kind == Offer.Kind.LIST:
            offers.require_room(offer.chat_id, offer.count)
            offers.require_affordable(self._context, offers.price_of(offer))
            members = self._context.x.list_members(int(offer.list_id), most=offer.count)
            self._found = [(reader.profile_of(user), None) for user in members]
            self._in_bulk = {profile: "" for profile, _ in self._found}
        else:
            self._found = [(Profile(*member), None) for member in offer.members]
            offers.require_room(offer.chat_id, sum(key_of(each) not in self._keys for each, _ in self._found))

    def save(self, *, catch_up: bool) -> Watched:
        with transaction.atomic():
            stored: dict[Source, Fetched | None] = {}
            # In one order for everyone, or two users with the same new feeds could each wait for the other.
            in_order = sorted(self._found, key=lambda found: found[0])
            shared = {profile: readers.reader_of(profile.kind).share(profile, first) for profile, first in in_order}
            for profile, first in [*((each, None) for each in self._private), *self._found]:
                source, created = self._store(profile, shared.get(profile))
                self._file(source, self._in_bulk.get(profile, ""))
                if source.is_paused and profile in self._in_bulk:
                    self._list(source, self._result.left_off)
                elif source not in stored:
                    stored[source] = first
                    self._start(source, is_new=created or source.is_paused, first=first)
            if "threshold" in self._options or self._folders:
                inherit_thresholds(self._context.chat_id)
        if catch_up:
            in_hand = {source: first for source, first in stored.items() if first}
            self._result.failed += catching_up.catch_up(self._context, list(stored), in_hand=in_hand)
        return self._result

    def _look_up_private(self, typed: str, name: str, *, missing: str) -> None:
        if not self._is_mine:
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
            self._result.previews.append(offers.keep_handles(self._context.chat_id, new, is_mine=self._is_mine).pk)
            handles = [handle for handle in handles if handle not in new]
        self._look_up_handles(handles)

    def _look_up_handles(self, handles: list[str]) -> None:
        """X bills each profile, so only new handles are looked up."""
        self._found += [(self._on_x[each.lower()].profile, None) for each in handles if each.lower() in self._on_x]
        if new := self._new(handles):
            offers.require_room(self._context.chat_id, len(new))
            offers.require_affordable(self._context, len(new) * x_price("user_read"))
        outcomes = reader.find(self._context, new)
        self._found += [outcome for outcome in outcomes.values() if not isinstance(outcome, ServiceError)]
        self._result.unknown[:0] = [each for each, outcome in outcomes.items() if isinstance(outcome, ServiceError)]

    def _store(self, profile: Profile, feed: PublicFeed | None) -> tuple[Source, bool]:
        identity = {"kind": profile.kind, "key": key_of(profile)}
        fields = {name: getattr(profile, name) for name in ("handle", "bio", "page_url", "is_person")}
        fields |= {"name": profile.name[:200], "feed": feed, "is_private": profile in self._private}
        if profile in self._private:
            fields["is_mine"] = True
        elif profile.kind == github.KIND:
            self._sources.filter(**identity, is_private=True).update(**fresh_start())
        if profile.is_secret:
            fields["sealed"] = Source.seal(self._context.chat_id, {"address": profile.address})
        starting = {**fields, "threshold": self._context.tenant.default_threshold}
        return self._sources.update_or_create(**identity, defaults=fields, create_defaults=starting)

    def _file(self, source: Source, name: str) -> None:
        """A source that is in a folder already stays there."""
        if name and not source.folder_id and not source.is_removed:
            if name not in self._folders:
                self._folders[name] = Folder.named(self._context.chat_id, name[: Folder.MAX_NAME].strip())
            self._sources.filter(pk=source.pk).update(folder=self._folders[name])

    def _start(self, source: Source, *, is_new: bool, first: Fetched | None) -> None:
        self._list(source, self._result.added if is_new else self._result.already)
        self._result.ids.append(source.pk)
        changes = self._options | ({**fresh_start(), **RUNNING} if is_new else {})
        if is_new and first and source.feed:
            # The shared feed may be behind the fetch just made, so what that fetch held is named too.
            had = [*first.keys, *(entry.last_key for entry in first.entries)]
            changes["cursor"] = {"after": source.feed.last_number, "had": had}
        elif is_new and first:
            changes["cursor"] = first.cursor
        self._sources.filter(pk=source.pk).update(**changes)
        if source.is_paused:
            unmute(source)
        vars(source).update(changes)

    def _list(self, source: Source, names: list[str]) -> None:
        names.append(source.handle)
        if not source.is_person:
            self._result.titles.append(source.handle)

    def _new(self, handles: list[str]) -> list[str]:
        return [handle for handle in handles if handle.lower() not in self._on_x]
