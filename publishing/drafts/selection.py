"""What a card shows and a use case acts on: a draft with all its deliveries, or with just one of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Prefetch, Q, QuerySet, Subquery, prefetch_related_objects
from django.utils import timezone
from django.utils.functional import cached_property

from publishing.accounts.variants import Variant, variant_of
from publishing.delivery.states import is_touched, open_attempt, open_hold, open_holds
from publishing.drafts.cards import outdate_cards
from publishing.drafts.pieces import Piece, pieces_in, texts_in
from publishing.models import Delivery, Draft, Hold, Media
from publishing.networks import stand_in_for
from tenants.connections import Accounts
from tenants.errors import InvalidInput
from tenants.models import Connection


class Stale(InvalidInput):
    """The draft is no longer as the user last saw it."""

    def __init__(self, draft_id: int) -> None:
        super().__init__("That draft has changed since.")
        self.draft_id = draft_id


class Selection:
    """`only` is the delivery that was named. Naming a draft's one delivery is the same as naming the draft."""

    def __init__(self, draft: Draft, named: Delivery | None = None) -> None:
        self.draft = draft
        self.rows = sorted(draft.deliveries.all(), key=lambda delivery: delivery.pk)
        self.only = named if named and named.is_chosen and self.has_several else None
        if not self.rows and not draft.deleted_at:
            # It was written before the user had an account. Not the default, which can change under its card.
            first = self.accounts.connected[:1]
            self.rows = [Delivery(chat=draft.chat, draft=draft, connection=each) for each in first]

    @cached_property
    def accounts(self) -> Accounts:
        accounts = Accounts(self.draft.chat)
        for delivery in self.rows:
            delivery.connection = accounts[delivery.connection_id]
        return accounts

    @property
    def number(self) -> int:
        """What buttons and notices call it, and what use cases take as `draft_id`."""
        return self.only.number if self.only else self.draft.pk

    @property
    def revision(self) -> int:
        return (self.only or self.draft).revision

    @property
    def status(self) -> str:
        return (self.only or self.draft).status

    @property
    def has_several(self) -> bool:
        return sum(delivery.is_chosen for delivery in self.rows) > 1

    @property
    def chosen(self) -> list[Delivery]:
        return [self.only] if self.only else [delivery for delivery in self.rows if delivery.is_chosen]

    @property
    def deliveries(self) -> list[Delivery]:
        """The chosen ones that the user sees, in the order in which their accounts were connected."""
        shown = [(self.account_of(delivery), delivery) for delivery in self.chosen if self._is_shown(delivery)]
        return [delivery for _, delivery in sorted(shown, key=lambda pair: (pair[0].connected_at, pair[0].pk))]

    @property
    def single(self) -> Delivery | None:
        return deliveries[0] if len(deliveries := self.deliveries) == 1 else None

    @property
    def unfinished(self) -> list[Delivery]:
        return [delivery for delivery in self.chosen if not delivery.is_finished]

    @property
    def waiting(self) -> list[Delivery]:
        """Those that consent would be for. One whose account has gone does not stand in the way of the others."""
        left = [delivery for delivery in self.deliveries if not delivery.is_finished]
        return left if self.single else [delivery for delivery in left if self.account_of(delivery).is_connected]

    @property
    def connections(self) -> list[Connection]:
        """The connected accounts that it is for."""
        kept = (each for each in self.deliveries if each.status != Draft.Status.DELETED)
        return [account for account in map(self.account_of, kept) if account.is_connected]

    @property
    def hold(self) -> Hold | None:
        """The question that it waits on as a whole."""
        question, *others = {open_hold(delivery) for delivery in self.waiting} or {None}
        return question if question and not others and (self.single or not question.delivery_id) else None

    @property
    def is_at_rest(self) -> bool:
        """Whether no worker has any of it, and it is not over."""
        return self.status not in Draft.FINISHED and not any(delivery.claim for delivery in self.chosen)

    @property
    def is_apart(self) -> bool:
        """Whether its accounts are on their separate ways, each with a status and a card of its own."""
        if self.single or not self.deliveries or self.hold:
            return False
        if self.status == Draft.Status.DELETED:
            return any(map(is_touched, self.deliveries))
        return not self.waiting or any(delivery.status != Draft.Status.DRAFT for delivery in self.waiting)

    @cached_property
    def edited(self) -> Delivery | None:
        """The delivery that a change is for, if not the draft: the one named, or a lone one that has begun."""
        return self.only or (self.single if self.single and is_touched(self.single) else None)

    @property
    def pieces(self) -> list[Piece]:
        """What a change starts from."""
        return self.variant(self.edited).pieces if self.edited else pieces_in(self.draft)

    @property
    def unsent(self) -> dict[int, Piece]:
        """The pieces that can still be changed, by position."""
        is_over = self.status in Draft.FINISHED
        return {position: piece for position, piece in enumerate(self.pieces) if not piece.is_sent and not is_over}

    @property
    def text(self) -> str:
        return "\n\n".join(texts_in(self.pieces))

    @property
    def pictures(self) -> list[Media]:
        return [media for piece in self.pieces for media in piece.media if media.kind == Media.Kind.IMAGE]

    @property
    def quote(self) -> str:
        return self.variant(self.edited).quote if self.edited else self.draft.quote

    def account_of(self, delivery: Delivery) -> Connection:
        """Its account. If that one's keys were replaced, the new account takes its place, unless it has one already."""
        own, successor = self.accounts[delivery.connection_id], self.accounts.current(delivery.connection_id)
        if own == successor or delivery.is_finished:
            return own
        heirs = [
            each for each in self.rows if each.is_chosen and self.accounts.current(each.connection_id) == successor
        ]
        has_own = any(each.connection_id == successor.pk for each in heirs)
        return successor if not has_own and heirs[:1] == [delivery] else own

    def variant(self, delivery: Delivery) -> Variant:
        is_alone = sum(each.is_chosen and self._is_shown(each) for each in self.rows) <= 1
        return variant_of(delivery, self.account_of(delivery), self.accounts, is_alone=is_alone)

    def variants(self, deliveries: Sequence[Delivery] | None = None) -> list[Variant]:
        """What each account gets, of these deliveries or of all."""
        return [self.variant(delivery) for delivery in (self.deliveries if deliveries is None else deliveries)]

    def still_to_go(self) -> list[Variant]:
        """What consent would send. With no account, that is what the user could post by hand."""
        if self.deliveries:
            return self.variants(self.waiting)
        stand_in = stand_in_for(self.draft.chat)
        return [variant_of(Delivery(draft=self.draft), stand_in, self.accounts, is_alone=True)]

    def require_changeable(self) -> None:
        if not self.is_at_rest:
            raise Stale(self.number)
        for attempt in filter(None, map(open_attempt, self.unfinished)):
            network = attempt.connection.network_name
            raise InvalidInput(f"This draft may already be on {network}. Settle that first: see /status.")

    def _is_shown(self, delivery: Delivery) -> bool:
        is_begun = delivery.consent_revision or delivery.status != Draft.Status.DRAFT
        return bool(is_begun) or self.account_of(delivery).is_connected


def find(chat_id: int, draft_id: int, revision: int | None = None) -> Selection:
    """Read what a number names. With a revision, only if that is still the current one."""
    return _select(Draft.objects.for_chat(chat_id), Delivery.objects.for_chat(chat_id), draft_id, revision)


@contextmanager
def locked(chat_id: int, draft_id: int, revision: int | None = None) -> Iterator[Selection]:
    """Like `find`, with the draft and then all its deliveries locked. They are saved on the way out."""
    with transaction.atomic():
        deliveries = Delivery.objects.for_chat(chat_id).select_for_update().order_by("pk")
        selection = _select(_drafts_for_update(chat_id), deliveries, draft_id, revision)
        for delivery in selection.rows:
            if delivery.pk is None:
                delivery.save()
        seen = selection.draft.revision, _revisions(selection.rows)
        yield selection
        if seen[0] == selection.draft.revision and seen[1] != _revisions(selection.rows):
            # Its card shows each delivery, so its buttons are as old as theirs.
            selection.draft.revision += 1
        # Those that are switched off come first, since another may have taken over their account.
        _save(selection.draft, sorted(selection.rows, key=lambda delivery: delivery.is_chosen))


@contextmanager
def locked_delivery(chat_id: int, delivery_id: int) -> Iterator[Delivery]:
    """For a worker, which leaves the draft's other deliveries free for theirs. It must not change the revision."""
    with transaction.atomic():
        row = Delivery.objects.for_chat(chat_id).filter(pk=delivery_id)
        draft = _drafts_for_update(chat_id).get(pk=Subquery(row.values("draft")))
        delivery = row.select_for_update().get()
        delivery.draft = draft
        yield delivery
        if delivery.claim:
            delivery.save()
        else:
            _save(draft, [delivery])


def lock_draft(chat_id: int, draft_id: int) -> None:
    """Until the end of the transaction, for a worker that has read it already."""
    _drafts_for_update(chat_id).values_list("pk").get(pk=draft_id)


def _drafts_for_update(chat_id: int) -> QuerySet[Draft]:
    # A full lock would stop a worker from committing a hold, while it has a delivery that the caller needs next.
    return Draft.objects.for_chat(chat_id).select_for_update(no_key=True)


def _select(drafts: QuerySet[Draft], deliveries: QuerySet[Delivery], number: int, revision: int | None) -> Selection:
    draft = drafts.filter(pk=number).first() if number < Delivery.FIRST_NUMBER else None
    named_id = None if draft else number % Delivery.FIRST_NUMBER
    if draft is None:
        is_named = Q(pk=number - Delivery.FIRST_NUMBER) | Q(pk=number, was_draft=True)
        draft = drafts.get(pk=Subquery(deliveries.filter(is_named).values("draft")))
    prefetch_related_objects([draft], Prefetch("deliveries", deliveries), "deliveries__parts__media")
    named = next((each for each in draft.deliveries.all() if each.pk == named_id), None)
    if revision is not None and revision != (named or draft).revision:
        raise Stale(number)
    return Selection(draft, named)


def _revisions(deliveries: Sequence[Delivery]) -> list[int]:
    return [delivery.revision for delivery in deliveries]


def _save(draft: Draft, deliveries: Sequence[Delivery]) -> None:
    """Also keep in step what follows from all its deliveries: its place in the bin, and the question for them all."""
    for delivery in deliveries:
        delivery.save()
    draft.refresh_from_db(fields=["deliveries"])
    if statuses := {delivery.status for delivery in draft.chosen}:
        draft.deleted_at = (draft.deleted_at or timezone.now()) if statuses == {Draft.Status.DELETED} else None
    draft.save()
    asked = open_holds(draft.chat_id).filter(draft=draft)
    held = draft.deliveries.filter(status=Draft.Status.HELD)
    if Draft.Status.HELD not in statuses or not held.exclude(pk__in=asked.exclude(delivery=None).values("delivery")):
        asked.filter(delivery=None).update(resolved_at=timezone.now())
    outdate_cards(draft.chat_id, draft=draft)
