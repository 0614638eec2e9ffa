from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0016_languages"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="problem",
            name="one_row_a_problem",
        ),
        migrations.AddField(
            model_name="connection",
            name="is_stop_firm",
            field=models.BooleanField(default=False, help_text="The network said how long to wait."),
        ),
        migrations.AddField(
            model_name="connection",
            name="stop_error",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="connection",
            name="stop_tries",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="connection",
            name="stopped_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="connection",
            name="stopped_until",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="problem",
            name="about",
            field=models.TextField(blank=True, help_text="What the user calls that subject."),
        ),
        migrations.AddField(
            model_name="problem",
            name="kind",
            field=models.CharField(
                choices=[
                    ("service", "Something to fix"),
                    ("stall", "Stalled work"),
                    ("delay", "Delayed post"),
                    ("source", "Unreadable source"),
                    ("mentions", "Unread mentions"),
                    ("video", "Slow video"),
                    ("webhook", "Failing webhook"),
                ],
                default="service",
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="problem",
            name="position",
            field=models.CharField(blank=True, help_text="How far stalled work had got.", max_length=200),
        ),
        migrations.AddField(
            model_name="problem",
            name="subject",
            field=models.BigIntegerField(
                default=0, help_text="The id of the source, account, delivery, video or webhook."
            ),
        ),
        migrations.AddField(
            model_name="problem",
            name="told_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name="problem",
            name="activity",
            field=models.CharField(blank=True, help_text="What ran into it. Only that can clear it.", max_length=32),
        ),
        migrations.AlterField(
            model_name="problem",
            name="reason",
            field=models.CharField(
                blank=True, help_text="A code for the failure, or the work that stalled.", max_length=32
            ),
        ),
        migrations.AddConstraint(
            model_name="problem",
            constraint=models.UniqueConstraint(
                fields=("chat", "kind", "subject", "reason", "activity"), name="one_row_a_problem"
            ),
        ),
    ]
