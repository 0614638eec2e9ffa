"""The user's status, settings and spending."""

from datetime import datetime

from contentbot.bot.outbox.messages import Values, screen
from contentbot.cycle_runs import CycleRun
from publishing.delivery.states import open_holds
from publishing.results.spending import scheduled_past_cap, spending_of
from publishing.results.summary import summary_of
from publishing.schedule import scheduling
from publishing.standing import Standing
from publishing.writer.voice import build_price, voice_of
from tenants.billing import ledger
from tenants.clients.llm.prices import Price
from tenants.connections import with_problem
from tenants.keys.credentials import saved_key_names
from tenants.llm.model_choice import has_model, has_shared_model
from tenants.models import Problem, Tenant
from twitter.digests.gathering import times_in_quiet_hours
from twitter.ranking.sampling import items_left
from twitter.ranking.taste import newest_feedback, taste_of
from twitter.watchlist.source_status import Halt

MAX_LISTED = 8


@screen("status")
def status(user: Tenant) -> Values:
    standing = Standing(user)
    next_post = scheduling.queue_of(user.chat_id).first()
    holds = open_holds(user.chat_id).select_related("draft", "delivery__connection")
    # Sources and delayed posts have lines of their own.
    listed = [each for each in standing.problems if each.kind not in (Problem.Kind.SOURCE, Problem.Kind.DELAY)]
    return {
        "to_fix": [each for each in listed if each.kind == Problem.Kind.SERVICE],
        "others": [each for each in listed if each.kind != Problem.Kind.SERVICE][:MAX_LISTED],
        "cycle": CycleRun.objects.for_chat(user.chat_id).order_by("pk").last(),
        "standing": standing,
        "halted": standing.halted_alone[:MAX_LISTED],
        "more_halted": len(standing.halted_alone[MAX_LISTED:]),
        "next_post": next_post,
        "held": holds.count(),
        "holds": holds[:MAX_LISTED],
        "said": [
            standing.halt == Halt.X_NEEDS_USER and standing.reading.x_error,
            next_post and user.is_working and standing.posting_error,
        ],
        "spent": ledger.total(ledger.this_month(user.chat_id)),
    }


@screen("problem")
def problem(user: Tenant, *, reason: str = "", **_: str) -> Values:
    return {
        "spent": ledger.total(ledger.this_month(user.chat_id)),
        "account": with_problem(user.chat_id, reason),
        "past_cap": scheduled_past_cap(user),
    }


@screen("operator_changed")
def operator_changed(user: Tenant, **_: str) -> Values:
    return {"past_cap": scheduled_past_cap(user)}


@screen("problem_cleared")
def problem_cleared(user: Tenant, *, reason: str) -> Values:
    return {"account": with_problem(user.chat_id, reason)}


@screen("settings")
def settings(user: Tenant) -> Values:
    return {
        "keys": saved_key_names(user.chat_id),
        "has_model": has_model(user),
        "swallowed": times_in_quiet_hours(user),
    }


@screen("models")
def models(user: Tenant) -> Values:
    return {**settings(user), **model_price(user), "has_shared": has_shared_model()}


@screen("model_price_set")
def model_price(user: Tenant) -> Values:
    return {"price": Price.parse(user.model_price) if user.model_price else None}


@screen("spend")
def spend(user: Tenant) -> Values:
    standing = Standing(user)
    paced = [source for source, halt in standing.halted_alone if halt == Halt.PACED]
    return {"spending": spending_of(user), "standing": standing, "paced": paced, "past_cap": scheduled_past_cap(user)}


@screen("summary")
def summary(user: Tenant, *, until: str) -> Values:
    return {"week": summary_of(user.chat_id, datetime.fromisoformat(until))}


@screen("taste")
def taste(user: Tenant, **_: bool) -> Values:
    ratings = newest_feedback(user.chat_id).count()
    return {"taste": taste_of(user.chat_id), "ratings": ratings, "has_model": has_model(user)}


@screen("rating")
def rating(user: Tenant, **_: bool) -> Values:
    left = items_left(user.chat_id)
    return {"item": next(iter(left), None), "left": len(left)}


@screen("voice")
def voice(user: Tenant) -> Values:
    return {"voice": voice_of(user.chat_id), "price": build_price(user), "has_model": has_model(user)}
