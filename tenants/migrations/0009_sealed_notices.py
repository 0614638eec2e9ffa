from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("tenants", "0008_model_prices")]

    operations = [
        migrations.AddField(
            model_name="notice",
            name="sealed",
            field=models.TextField(default="", editable=False),
            preserve_default=False,
        ),
    ]
