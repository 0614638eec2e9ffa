from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0006_connections"),
    ]

    operations = [
        migrations.AddField(
            model_name="tenant",
            name="pays_for_numbers",
            field=models.BooleanField(default=True, help_text="Read how posts did where that is billed."),
        ),
    ]
