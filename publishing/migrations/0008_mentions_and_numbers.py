import django.db.models.deletion
import django.db.models.manager
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("publishing", "0007_own_material"),
        ("tenants", "0007_mentions_and_numbers"),
    ]

    operations = [
        migrations.CreateModel(
            name="Inbox",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("since", models.DateTimeField(default=django.utils.timezone.now, help_text="Nothing older is read.")),
                ("cursor", models.JSONField(blank=True, default=dict, help_text="As its network writes it.")),
                ("last_error", models.TextField(blank=True)),
                ("failing_since", models.DateTimeField(blank=True, null=True)),
                ("is_told", models.BooleanField(default=False, help_text="The user knows that it is not being read.")),
            ],
            options={
                "verbose_name_plural": "inboxes",
            },
            managers=[
                ("unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Mention",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("remote_id", models.CharField(max_length=500)),
                ("url", models.URLField(blank=True, max_length=1000)),
                ("author", models.CharField(blank=True, max_length=300)),
                ("text", models.TextField(blank=True)),
                (
                    "extras",
                    models.JSONField(
                        blank=True, default=dict, help_text="Its content warning, and whether it is unlisted."
                    ),
                ),
                ("is_private", models.BooleanField(default=False, help_text="It is answered only on its own network.")),
                ("x_id", models.BigIntegerField(blank=True, null=True, verbose_name="X id")),
                ("x_author_id", models.BigIntegerField(blank=True, null=True, verbose_name="X author id")),
                ("posted_at", models.DateTimeField()),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "group",
                    models.BigIntegerField(blank=True, help_text="Shared by those told in one message.", null=True),
                ),
            ],
            managers=[
                ("unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddField(
            model_name="draft",
            name="measure_at",
            field=models.DateTimeField(blank=True, help_text="When to read its numbers next.", null=True),
        ),
        migrations.AddField(
            model_name="draft",
            name="measured_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddIndex(
            model_name="draft",
            index=models.Index(
                condition=models.Q(("measure_at__isnull", False)), fields=["measure_at"], name="draft_measure"
            ),
        ),
        migrations.AddField(
            model_name="inbox",
            name="chat",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"),
        ),
        migrations.AddField(
            model_name="inbox",
            name="connection",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.connection"
            ),
        ),
        migrations.AddField(
            model_name="mention",
            name="chat",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"),
        ),
        migrations.AddField(
            model_name="mention",
            name="connection",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.connection"
            ),
        ),
        migrations.AddIndex(
            model_name="mention",
            index=models.Index(fields=["chat", "group"], name="mention_group"),
        ),
        migrations.AddIndex(
            model_name="mention",
            index=models.Index(condition=models.Q(("group", None)), fields=["chat"], name="mention_untold"),
        ),
        migrations.AddIndex(
            model_name="mention",
            index=models.Index(
                condition=models.Q(("author", ""), _negated=True), fields=["received_at"], name="mention_unpurged"
            ),
        ),
        migrations.AddConstraint(
            model_name="mention",
            constraint=models.UniqueConstraint(fields=("connection", "remote_id"), name="store_a_mention_once"),
        ),
    ]
