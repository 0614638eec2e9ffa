from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("bot", "0003_user_messages"), ("api", "0002_point_at_jobs")]

    operations = [migrations.SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("Job")])]
