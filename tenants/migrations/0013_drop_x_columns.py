from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("tenants", "0012_mark_readers")]

    operations = [migrations.RemoveField("tenant", "x_user_id"), migrations.RemoveField("tenant", "x_premium")]
