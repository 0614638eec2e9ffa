from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("twitter", "0006_own_material")]

    operations = [
        migrations.RemoveConstraint(model_name="twitteraccount", name="watch_a_private_repository_once"),
        migrations.RenameField(model_name="twitteraccount", old_name="address", new_name="key"),
        migrations.AlterField(
            model_name="twitteraccount",
            name="key",
            field=models.TextField(
                blank=True, help_text="A free source's address. A feed's is sealed, and this is its hash."
            ),
        ),
        migrations.AddConstraint(
            model_name="twitteraccount",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_private", True)), fields=("chat", "key"), name="watch_a_private_repository_once"
            ),
        ),
        migrations.AddField(
            model_name="twitteraccount",
            name="sealed",
            field=models.TextField(default="", editable=False),
            preserve_default=False,
        ),
        migrations.AddField(
            model_name="publicfeed",
            name="sealed",
            field=models.TextField(default="", editable=False),
            preserve_default=False,
        ),
        migrations.AddField(
            model_name="publicfeed", name="host", field=models.CharField(blank=True, db_index=True, max_length=300)
        ),
        migrations.AddField(
            model_name="publicfeed",
            name="has_turn",
            field=models.BooleanField(default=False, help_text="On a host that has more feeds than it allows fetches."),
        ),
        migrations.AlterField(
            model_name="offer",
            name="kind",
            field=models.CharField(
                choices=[("list", "An X List"), ("follows", "An account's follows"), ("handles", "X handles")],
                max_length=8,
            ),
        ),
    ]
