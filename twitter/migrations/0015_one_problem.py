from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0018_gather_problems"),
        ("twitter", "0014_relevance_of_old_items"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="source",
            name="trouble",
        ),
    ]
