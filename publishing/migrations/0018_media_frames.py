from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("publishing", "0017_one_problem"),
    ]

    operations = [
        migrations.AddField(
            model_name="media",
            name="frames",
            field=models.PositiveIntegerField(default=0, help_text="Of a video or a GIF. 0 if it is not known."),
        ),
    ]
