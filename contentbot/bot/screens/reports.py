"""The user's status, settings and spending."""

from datetime import datetime

from contentbot.bot.messages import Values, screen
from contentbot.cron.models import CycleRun
from publishing import scheduling
from publishing.holds import open_holds
from publishing.spending import spending_of
from publishing.summary import summary_of
from publishing.voice import build_price, voice_of
from tenants import ledger
from tenants.credentials import saved_key_names
from tenants.model_choice import has_model, has_shared_model
from tenants.models import Problem, Stall, Tenant
from twitter.taste import newest_feedback, taste_of
from twitter.watching import accounts_of

MAX_LISTED = 8


@screen
def status(user: Tenant) -> Values:
    accounts = accounts_of(user.chat_id).filter(is_paused=False)
    holds = open_holds(user.chat_id).select_related("draft")
    stalls = Stall.objects.for_chat(user.chat_id).exclude(cause="")
    return {
        "stall_causes": stalls.values_list("cause", flat=True).distinct()[:MAX_LISTED],
        "cycle": CycleRun.objects.for_chat(user.chat_id).order_by("pk").last(),
        "watching": accounts.count(),
        "troubled": accounts.exclude(trouble="")[:MAX_LISTED],
        "next_post": scheduling.queue_of(user.chat_id).first(),
        "held": holds.count(),
        "holds": holds[:MAX_LISTED],
        "problems": {problem.reason: problem for problem in Problem.objects.for_chat(user.chat_id)}.values(),
        "spent": ledger.total(ledger.this_month(user.chat_id)),
    }


@screen
def problem(user: Tenant, **_: str) -> Values:
    return {"spent": ledger.total(ledger.this_month(user.chat_id))}


@screen
def settings(user: Tenant) -> Values:
    return {"keys": saved_key_names(user.chat_id), "has_model": has_model(user)}


@screen
def models(user: Tenant) -> Values:
    return {**settings(user), "has_shared": has_shared_model()}


@screen
def spend(user: Tenant) -> Values:
    return {"spending": spending_of(user)}


@screen
def summary(user: Tenant, *, until: str) -> Values:
    return {"week": summary_of(user.chat_id, datetime.fromisoformat(until))}


@screen
def taste(user: Tenant, **_: bool) -> Values:
    return {"taste": taste_of(user.chat_id), "ratings": newest_feedback(user.chat_id).count()}


@screen
def voice(user: Tenant) -> Values:
    return {"voice": voice_of(user.chat_id), "price": build_price(user), "has_model": has_model(user)}
