"""The part of `moves.py` for what is now a `Problem`, or the stop on a `Connection`."""

from contentbot.api.models import Webhook
from publishing.models import Inbox
from tenants.models import Connection, Problem


def found(old, kind, subject, **also):
    return Problem.objects.for_chat(old["chat_id"]).filter(kind=kind, subject=subject, **also).first() or Problem()


def _stall(old):
    row = found(old, "stall", old["object_id"], reason=old["kind"])
    moved = {"kind": row.reason, "object_id": row.subject, "is_told": bool(row.told_at), "cause": row.message}
    return vars(row) | moved | {"id": old["id"]}


def _stoppage(old):
    account = old.get("connection_id")
    row = Connection.objects.for_chat(old["chat_id"]).get(**({"pk": account} if account else {"is_reader": True}))
    moved = {"error": row.stop_error, "tries": row.stop_tries, "is_firm": row.is_stop_firm}
    return old | moved | {"failed_at": row.stopped_at, "until": row.stopped_until}


def _inbox(old):
    problem = found(old, "mentions", old["connection_id"])
    since = problem.since if problem.message else None
    moved = {"last_error": problem.message, "failing_since": since, "is_told": bool(problem.told_at)}
    return vars(Inbox.unscoped.get(pk=old["id"])) | moved


def _webhook(old):
    return vars(Webhook.unscoped.get(pk=old["id"])) | {"is_failing": bool(found(old, "webhook", old["id"]).told_at)}


MOVED = {
    "api_webhook": _webhook,
    "publishing_inbox": _inbox,
    "publishing_stoppage": _stoppage,
    "tenants_stall": _stall,
}
