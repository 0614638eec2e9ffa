"""What each account gets of a draft. Cards show this, and consent freezes it, so the two cannot differ."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from django.utils.functional import cached_property

from publishing.drafts.pieces import Piece, files_in, pieces_in
from publishing.models import Delivery, Draft, Media, Mention, Part
from publishing.networks import rules_of
from publishing.networks.base import Rules
from publishing.text.mentions import handles_in, without_mentions
from tenants.connections import Accounts, not_connected
from tenants.errors import InvalidInput
from tenants.models import Connection

MAX_PARTS = 25


@dataclass
class Variant:
    """What one account gets."""

    delivery: Delivery
    rules: Rules
    quote: Draft.Quote
    pieces: list[Piece] = field(default_factory=list)
    dropped_handles: list[str] = field(default_factory=list)
    split_problem: str = ""
    is_joined: bool = False  # a thread that goes as one post

    @property
    def connection(self) -> Connection:
        return self.rules.connection

    @property
    def options(self) -> dict[str, str]:
        return self.rules.options

    @property
    def draft(self) -> Draft:
        return self.delivery.draft

    @property
    def lengths(self) -> list[int]:
        """Of each piece, to show beside its limit."""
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
        return bool(self.connection.pk) and live.filter(text__in=texts, delivery__connection=self.connection).exists()

    @property
    def warning(self) -> str:
        return self.rules.warning([media for piece in self.pieces if not piece.is_sent for media in piece.media])

    @property
    def composer_url(self) -> str:
        """The link that opens its first part in the network's own composer, for the user to post there."""
        first, has_link = self.pieces[0], self.quote != Draft.Quote.NONE
        if first.is_sent:
            return ""
        if self.rules.has_composer:
            return self.rules.composer_url(first.text, quoting=self.draft.source_url * has_link)
        return self.rules.composer_url(first.outgoing_text)

    @cached_property
    def problem(self) -> str:
        """Why the network would refuse it."""
        if not self.connection.is_connected:
            return not_connected(self.connection)
        if self.split_problem:
            return self.split_problem
        if self.delivery.reply_url and not self.rules.can_reply(self.delivery.reply_url):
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
            ([piece.outgoing_text for piece in each.pieces], files_in(each.pieces)) for each in (self, other)
        )
        return posts == others and self.quote == other.quote

    def split(self, piece: Piece) -> list[str]:
        """The texts that a piece makes if each is to fit."""
        reserved = self.rules.length(f" {piece.link}") if piece.link else 0
        if self.quote == Draft.Quote.NATIVE and piece is self.pieces[0]:
            reserved = self.rules.quote_room
        reserved += self.rules.limit - self.rules.limit_with(piece.media)
        if piece.is_sent or self.rules.length(piece.text) + reserved <= self.rules.limit:
            return [piece.text]
        return self.rules.split(piece.text, reserve_first=reserved) or [piece.text]

    def all_split(self) -> list[Piece]:
        pieces = []
        for piece in self.pieces:
            first, *rest = self.split(piece)
            pieces += [piece._replace(text=first, part=None), *(Piece(text, []) for text in rest)] if rest else [piece]
        if len(pieces) > MAX_PARTS:
            raise InvalidInput(f"That makes {len(pieces)} parts; a thread can have up to {MAX_PARTS}.")
        return pieces

    def _check(self, piece: Piece) -> None:
        if not piece.text.strip() and not piece.media:
            raise InvalidInput("There is nothing to post: add some text or a picture.")
        self.rules.check(piece.outgoing_text, piece.media)
        for media in piece.media:
            if (unfit := media.unfit.get(self.connection.fitting_key)) and self.rules.needs_fitting(media):
                raise InvalidInput(unfit)


def variant_of(
    delivery: Delivery,
    connection: Connection,
    accounts: Accounts,
    *,
    is_alone: bool,
    written: Sequence[Piece] | None = None,
) -> Variant:
    """What is frozen, or else what the account makes of the draft. Given what is `written`, it reads no row.

    For one account `is_alone`, text that is too long stays a problem, which the user solves as they like.
    """
    draft, rules = delivery.draft, rules_of(connection, delivery.options)
    quote = Draft.Quote(delivery.quote if delivery.is_frozen else delivery.own_quote or draft.quote)
    if quote == Draft.Quote.NATIVE and connection.pk and not delivery.is_frozen and not rules.can_quote(draft):
        quote = Draft.Quote.LINK
    first, *rest = written or pieces_in(delivery if delivery.is_frozen else draft)
    pieces = [first._replace(link=draft.source_url * (quote == Draft.Quote.LINK)), *rest]
    variant = Variant(delivery, rules, quote, pieces, [*delivery.dropped_handles] if delivery.own_texts else [])
    if not delivery.is_frozen and connection.pk:
        _adapt(variant, [rules_of(each) for each in accounts.connected], is_alone=is_alone)
    return variant


def variants_for(
    draft: Draft, written: Sequence[Piece], chosen: Sequence[Connection], accounts: Accounts
) -> list[Variant]:
    """What these accounts would get of a draft that is not saved yet."""
    as_stored = [piece._replace(part=Part(text=piece.text)) for piece in written]
    return [
        variant_of(Delivery(draft=draft, connection=each), each, accounts, is_alone=len(chosen) == 1, written=as_stored)
        for each in chosen
    ]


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


def _adapt(variant: Variant, everywhere: list[Rules], *, is_alone: bool) -> None:
    delivery = variant.delivery

    def is_foreign(handle: str) -> bool:
        may_be_meant_elsewhere = not is_alone or any(rules.is_own_handle(handle) for rules in everywhere)
        return may_be_meant_elsewhere and not variant.rules.is_own_handle(handle)

    if delivery.own_files:
        kept, link = Media.objects.for_chat(delivery.chat_id), variant.pieces[0].link
        variant.pieces = [Piece("", list(kept.filter(pk__in=media_ids)), link) for media_ids in delivery.own_files]
    if delivery.own_texts:
        variant.pieces = _reworded(variant.pieces, delivery.own_texts)
    else:
        for index, piece in enumerate(variant.pieces):
            text, dropped = without_mentions(piece.text, is_foreign)
            if dropped:
                variant.pieces[index] = piece._replace(text=text, part=None)
                variant.dropped_handles += dropped
    if variant.rules.joins_threads and len(variant.pieces) > 1:
        variant.pieces, variant.is_joined = [_joined(variant.pieces)], True
    first = variant.pieces[0]
    opening = opening_for(variant.rules, delivery.reply_url) if variant.draft.is_answer else ""
    if (text := with_opening(first.text, opening)) != first.text:
        variant.pieces[0] = first._replace(text=text, part=None)
    if not is_alone or not all(piece.part for piece in variant.pieces):
        try:
            variant.pieces = variant.all_split()
        except InvalidInput as problem:
            variant.split_problem = str(problem)


def _joined(pieces: list[Piece]) -> Piece:
    text = "\n\n".join(piece.text for piece in pieces if piece.text.strip())
    return Piece(text, [media for piece in pieces for media in piece.media], pieces[0].link)


def _reworded(pieces: list[Piece], texts: list[str]) -> list[Piece]:
    """Files stay with their part, or go to the last one."""
    reworded = [Piece(text, [], "" if index else pieces[0].link) for index, text in enumerate(texts)]
    for index, piece in enumerate(pieces):
        reworded[min(index, len(texts) - 1)].media.extend(piece.media)
    return reworded
