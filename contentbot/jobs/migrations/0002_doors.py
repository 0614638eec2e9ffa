from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial"), ("bot", "0004_hand_over_jobs")]

    operations = [
        migrations.AlterModelTable("job", None),
        migrations.AddField(
            "job",
            "door",
            models.CharField(
                choices=[("chat", "Chat"), ("api", "API")],
                default="chat",
                help_text="Where it was asked for.",
                max_length=10,
            ),
        ),
        migrations.AddConstraint(
            "job",
            models.UniqueConstraint(
                condition=models.Q(started_at__isnull=False), fields=["chat"], name="one_running_job_a_user"
            ),
        ),
    ]
