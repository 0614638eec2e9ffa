from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0018_gather_problems"),
        ("api", "0003_teams"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="webhook",
            name="is_failing",
        ),
    ]
