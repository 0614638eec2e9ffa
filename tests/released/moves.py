"""Where values that a release stored are kept now, if not in the same table and column.

Each function takes a row as the release stored it, and returns it as it can be read today, or None if it is gone.
"""

from django.contrib.contenttypes.models import ContentType

from contentbot.jobs.models import Job
from tenants.models import Connection, Problem, Tenant
from tests.released import problem_moves, publishing_moves, reading_moves


def _job(old):
    return Job.unscoped.filter(pk=old["id"]).values().first()


def _content_type(old):
    row = ContentType.objects.filter(pk=old["id"]).values().first()
    model = row and reading_moves.OLD_NAMES.get(row["model"], row["model"])
    return row and row | {"app_label": row["app_label"].replace("jobs", "bot"), "model": model}


def _tenant(old):
    if not (row := Tenant.objects.filter(pk=old["chat_id"]).first()):
        return None
    reader = row.x_reader or Connection()
    x = {"x_user_id": reader.x_user_id, "x_handle": reader.handle, "x_premium": reader.limits.get("is_premium", False)}
    return vars(row) | x


def _connection(old):
    row = Connection.unscoped.filter(pk=old["id"]).values().first()
    return row | {"limits": old["limits"]} if row and row["is_reader"] else row


def _problem(old):
    row = Problem.unscoped.filter(pk=old["id"]).values().first()
    reader = Tenant(chat_id=old["chat_id"]).x_reader
    return row | {"activity": "publishing"} if row and reader and row["activity"] == reader.activity else row


MOVED = {
    "tenants_connection": _connection,
    "tenants_problem": _problem,
    "tenants_tenant": _tenant,
    "django_content_type": _content_type,
    "bot_job": _job,
    **problem_moves.MOVED,
    **reading_moves.MOVED,
    **publishing_moves.MOVED,
}
