from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("tenants", "0013_drop_x_columns")]

    operations = [
        migrations.RenameField("charge", "author_id", "source_key"),
        migrations.AlterField(
            "charge",
            "source_key",
            models.CharField(blank=True, default="", help_text="Of the source whose post was read.", max_length=32),
            preserve_default=False,
        ),
    ]
