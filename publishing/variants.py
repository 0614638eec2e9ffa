"""What each account gets of a draft. Cards show this, and consent makes copies from it, so the two cannot differ."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import prefetch_related_objects

from publishing.models import Draft, Media, Mention, Part
from publishing.networks import rules_of
from publishing.networks.base import Rules
from publishing.text.mentions import handles_in, without_mentions
from tenants.connections import Accounts, not_connected
from tenants.errors import InvalidInput
from tenants.models import Connection, Tenant
from tenants.models.connections import X

MAX_PARTS = 25


class Piece(NamedTuple):
    """One post of a variant."""

    text: str
    media: list[Media]
    link: str = ""  # appended to the text
    part: Part | None = None  # if it is stored just so

    @property
    def outgoing_text(self) -> str:
        return f"{self.text} {self.link}".lstrip() if self.link else self.text

    @property
    def is_sent(self) -> bool:
        return bool(self.part and self.part.is_sent)


@dataclass
class Variant:
    """What one account gets. `draft` is the row that it comes from: the account's own copy, once there is one."""

    draft: Draft
    rules: Rules
    quote: Draft.Quote
    pieces: list[Piece] = field(default_factory=list)
    is_overridden: bool = False
    dropped_handles: list[str] = field(default_factory=list)
    split_problem: str = ""

    @property
    def connection(self) -> Connection:
        return self.rules.connection

    @property
    def options(self) -> dict[str, str]:
        return self.rules.options

    @property
    def reply_url(self) -> str:
        """The post that it goes under. A follow-up has one for each account."""
        return override_for(self.draft, self.connection).get("reply_url", self.draft.reply_url)

    @property
    def copy(self) -> Draft | None:
        return self.draft if self.draft.original_id else None

    @property
    def is_waiting(self) -> bool:
        """Whether consent for the whole post would be consent for this."""
        return not self.copy or (self.copy.status not in Draft.FINISHED and self.connection.is_connected)

    @property
    def is_as_stored(self) -> bool:
        return all(piece.part for piece in self.pieces)

    @property
    def lengths(self) -> list[int]:
        """Of each piece, to show beside `rules.limit`."""
        lengths = [self.rules.length(piece.outgoing_text) for piece in self.pieces]
        lengths[0] += self.rules.quote_room if self.quote == Draft.Quote.NATIVE else 0
        return lengths

    @property
    def price(self) -> Decimal:
        """Of what has not gone out yet."""
        unsent = (piece for piece in self.pieces if not piece.is_sent)
        first = self.pieces[0]
        discount = Decimal(0) if first.is_sent else self.rules.discount(self.draft, first.outgoing_text)
        return sum((self.rules.price(piece.outgoing_text, piece.media) for piece in unsent), Decimal(0)) - discount

    @property
    def reserve(self) -> Decimal:
        return self.price + self.rules.check_source_price(self.draft)

    @property
    def is_repeat(self) -> bool:
        """Whether this account has posted the same text before."""
        texts = [piece.text for piece in self.pieces if piece.text and not piece.is_sent]
        live = Part.objects.for_chat(self.draft.chat_id).exclude(remote_id="").filter(removed_at=None)
        return bool(self.connection.pk) and live.filter(text__in=texts, draft__connection=self.connection).exists()

    @property
    def warning(self) -> str:
        return self.rules.warning([media for piece in self.pieces if not piece.is_sent for media in piece.media])

    @cached_property
    def problem(self) -> str:
        """Why the network would refuse it."""
        if not self.connection.is_connected:
            return not_connected(self.connection)
        if self.split_problem:
            return self.split_problem
        if self.reply_url and not self.rules.can_reply(self.reply_url):
            return "This account cannot answer that post."
        for number, piece in enumerate(self.pieces, start=1):
            try:
                self._check(piece)
            except InvalidInput as problem:
                return f"Part {number}: {problem}" if len(self.pieces) > 1 else str(problem)
        if self.lengths[0] > self.rules.limit:
            return "The first part leaves no room for the quoted post’s link. Shorten it or split it into a thread."
        return ""

    def is_like(self, other: "Variant") -> bool:
        """Whether a card may show the two as one."""
        posts, others = (
            [(piece.outgoing_text, [(item.file.name, item.alt_text) for item in piece.media]) for piece in each.pieces]
            for each in (self, other)
        )
        return posts == others and self.quote == other.quote

    def split(self, piece: Piece) -> list[str]:
        """The texts that a piece makes if each is to fit."""
        reserved = self.rules.length(f" {piece.link}") if piece.link else 0
        if self.quote == Draft.Quote.NATIVE and piece is self.pieces[0]:
            reserved = self.rules.quote_room
        if piece.is_sent or self.rules.length(piece.text) + reserved <= self.rules.limit:
            return [piece.text]
        return self.rules.split(piece.text, reserve_first=reserved) or [piece.text]

    def _check(self, piece: Piece) -> None:
        if not piece.text.strip() and not piece.media:
            raise InvalidInput("There is nothing to post: add some text or a picture.")
        self.rules.check(piece.outgoing_text, piece.media)
        for media in piece.media:
            if unfit := media.unfit.get(self.connection.fitting_key):
                raise InvalidInput(unfit)


def chosen_accounts(accounts: Accounts, draft: Draft) -> list[Connection]:
    """Where it is to go. Only a row that has had consent can name an account that is disconnected."""
    if draft.connection_id:
        own, successor = accounts[draft.connection_id], accounts.current(draft.connection_id)
        is_inherited = successor != own and draft.status not in Draft.FINISHED and not _has_own_copy(successor, draft)
        return [successor if is_inherited else own]
    return accounts.among(draft.accounts) if draft.accounts else accounts.connected[:1]


def variants_of(tenant: Tenant, draft: Draft) -> list[Variant]:
    """One for each account that is chosen or has a copy, in the order in which they were connected."""
    accounts = Accounts(tenant)
    copies = [] if draft.connection_id else list(draft.copies.all())
    prefetch_related_objects(copies, "parts__media")
    variants = [_as_stored(copy, chosen_accounts(accounts, copy)[0]) for copy in copies]
    if not variants or draft.status not in (Draft.Status.COPIED, *Draft.FINISHED):
        served = {accounts.current(variant.connection.pk) for variant in variants}
        variants += adapt(draft, pieces_in(draft), accounts, but_for=served)
    return sorted(variants, key=lambda variant: (variant.connection.connected_at, variant.connection.pk))


def variants_to_check(tenant: Tenant, draft: Draft) -> list[Variant]:
    """Those still to go. With no account, the draft is judged by X's rules, which are the tightest."""
    variants = variants_of(tenant, draft) or [_as_stored(draft, Connection(chat=tenant, network=X))]
    return [variant for variant in variants if variant.draft is draft or variant.is_waiting]


def pieces_in(draft: Draft) -> list[Piece]:
    return [Piece(part.text, list(part.media.all()), part=part) for part in draft.parts.all()]


def adapt(
    draft: Draft, written: Sequence[Piece], accounts: Accounts, *, but_for: Collection[Connection] = ()
) -> list[Variant]:
    """What the chosen accounts make of what was written. For a new draft, it asks nothing of the database."""
    chosen = chosen_accounts(accounts, draft)
    others = [rules_of(connection) for connection in accounts.connected]
    variants = []
    for connection in chosen:
        if connection in but_for:
            continue
        variant = _begin(draft, connection, written)
        if not draft.connection_id:
            _adapt(variant, others, is_alone=len(chosen) == 1 and not but_for)
        variants.append(variant)
    return variants


def for_another_account(draft: Draft, post: Draft, connection: Connection) -> list[Piece]:
    """What one more account makes of a post that was written for others. `draft` is the new one."""
    written_for = [rules_of(row.connection) for row in (post, *post.copies.all()) if row.connection]

    def named_nobody(handle: str) -> bool:
        return not any(rules.is_own_handle(handle) for rules in written_for)

    written = [piece._replace(text=without_mentions(piece.text, named_nobody)[0]) for piece in pieces_in(post)]
    variant = _begin(draft, connection, written)
    _adapt(variant, [], is_alone=False)
    return variant.pieces


def override_for(draft: Draft, connection: Connection) -> dict[str, Any]:
    """Its "texts", "files", "quote", "options", "reply_url", "dropped" and "at" for one account, if they are set."""
    return draft.overrides.get(str(connection.pk), {})


def set_override(draft: Draft, connection: Connection, **values: Any) -> None:
    override = {name: value for name, value in (override_for(draft, connection) | values).items() if value}
    draft.overrides = {key: each for key, each in (draft.overrides | {str(connection.pk): override}).items() if each}


def share_quote(draft: Draft, quote: Draft.Quote) -> None:
    """Set it for every account, including any that had its own."""
    draft.quote = quote
    _clear_overrides(draft, "quote")


def kept_times(draft: Draft) -> dict[int, datetime]:
    """The time that each account had when its copy was taken back, by connection."""
    return {int(key): datetime.fromisoformat(each["at"]) for key, each in draft.overrides.items() if "at" in each}


def keep_times(draft: Draft, times: Mapping[int, datetime]) -> None:
    _clear_overrides(draft, "at")
    for connection_id, at in times.items():
        set_override(draft, Connection(pk=connection_id), at=at.isoformat())


def opening_for(rules: Rules, url: str) -> str:
    """What an answer to that post begins with. If its address names nobody, the mention may."""
    if rules.names_author(url):
        return rules.reply_opening(url)
    mentions = Mention.objects.for_chat(rules.connection.chat_id).filter(url=url)
    return rules.reply_opening(url, author=mentions.values_list("author", flat=True).first() or "")


def with_opening(text: str, opening: str) -> str:
    """An edit or a rewrite may have dropped it."""
    # `handles_in` reads only Latin names, and no port.
    is_there = text.startswith(opening) or opening.strip().lstrip("@").lower() in handles_in(text)
    return text if is_there else opening + text


def best_quote(draft: Draft, chosen: Sequence[Connection]) -> Draft.Quote:
    """Native means "wherever that can be done": the other accounts link."""
    if any(rules_of(connection).can_quote(draft) for connection in chosen):
        return Draft.Quote.NATIVE
    return Draft.Quote.LINK if draft.source_url else Draft.Quote.NONE


def _clear_overrides(draft: Draft, name: str) -> None:
    for key in list(draft.overrides):
        set_override(draft, Connection(pk=int(key)), **{name: None})


def _has_own_copy(connection: Connection, copy: Draft) -> bool:
    """Whether the post that `copy` belongs to has one for this account too."""
    others = Draft.objects.for_chat(copy.chat_id).filter(original=copy.original_id, connection=connection)
    return bool(copy.original_id) and others.exists()


def _as_stored(draft: Draft, connection: Connection) -> Variant:
    return _begin(draft, connection, pieces_in(draft))


def _begin(draft: Draft, connection: Connection, written: Sequence[Piece]) -> Variant:
    override = override_for(draft, connection)
    rules = rules_of(connection, override.get("options"))
    quote = Draft.Quote(draft.quote if draft.connection_id else override.get("quote", draft.quote))
    if quote == Draft.Quote.NATIVE and connection.pk and not draft.connection_id and not rules.can_quote(draft):
        quote = Draft.Quote.LINK
    first, *rest = written
    pieces = [first._replace(link=draft.source_url * (quote == Draft.Quote.LINK)), *rest]
    return Variant(draft, rules, quote, pieces, dropped_handles=[*override.get("dropped", ())])


def _adapt(variant: Variant, everywhere: list[Rules], *, is_alone: bool) -> None:
    """For one account alone, text that is too long stays a problem, which the user solves as they like."""

    def is_foreign(handle: str) -> bool:
        may_be_meant_elsewhere = not is_alone or any(rules.is_own_handle(handle) for rules in everywhere)
        return may_be_meant_elsewhere and not variant.rules.is_own_handle(handle)

    override = override_for(variant.draft, variant.connection)
    if texts := override.get("texts"):
        if files := override.get("files"):
            kept, link = Media.objects.for_chat(variant.draft.chat_id), variant.pieces[0].link
            variant.pieces = [Piece("", list(kept.filter(pk__in=media_ids)), link) for media_ids in files]
        variant.pieces, variant.is_overridden = _reworded(variant.pieces, texts), True
    else:
        for index, piece in enumerate(variant.pieces):
            text, dropped = without_mentions(piece.text, is_foreign)
            if dropped:
                variant.pieces[index] = piece._replace(text=text, part=None)
                variant.dropped_handles += dropped
    first = variant.pieces[0]
    opening = opening_for(variant.rules, variant.reply_url) if variant.draft.is_answer else ""
    if (text := with_opening(first.text, opening)) != first.text:
        variant.pieces[0] = first._replace(text=text, part=None)
    if not is_alone or not variant.is_as_stored:
        try:
            variant.pieces = _split(variant)
        except InvalidInput as problem:
            variant.split_problem = str(problem)


def _reworded(pieces: list[Piece], texts: list[str]) -> list[Piece]:
    """Files stay with their part, or go to the last one."""
    reworded = [Piece(text, [], "" if index else pieces[0].link) for index, text in enumerate(texts)]
    for index, piece in enumerate(pieces):
        reworded[min(index, len(texts) - 1)].media.extend(piece.media)
    return reworded


def _split(variant: Variant) -> list[Piece]:
    pieces = []
    for piece in variant.pieces:
        first, *rest = variant.split(piece)
        pieces += [piece._replace(text=first, part=None), *(Piece(text, []) for text in rest)] if rest else [piece]
    if len(pieces) > MAX_PARTS:
        raise InvalidInput(f"That makes {len(pieces)} parts; a thread can have up to {MAX_PARTS}.")
    return pieces
