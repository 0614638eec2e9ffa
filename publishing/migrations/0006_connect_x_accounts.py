"""Give each X account a connection, and name it wherever its number stood."""

from django.db import migrations
from django.db.models import CharField, F, Value
from django.db.models.functions import Cast, Coalesce, Concat, NullIf
from django.utils import timezone


def connect_x_accounts(apps, schema_editor):
    def rows(name):
        return apps.get_model(name)._base_manager.all()

    drafts, attempts, videos = rows("publishing.Draft"), rows("publishing.Attempt"), rows("publishing.Video")
    media, connections = rows("publishing.Media"), rows("tenants.Connection")

    handles = dict.fromkeys(drafts.exclude(consent_x_user_id=None).values_list("chat_id", "consent_x_user_id"), "")
    handles |= dict.fromkeys(videos.exclude(publish_as=None).values_list("chat_id", "publish_as"), "")
    handles |= {row[:2]: row[2] for row in attempts.order_by("pk").values_list("chat_id", "x_user_id", "x_handle")}

    readers = {}
    for tenant in rows("tenants.Tenant").exclude(x_user_id=None):
        fields = {"remote_id": str(tenant.x_user_id), "handle": tenant.x_handle, "connected_at": tenant.joined_at}
        readers[tenant.pk] = connections.create(chat_id=tenant.pk, network="x", **fields)

    for (chat_id, x_user_id), handle in handles.items():
        connection = readers.get(chat_id)
        if connection is None or connection.remote_id != str(x_user_id):
            connection = connections.create(
                chat_id=chat_id,
                network="x",
                remote_id=str(x_user_id),
                handle=handle or str(x_user_id),
                disconnected_at=timezone.now(),
                replaced_by=connection,
            )
        drafts.filter(chat_id=chat_id, consent_x_user_id=x_user_id).update(connection=connection)
        attempts.filter(chat_id=chat_id, x_user_id=x_user_id).update(connection=connection)
        videos.filter(chat_id=chat_id, publish_as=x_user_id).update(accounts=[connection.pk])
        media.filter(chat_id=chat_id, uploaded_for=x_user_id).update(uploaded_to=connection, upload_id=F("x_media_id"))

    post_id = Cast("x_id", CharField())
    handle = Coalesce(NullIf("x_handle", Value("")), Value("i"))
    url = Concat(Value("https://x.com/"), handle, Value("/status/"), post_id)
    rows("publishing.Part").exclude(x_id=None).update(remote_id=post_id, url=url)
    attempts.exclude(x_id=None).update(remote_id=post_id)


class Migration(migrations.Migration):
    dependencies = [("publishing", "0005_connections_and_copies")]

    operations = [migrations.RunPython(connect_x_accounts, migrations.RunPython.noop)]
