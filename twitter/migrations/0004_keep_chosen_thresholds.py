from django.apps.registry import Apps
from django.db import migrations

ONLY_DEFAULT_SO_FAR = 6


def mark_chosen(apps: Apps, schema_editor: object) -> None:
    accounts = apps.get_model("twitter", "TwitterAccount")._default_manager
    accounts.exclude(threshold=ONLY_DEFAULT_SO_FAR).update(has_own_threshold=True)


class Migration(migrations.Migration):
    dependencies = [("twitter", "0003_free_sources")]

    operations = [migrations.RunPython(mark_chosen, migrations.RunPython.noop)]
