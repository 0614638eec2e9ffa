from django.db import migrations
from django.db.models import F

NEVER_ASKED = ["", "Not scored: this month’s budget is used up.", "Not scored: I pay for no scoring until you /resume."]


def give_relevance(apps, schema_editor):
    items = apps.get_model("twitter", "Item")._base_manager.using(schema_editor.connection.alias)
    items.exclude(score=None).update(relevance=(F("score") - 0.5) / 10)
    # Those that wait unscored, for want of a model or of budget, are ranked in the next cycle.
    items.filter(status="picked", score=None, reason__in=NEVER_ASKED).update(ranked_on="nothing")


class Migration(migrations.Migration):
    dependencies = [("twitter", "0013_built_in_ranking")]

    operations = [migrations.RunPython(give_relevance, migrations.RunPython.noop)]
