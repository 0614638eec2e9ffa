import django.db.models.deletion
import django.db.models.manager
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("publishing", "0009_others_replies_only"),
        ("tenants", "0008_model_prices"),
    ]

    operations = [
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_chosen", models.BooleanField(default=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("held", "Held"),
                            ("publishing", "Publishing"),
                            ("scheduled", "Scheduled"),
                            ("approved", "Approved"),
                            ("draft", "Draft"),
                            ("published", "Published"),
                            ("taken_down", "Taken Down"),
                            ("deleted", "Deleted"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(
                        default=1, help_text="Goes up with every change that the user can see."
                    ),
                ),
                (
                    "was_draft",
                    models.BooleanField(
                        default=False, help_text="It had a draft's id, which sent buttons still carry."
                    ),
                ),
                ("own_texts", models.JSONField(blank=True, default=list, help_text="One for each part.")),
                ("own_files", models.JSONField(blank=True, default=list, help_text="The ids of each part's media.")),
                (
                    "own_quote",
                    models.CharField(
                        blank=True, choices=[("none", "None"), ("link", "Link"), ("native", "Native")], max_length=6
                    ),
                ),
                ("own_reply_url", models.URLField(blank=True, max_length=1000)),
                ("options", models.JSONField(blank=True, default=dict)),
                (
                    "dropped_handles",
                    models.JSONField(blank=True, default=list, help_text="Those that lost their @ in its own texts."),
                ),
                (
                    "is_frozen",
                    models.BooleanField(default=False, help_text="It gets its own parts, whatever the draft says."),
                ),
                (
                    "quote",
                    models.CharField(
                        choices=[("none", "None"), ("link", "Link"), ("native", "Native")],
                        default="none",
                        help_text="As frozen.",
                        max_length=6,
                    ),
                ),
                ("consent_revision", models.PositiveIntegerField(blank=True, null=True)),
                ("scheduled_at", models.DateTimeField(blank=True, null=True)),
                (
                    "price",
                    models.DecimalField(
                        decimal_places=3, default=0, help_text="Held back from the budget.", max_digits=8
                    ),
                ),
                (
                    "source_waived",
                    models.BooleanField(default=False, help_text="Publish even though the source has changed."),
                ),
                ("due_at", models.DateTimeField(blank=True, help_text="Nobody works on it before this.", null=True)),
                (
                    "backoff_until",
                    models.DateTimeField(blank=True, help_text="The due-time loop also waits for this.", null=True),
                ),
                (
                    "waiting_since",
                    models.DateTimeField(blank=True, help_text="When its claim or its wait began.", null=True),
                ),
                (
                    "upload_at",
                    models.DateTimeField(blank=True, help_text="When to upload its media ahead of time.", null=True),
                ),
                ("claim", models.UUIDField(blank=True, null=True)),
                ("tries", models.PositiveIntegerField(default=0)),
                ("last_error", models.TextField(blank=True)),
                ("delay_told", models.BooleanField(default=False)),
                ("published_at", models.DateTimeField(blank=True, null=True)),
                ("metrics", models.JSONField(blank=True, default=dict)),
                ("measured_at", models.DateTimeField(blank=True, null=True)),
                ("measure_at", models.DateTimeField(blank=True, help_text="When to read its numbers next.", null=True)),
                (
                    "chat",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
                (
                    "connection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.connection"
                    ),
                ),
                (
                    "draft",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="publishing.draft"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
                "indexes": [
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="delivery_due_at"
                    ),
                    models.Index(
                        condition=models.Q(("upload_at__isnull", False)), fields=["upload_at"], name="delivery_upload"
                    ),
                    models.Index(
                        condition=models.Q(("waiting_since__isnull", False)),
                        fields=["waiting_since"],
                        name="delivery_waiting",
                    ),
                    models.Index(fields=["published_at"], name="delivery_published"),
                    models.Index(
                        condition=models.Q(("measure_at__isnull", False)),
                        fields=["measure_at"],
                        name="delivery_measure",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("is_chosen", True)),
                        fields=("draft", "connection"),
                        name="one_delivery_an_account",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(
                                ("consent_revision__isnull", False),
                                ("due_at__isnull", False),
                                ("is_chosen", True),
                                ("is_frozen", True),
                                ("status__in", ["scheduled", "publishing"]),
                            ),
                            models.Q(
                                models.Q(("status__in", ["scheduled", "publishing"]), _negated=True),
                                ("due_at__isnull", True),
                            ),
                            _connector="OR",
                        ),
                        name="due_only_with_consent",
                    ),
                ],
            },
            managers=[
                ("unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="draft",
            name="due_only_with_consent",
        ),
        migrations.RemoveConstraint(
            model_name="hold",
            name="one_question_at_a_time",
        ),
        migrations.AddField(
            model_name="draft",
            name="is_approved",
            field=models.BooleanField(default=False, help_text="Auto-approve wrote it, and it is untouched since."),
        ),
        migrations.AddField(
            model_name="mention",
            name="author_id",
            field=models.CharField(blank=True, help_text="Where its network prices an answer by it.", max_length=300),
        ),
        migrations.AlterField(
            model_name="draft",
            name="deleted_at",
            field=models.DateTimeField(blank=True, help_text="Set while it is deleted for every account.", null=True),
        ),
        migrations.AlterField(
            model_name="media",
            name="removed_from",
            field=models.ForeignKey(
                blank=True,
                help_text="Set while no part has it.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="publishing.draft",
            ),
        ),
        migrations.AlterField(
            model_name="part",
            name="draft",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="parts",
                to="publishing.draft",
            ),
        ),
        migrations.AddField(
            model_name="card",
            name="delivery",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="publishing.delivery",
            ),
        ),
        migrations.AddField(
            model_name="hold",
            name="delivery",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="holds",
                to="publishing.delivery",
            ),
        ),
        migrations.AddField(
            model_name="part",
            name="delivery",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="parts",
                to="publishing.delivery",
            ),
        ),
        migrations.AddField(
            model_name="version",
            name="delivery",
            field=models.ForeignKey(
                blank=True,
                help_text="If it alone changed.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="publishing.delivery",
            ),
        ),
        migrations.AddField(
            model_name="media",
            name="seconds",
            field=models.FloatField(default=0, help_text="How long a video lasts. 0 if it is not known."),
        ),
    ]
