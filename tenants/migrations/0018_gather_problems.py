"""Gather what each user has been told into `Problem`, so that nobody is told twice."""

from django.db import migrations
from django.db.models import F, Q
from django.utils import timezone


def _name(connection):
    return f"@{connection.handle} on {connection.network.replace('_', ' ').capitalize()}"


def _found(rows):
    """Yield the row that each problem comes from, whether it was told, and its columns."""
    for row in rows("tenants.Stall"):
        columns = {"reason": row.kind, "message": row.cause, "position": row.position, "since": row.since}
        yield row, row.is_told, columns | {"kind": "stall", "subject": row.object_id}
    # On X, a failure with no reason was not the source's own.
    for row in rows("twitter.Source").filter(~Q(trouble="") | (~Q(last_error="") & ~Q(kind="x"))):
        about = f"@{row.handle}" if row.is_person else row.handle
        yield row, row.trouble, {"kind": "source", "about": about, "reason": row.trouble, "message": row.last_error}
    for row in rows("publishing.Delivery").filter(Q(delay_told=True) | (Q(tries__gt=0) & ~Q(last_error=""))):
        columns = {"about": _name(row.connection), "activity": f"publishing:{row.connection_id}"}
        yield row, row.delay_told, columns | {"kind": "delay", "message": row.last_error}
    for row in rows("publishing.Inbox").filter(Q(is_told=True) | ~Q(last_error="")):
        columns = {"subject": row.connection_id, "about": _name(row.connection), "message": row.last_error}
        yield row, row.is_told, columns | {"kind": "mentions", "since": row.failing_since or timezone.now()}
    for row in rows("publishing.Video").filter(stale_told=True, status="generating"):
        yield row, True, {"kind": "video"}
    for row in rows("api.Webhook").filter(is_failing=True):
        yield row, True, {"kind": "webhook", "about": row.host, "message": row.last_error}


def gather(apps, schema_editor):
    def rows(label):
        return apps.get_model(label)._base_manager.all()

    problems, now = rows("tenants.Problem"), timezone.now()
    problems.update(told_at=F("since"))
    problems.bulk_create(
        problems.model(chat_id=row.chat_id, told_at=now if is_told else None, **{"subject": row.pk, **columns})
        for row, is_told, columns in _found(rows)
    )
    for stop in rows("publishing.Stoppage"):
        rows("tenants.Connection").filter(pk=stop.connection_id).update(
            stop_error=stop.error,
            stop_tries=stop.tries,
            stopped_at=stop.failed_at,
            stopped_until=stop.until,
            is_stop_firm=stop.is_firm,
        )


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0017_one_problem"),
        ("twitter", "0011_drop_x_columns"),
        ("publishing", "0014_name_subjects"),
        ("api", "0002_point_at_jobs"),
    ]

    operations = [migrations.RunPython(gather)]
