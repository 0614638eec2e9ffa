"""Give the first X account what the user's row held for it. Nothing is unsealed, so this needs no key."""

from django.db import migrations

X_KEYS = ("X_API_KEY", "X_API_SECRET", "X_ACCESS_TOKEN", "X_ACCESS_SECRET")


def mark_readers(apps, schema_editor):
    tenants, connections, credentials, problems = (
        apps.get_model("tenants", name)._base_manager for name in ("Tenant", "Connection", "Credential", "Problem")
    )
    for connection in connections.filter(disconnected_at=None).select_related("chat").order_by("connected_at", "pk"):
        tenant, names = connection.chat, [f"CONNECTION_{connection.pk}"]
        if (connection.network, connection.remote_id) == ("x", str(tenant.x_user_id)):
            connections.filter(pk=connection.pk).update(is_reader=True, limits={"is_premium": tenant.x_premium})
            activity = f"publishing:{connection.pk}"
            # Those are from before it read, and would stand in the way.
            problems.filter(chat=tenant, activity=activity).delete()
            problems.filter(chat=tenant, activity="publishing").update(activity=activity)
            names = X_KEYS
        credentials.filter(chat=tenant, name__in=names).update(connection=connection)
        tenants.filter(pk=tenant.pk, handle="").update(handle=connection.handle[:50])


class Migration(migrations.Migration):
    dependencies = [("tenants", "0011_readers")]

    operations = [migrations.RunPython(mark_readers, migrations.RunPython.noop)]
