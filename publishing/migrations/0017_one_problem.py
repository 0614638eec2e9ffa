from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0018_gather_problems"),
        ("publishing", "0016_account_sets"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="delivery",
            name="delay_told",
        ),
        migrations.RemoveField(
            model_name="inbox",
            name="failing_since",
        ),
        migrations.RemoveField(
            model_name="inbox",
            name="is_told",
        ),
        migrations.RemoveField(
            model_name="inbox",
            name="last_error",
        ),
        migrations.RemoveField(
            model_name="video",
            name="stale_told",
        ),
        migrations.DeleteModel(
            name="Stoppage",
        ),
    ]
