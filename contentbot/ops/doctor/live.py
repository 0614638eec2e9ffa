"""`doctor --live`: the one check that posts."""

from collections.abc import Callable, Iterator
from decimal import Decimal

from contentbot.ops.doctor.assumptions import PROBES
from contentbot.ops.doctor.findings import Finding, failed, note, ok
from contentbot.ops.doctor.trial import FAILURES, THREAD, Trial, price_of
from publishing.networks import can_read, is_by_hand
from tenants.connections import Accounts
from tenants.context import open_context
from tenants.errors import InvalidInput
from tenants.models import Connection

_SECONDS_AN_ACCOUNT = 3600


def accounts_to_try(chat_id: int) -> list[Connection]:
    with open_context(chat_id) as context:
        user = context.tenant
    if user.is_team:
        raise InvalidInput("A team posts only what an approver has agreed to. Try this on an account of your own.")
    if not user.is_working:
        raise InvalidInput("Nothing can be posted while this user is paused, disabled or blocking the bot.")
    if not (accounts := [each for each in Accounts(user).connected if not is_by_hand(each)]):
        raise InvalidInput("This user has no account that the bot posts to. Add one with `connect`.")
    return accounts


def prices_for(account: Connection) -> list[Decimal]:
    """Price each post that the account would get."""
    first, *rest = THREAD
    more = probe.more_posts if (probe := PROBES.get(account.network)) else ()
    return [price_of(account, first, with_picture=True), *(price_of(account, text) for text in (*rest, *more))]


def try_account(account: Connection, report: Callable[[Finding], None]) -> None:
    """Post, read back and measure. Whatever was posted is then deleted, even after an error or Ctrl-C."""
    with open_context(account.chat_id, seconds=_SECONDS_AN_ACCOUNT) as context:
        trial = Trial(context, account)
        try:
            for finding in _post_and_measure(trial):
                report(finding)
        except FAILURES as error:
            report(failed(trial.subject, str(error), fix="Put that right, and run this again."))
        finally:
            # All is deleted before anything is printed, which may fail too.
            for finding in list(trial.clean_up()):
                report(finding)


def _post_and_measure(trial: Trial) -> Iterator[Finding]:
    thread = trial.post(THREAD, with_picture=True)
    yield ok(trial.subject, f"Posted a thread with a picture: {thread.url}")
    if not can_read(trial.connection):
        yield note(trial.subject, "Its posts cannot be read back.")
        return
    waited = trial.wait_to_find(thread)
    if waited is None:
        yield failed(trial.subject, "Could not read it back.", fix="Check that the account’s posts can be seen.")
    else:
        yield ok(trial.subject, "Read it back.")
    if probe := PROBES.get(trial.connection.network):
        yield from probe.measure(trial, thread, waited)
        yield note(trial.subject, f"Not measured: {probe.unmeasured}.")
