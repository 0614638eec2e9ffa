from django.db import migrations, models

RENAMED = {
    "source_first_id": ("source_article", "What it is about, as an item has it."),
    "source_id": ("source_version", "On X, the id of that post as it was read."),
    "source_author_id": ("source_author", "On X, the id of that post's author."),
}


class Migration(migrations.Migration):
    dependencies = [("publishing", "0012_drafts_as_written")]

    operations = [
        migrations.RemoveIndex("draft", "draft_source"),
        *(migrations.RenameField("draft", old, new) for old, (new, _) in RENAMED.items()),
        *(
            migrations.AlterField(
                "draft", new, models.TextField(blank=True, default="", help_text=help_text), preserve_default=False
            )
            for new, help_text in RENAMED.values()
        ),
        migrations.AddIndex("draft", models.Index(fields=["chat", "source_article"], name="draft_source")),
    ]
