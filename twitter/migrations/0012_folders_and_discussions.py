import django.core.validators
import django.db.models.deletion
import django.db.models.manager
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0014_charges_by_source"),
        ("twitter", "0011_drop_x_columns"),
    ]

    operations = [
        migrations.AddField(
            model_name="item",
            name="author",
            field=models.TextField(
                blank=True, db_default="", help_text="A handle, if its source has many people's posts."
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="discussion",
            field=models.TextField(blank=True, db_default="", help_text="Where an aggregator discusses the link."),
        ),
        migrations.AddField(
            model_name="offer",
            name="is_mine",
            field=models.BooleanField(db_default=False, default=False, verbose_name="the user’s own"),
        ),
        migrations.AddField(
            model_name="offer",
            name="sealed",
            field=models.TextField(default="", editable=False),
            preserve_default=False,
        ),
        migrations.AddField(
            model_name="source",
            name="is_paused_with_folder",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AlterField(
            model_name="offer",
            name="kind",
            field=models.CharField(
                choices=[
                    ("list", "An X List"),
                    ("follows", "An account's follows"),
                    ("handles", "X handles"),
                    ("topic", "Ways to watch some words"),
                    ("retry", "Feeds that an import could not read"),
                ],
                max_length=8,
            ),
        ),
        migrations.AlterField(
            model_name="source",
            name="has_own_threshold",
            field=models.BooleanField(default=False, help_text="Otherwise it follows its folder or its user."),
        ),
        migrations.CreateModel(
            name="Folder",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "threshold",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="For its sources that have none of their own. Without one, they follow the user's default.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10),
                        ],
                    ),
                ),
                (
                    "chat",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
            ],
            managers=[
                ("unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddField(
            model_name="source",
            name="folder",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="sources",
                to="twitter.folder",
            ),
        ),
        migrations.AddConstraint(
            model_name="folder",
            constraint=models.UniqueConstraint(fields=("chat", "name"), name="one_folder_a_name"),
        ),
    ]
