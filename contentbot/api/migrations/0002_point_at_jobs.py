from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("api", "0001_initial"), ("jobs", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField(
                    "apijob",
                    "job",
                    models.OneToOneField(
                        blank=True, null=True, on_delete=models.SET_NULL, related_name="+", to="jobs.job"
                    ),
                )
            ]
        )
    ]
