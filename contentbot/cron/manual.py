"""A cycle that an operator asks for: by command, over HTTP or in the admin."""

from contentbot.bot.outbox.notices import deliver_for_a_while
from contentbot.cron.corrections import pull_back
from contentbot.cron.cycle import run_cycle
from contentbot.cron.housekeeping import tidy_if_due
from contentbot.cron.models import CycleRun
from tenants.users import find_active_user


def run_now(chat_id: int) -> CycleRun:
    """Needs no other process: the user's notices are delivered too. Raises UnknownUser or leases.Busy."""
    find_active_user(chat_id)
    pull_back()
    run = run_cycle(chat_id)
    deliver_for_a_while(chat_id)
    tidy_if_due()
    return run
