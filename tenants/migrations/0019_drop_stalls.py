from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("tenants", "0018_gather_problems")]

    operations = [migrations.DeleteModel(name="Stall")]
