"""Takes over the bot's table as it is."""

from django.db import migrations, models
from django.utils import timezone


class Migration(migrations.Migration):
    dependencies = [("bot", "0003_user_messages")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Job",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("sealed", models.TextField(editable=False)),
                        ("name", models.CharField(max_length=50)),
                        ("queued_at", models.DateTimeField(default=timezone.now)),
                        ("started_at", models.DateTimeField(blank=True, null=True)),
                        ("chat", models.ForeignKey(on_delete=models.CASCADE, related_name="+", to="tenants.tenant")),
                        (
                            "progress",
                            models.ForeignKey(
                                blank=True, null=True, on_delete=models.SET_NULL, related_name="+", to="tenants.notice"
                            ),
                        ),
                    ],
                    options={"db_table": "bot_job"},
                    managers=[("unscoped", models.Manager())],
                )
            ]
        )
    ]
