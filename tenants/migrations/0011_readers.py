from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("tenants", "0010_restored_at"), ("publishing", "0006_connect_x_accounts")]

    operations = [
        migrations.AddField(
            "connection",
            "is_reader",
            models.BooleanField(default=False, help_text="Its keys also read the user's sources on X."),
        ),
        migrations.AddConstraint(
            "connection",
            models.UniqueConstraint(condition=models.Q(is_reader=True), fields=["chat"], name="one_reader_a_user"),
        ),
        migrations.AddField(
            "credential",
            "connection",
            models.ForeignKey(
                blank=True, null=True, on_delete=models.CASCADE, related_name="+", to="tenants.connection"
            ),
        ),
        migrations.RenameField("tenant", "x_handle", "handle"),
        migrations.AlterField(
            "tenant",
            "handle",
            models.CharField(blank=True, help_text="Of their first account, to name them by.", max_length=50),
        ),
    ]
