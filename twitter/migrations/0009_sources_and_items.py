from django.db import migrations, models

TEXT_IDS = {
    "version": "Its newest id, where an edit gives it a new one.",
    "conversation": "Where a thread's posts come one by one, the key of its first.",
    "parent": "The id of the post that it answers, until threads are joined.",
    "quoted": "The id of a post that it quotes, if reading that costs.",
}


class Migration(migrations.Migration):
    dependencies = [("twitter", "0008_seal_addresses")]

    operations = [
        *(
            migrations.RemoveConstraint("twitteraccount", name)
            for name in (
                "watch_an_account_once",
                "watch_a_feed_once",
                "watch_a_private_repository_once",
                "account_has_a_source",
                "removed_account_is_paused",
            )
        ),
        migrations.RemoveIndex("twitteraccount", "account_watched"),
        migrations.RemoveConstraint("tweet", "store_a_tweet_once"),
        *(
            migrations.RemoveIndex("tweet", f"tweet_{name}")
            for name in (
                "status",
                "conversation",
                "wants_draft",
                "to_purge",
                "posted",
                "status_posted",
                "score_posted",
                "x_id",
                "edited",
            )
        ),
        migrations.RemoveConstraint("feedback", "one_opinion_a_post"),
        migrations.RenameModel("TwitterAccount", "Source"),
        migrations.RenameModel("Tweet", "Item"),
        migrations.RenameModel("AccountOverview", "SourceOverview"),
        migrations.RenameField("item", "account", "source"),
        migrations.RenameField("sourceoverview", "account", "source"),
        migrations.AddField(
            "source",
            "is_person",
            models.BooleanField(default=True, help_text="It has a handle and posts, not a title and articles."),
        ),
        migrations.AddField(
            "item",
            "article",
            models.TextField(default="", help_text="Shared with its copies in the user's other sources."),
            preserve_default=False,
        ),
        *(
            migrations.AddField("item", name, models.TextField(blank=True, help_text=help_text))
            for name, help_text in TEXT_IDS.items()
        ),
        migrations.AddField("feedback", "article", models.TextField(default=""), preserve_default=False),
        migrations.AddField("offer", "list_id", models.CharField("X List’s id", blank=True, max_length=20)),
    ]
