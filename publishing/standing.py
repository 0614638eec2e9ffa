"""What is and is not working for one user. Every screen that says so asks here, so they cannot disagree."""

from functools import cached_property

from publishing.delivery import stoppages
from publishing.mentions.inboxes import open_inboxes
from publishing.models import Inbox
from publishing.schedule.pricing import held_back
from tenants.billing import budget
from tenants.connections import Accounts
from tenants.models import Problem, Tenant
from tenants.outbox import open_problems
from twitter.models import Source
from twitter.polling.readers import is_billed
from twitter.watchlist.source_status import Halt, Reading
from twitter.watchlist.watching import sources_of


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
        """One for each reason. The budget's only record what the user was told, and may be out of date."""
        by_reason = {problem.reason: problem for problem in open_problems(self._tenant.chat_id)}
        return [problem for reason, problem in by_reason.items() if reason not in (budget.WARNING, budget.REACHED)]

    @cached_property
    def posting_error(self) -> str:
        """What the posts that are due are waiting on."""
        chat_id = self._tenant.chat_id
        if problem := Problem.objects.for_chat(chat_id).filter(activity__startswith="publishing").last():
            return problem.message
        stoppage = stoppages.all_in_force(chat_id).first()
        if stoppage is None:
            return ""
        is_one_of_several = len(Accounts(self._tenant).connected) > 1
        return f"{stoppage.connection}: {stoppage.error}" if is_one_of_several else stoppage.error

    @cached_property
    def unread_inboxes(self) -> list[Inbox]:
        """The accounts whose mentions are wanted and are not being read."""
        return list(open_inboxes(self._tenant.chat_id).exclude(last_error="").select_related("connection"))
