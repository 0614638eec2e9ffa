from django.db import migrations


def adopt(apps, schema_editor):
    apps.get_model("jobs", "Job").unscoped.filter(name__startswith="api_").update(door="api")
    # These only pointed at the rows, and no cluster reads that queue.
    apps.get_model("django_q", "OrmQ").objects.filter(key="interactive").delete()
    # Staff keep their permissions.
    types = apps.get_model("contenttypes", "ContentType").objects.filter(model="job")
    if not types.filter(app_label="jobs").exists():
        types.filter(app_label="bot").update(app_label="jobs")


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0002_doors"),
        ("contenttypes", "0002_remove_content_type_name"),
        ("django_q", "0007_ormq"),
    ]

    operations = [migrations.RunPython(adopt, migrations.RunPython.noop)]
