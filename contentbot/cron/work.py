"""How far each piece of one user's work has got, read from stored rows alone."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, StrEnum, auto
from functools import cache

from django.db.models import Count, Max, Q
from django.utils import timezone

from publishing.models import Delivery, Draft, Video
from publishing.schedule.pricing import held_back
from publishing.writer import announcements
from tenants.billing.budget import Allowance
from tenants.models import Tenant
from tenants.problems import service_problems
from twitter.digests.gathering import has_due_items, is_quiet_now
from twitter.models import Digest, Item, Source
from twitter.polling.readers import is_billed
from twitter.polling.storing import told_unreadable
from twitter.ranking.scoring import is_scoring_stuck
from twitter.sources.x.cursor import position_of


class Kind(StrEnum):
    """These are stored, as a stall's reason."""

    SOURCE = auto()
    THREADS = auto()
    SCORING = auto()
    AUTO_DRAFTS = auto()
    DIGEST = auto()
    DRAFT = auto()
    VIDEO = auto()


class State(Enum):
    DUE = auto()
    RESTING = auto()  # in a wait that the user or a publisher chose
    CLOSED = auto()  # nothing is left to do, or another message speaks for it


@dataclass(frozen=True)
class Work:
    kind: str
    state: State
    position: str
    cause: str = ""
    object_id: int = 0
    name: str = ""


class Survey:
    """Lists the work that is waiting, and whatever is in `known`. `errors` has the last cycle's, by step."""

    def __init__(
        self, tenant: Tenant, *, known: Collection[tuple[str, int]], errors: dict[str, str], read_since: datetime
    ) -> None:
        self._tenant = tenant
        self._chat_id = tenant.chat_id
        self._known = known
        self._errors = errors
        self._read_since = read_since
        self._troubled = {problem.activity for problem in service_problems(tenant.chat_id)}
        self._items = Item.objects.for_chat(tenant.chat_id)

    def __iter__(self) -> Iterator[Work]:
        for find in (self._sources, self._threads, self._scoring, self._auto_drafts, self._digest):
            yield from find()
        yield from self._drafts()
        yield from self._videos()

    def _sources(self) -> Iterator[Work]:
        allowance = cache(lambda: Allowance(self._tenant, held_back=held_back(self._chat_id)))
        awaits_scoring = cache(lambda: is_scoring_stuck(self._chat_id))
        unreadable = cache(lambda: told_unreadable(self._chat_id))
        is_read = Q(last_error="", last_polled_at__gte=self._read_since)
        sources = Source.objects.for_chat(self._chat_id).filter(is_paused=False, is_private=False)
        sources = sources.filter(~is_read | Q(pk__in=self._ids(Kind.SOURCE))).select_related("feed")
        for source in sources.defer("feed__cursor"):
            feed, read_at = source.feed, source.last_polled_at
            is_current = not source.last_error and read_at is not None and read_at >= self._read_since
            if feed:
                is_resting = not feed.failures and bool(feed.next_check_at and feed.next_check_at > timezone.now())
            elif is_billed(source):
                is_resting = allowance().is_spent or allowance().is_paced(source.key) or awaits_scoring()
            else:
                is_resting = not source.last_error and (source.next_poll_at or self._read_since) > timezone.now()
            is_unreadable = bool(source.last_error) and source.pk in unreadable()
            is_told = is_unreadable or (is_billed(source) and "polling" in self._troubled)
            yield Work(
                Kind.SOURCE,
                _state(is_open=not is_current and not is_told, is_resting=is_resting),
                f"{is_current} {position_of(source)}",
                source.last_error or self._cause("poll"),
                source.pk,
                str(source),
            )

    def _threads(self) -> Iterator[Work]:
        # A thread may rightly wait for a day, so it counts only while its step fails.
        cause = self._cause("threads")
        if cause or self._ids(Kind.THREADS):
            unsettled = self._items.filter(status__in=[Item.Status.UNLINKED, Item.Status.SETTLING])
            oldest = unsettled.order_by("pk").values_list("pk", flat=True).first()
            is_open = bool(oldest) and "polling" not in self._troubled
            yield Work(Kind.THREADS, _state(is_open=is_open, is_resting=not cause), str(oldest), cause)

    def _scoring(self) -> Iterator[Work]:
        is_waiting = self._items.filter(status=Item.Status.PENDING).exists()
        if is_waiting or self._ids(Kind.SCORING):
            state = _state(is_open=is_waiting and "scoring" not in self._troubled)
            latest = self._items.aggregate(latest=Max("scored_at"))["latest"]
            yield Work(Kind.SCORING, state, str(latest), self._cause("score"))

    def _auto_drafts(self) -> Iterator[Work]:
        is_waiting = self._items.filter(wants_draft=True).exists()
        if is_waiting or self._ids(Kind.AUTO_DRAFTS):
            is_told = not self._troubled.isdisjoint({"auto_approve", announcements.ACTIVITY})
            cause = self._errors.get("announce") or self._cause("auto_approve")
            of_others = self._items.filter(wants_draft=True).exclude(status=Item.Status.OWN)
            is_resting = is_quiet_now(self._tenant) and not of_others.exists()
            state = _state(is_open=is_waiting and not is_told, is_resting=is_resting)
            written = Draft.objects.for_chat(self._chat_id).filter(origin=Draft.Origin.AUTO)
            yield Work(Kind.AUTO_DRAFTS, state, str(written.aggregate(last=Max("pk"))), cause)

    def _digest(self) -> Iterator[Work]:
        is_due = has_due_items(self._tenant)
        if is_due or self._ids(Kind.DIGEST):
            state = _state(is_open=self._items.filter(status=Item.Status.PICKED).exists(), is_resting=not is_due)
            made = Digest.objects.for_chat(self._chat_id).aggregate(last=Max("pk", default=0))["last"]
            yield Work(Kind.DIGEST, state, str(made), self._cause("digest"))

    def _drafts(self) -> Iterator[Work]:
        is_overdue = Q(status__in=Draft.QUEUED, scheduled_at__lte=timezone.now())
        is_out = Q(status=Draft.Status.PUBLISHED, pk__in=self._ids(Kind.DRAFT))
        for delivery in (
            Delivery.objects.for_chat(self._chat_id)
            .filter(is_overdue | is_out)
            .prefetch_related("connection", "draft")
            .annotate(sent=Count("parts", filter=Q(parts__remote_id__gt="")))
        ):
            is_told = delivery.connection.activity in self._troubled
            state = _state(is_open=delivery.status in Draft.QUEUED and not is_told)
            step = "publish_videos" if delivery.draft.origin == Draft.Origin.VIDEO else "publish_drafts"
            yield Work(Kind.DRAFT, state, str(delivery.sent), delivery.last_error or self._cause(step), delivery.pk)

    def _videos(self) -> Iterator[Work]:
        is_ready = Q(status=Video.Status.READY, pk__in=self._ids(Kind.VIDEO))
        for video in Video.objects.for_chat(self._chat_id).filter(Q(status=Video.Status.GENERATING) | is_ready):
            state = _state(is_open=video.status == Video.Status.GENERATING and "videos" not in self._troubled)
            cause = video.error or self._cause("check_videos") or "HeyGen is still rendering."
            yield Work(Kind.VIDEO, state, f"{video.status} {video.heygen_id}", cause, video.pk)

    def _ids(self, kind: str) -> list[int]:
        return [object_id for of_kind, object_id in self._known if of_kind == kind]

    def _cause(self, step: str) -> str:
        return self._errors.get(step) or self._errors.get("cycle", "")


def _state(*, is_open: bool, is_resting: bool = False) -> State:
    if not is_open:
        return State.CLOSED
    return State.RESTING if is_resting else State.DUE
