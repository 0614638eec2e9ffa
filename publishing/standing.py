"""What is and is not working for one user. Every screen that says so asks here, so they cannot disagree."""

from django.db.models import Exists, OuterRef, Q
from django.utils.functional import cached_property

from publishing.delivery import stoppages
from publishing.models import Delivery, Draft, Video
from publishing.schedule.pricing import held_back
from tenants.billing import budget
from tenants.connections import Accounts
from tenants.models import Problem, Tenant
from tenants.problems import service_problems
from tenants.scoping import TenantOwned
from twitter.models import Item, Source
from twitter.polling.readers import BILLED, is_billed
from twitter.watchlist.source_status import Halt, Reading
from twitter.watchlist.watching import sources_of

Kind = Problem.Kind


def _with(model: type[TenantOwned], *conditions: Q, **fields: object) -> Q:
    """Whether the problem's own user has such a row."""
    return Q(Exists(model.unscoped.filter(*conditions, chat=OuterRef("chat"), **fields)))


_IS_WATCHED = _with(Source, pk=OuterRef("subject"), is_paused=False)
_IS_RENDERING = _with(Video, pk=OuterRef("subject"), status=Video.Status.GENERATING)
_IS_STILL_WAITING = (
    (Q(reason="source") & _IS_WATCHED)
    | (Q(reason="draft") & _with(Delivery, pk=OuterRef("subject"), status__in=Draft.QUEUED))
    | (Q(reason="video") & _IS_RENDERING)
    | (Q(subject=0) & _with(Item, Item.UNFINISHED | Q(wants_draft=True)))
)
_IS_NEEDED_NO_MORE = (Q(activity="polling") & ~_with(Source, kind__in=BILLED, is_paused=False)) | (
    Q(activity="videos") & ~_with(Video, status=Video.Status.GENERATING)
)
# A row can outlast its problem, since nothing clears it once the work that met it is gone.
STILL_STANDS = (
    (Q(kind=Kind.SERVICE) & ~_IS_NEEDED_NO_MORE)
    | (Q(kind=Kind.STALL, told_at__isnull=False) & _IS_STILL_WAITING)
    | (Q(kind=Kind.DELAY) & _with(Delivery, status__in=Draft.QUEUED, last_error=OuterRef("message")))
    | (Q(kind=Kind.SOURCE) & _IS_WATCHED)
    | (Q(kind=Kind.MENTIONS) & ~Q(message=""))
    | (Q(kind=Kind.VIDEO) & _IS_RENDERING)
    | Q(kind=Kind.WEBHOOK)
)


class Standing:
    def __init__(self, tenant: Tenant) -> None:
        self._tenant = tenant

    @cached_property
    def reading(self) -> Reading:
        return Reading(self._tenant, held_back=held_back(self._tenant.chat_id))

    @cached_property
    def sources(self) -> dict[Source, Halt | None]:
        """Each source that is not muted, and why it is not being read."""
        watched = sources_of(self._tenant.chat_id).filter(is_paused=False).order_by("pk")
        return {source: self.reading.halt_of(source) for source in watched}

    @property
    def halt(self) -> Halt | None:
        """What stops all reading, or all reading of X for someone who watches it."""
        if not self._tenant.is_working:
            return Halt.PAUSED
        return self.reading.x_halt if any(map(is_billed, self.sources)) else None

    @property
    def halted_alone(self) -> list[tuple[Source, Halt]]:
        """The sources that are not being read for a reason of their own."""
        return [(source, halt) for source, halt in self.sources.items() if halt in (Halt.UNREADABLE, Halt.PACED)]

    @cached_property
    def problems(self) -> list[Problem]:
        """Each thing that is wrong, once. The budget's only record what the user was told, so `halt` says that."""
        standing = Problem.objects.for_chat(self._tenant.chat_id).filter(STILL_STANDS).order_by("pk")
        standing = standing.exclude(reason__in=(budget.WARNING, budget.REACHED))
        return list({each.reason if each.kind == Kind.SERVICE else each.in_words: each for each in standing}.values())

    @cached_property
    def posting_error(self) -> str:
        """What the posts that are due are waiting on."""
        chat_id = self._tenant.chat_id
        if problem := service_problems(chat_id).filter(activity__startswith="publishing").last():
            return problem.message
        stopped = stoppages.all_in_force(chat_id).first()
        if stopped is None:
            return ""
        is_one_of_several = len(Accounts(self._tenant).connected) > 1
        return f"{stopped}: {stopped.stop_error}" if is_one_of_several else stopped.stop_error
