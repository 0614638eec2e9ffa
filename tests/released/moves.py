"""Where values that a release stored are kept now, if not in the same table and column.

Each function takes a row as the release stored it, and returns it as it can be read today, or None if it is gone.
"""

from django.contrib.contenttypes.models import ContentType

from contentbot.jobs.models import Job
from tests.released import publishing_moves
from twitter.models import Tweet, TwitterAccount
from twitter.sources.address_keys import OWN_LINK


def _account(old):
    row = TwitterAccount.unscoped.filter(pk=old["id"]).first()
    return row and vars(row) | {"address": row.address}


def _tweet(old):
    row = Tweet.unscoped.filter(pk=old["id"]).first()
    if row and OWN_LINK in row.extras:
        row.link = row.own_url
        del row.extras[OWN_LINK]
    return row and vars(row)


def _job(old):
    return Job.unscoped.filter(pk=old["id"]).values().first()


def _content_type(old):
    row = ContentType.objects.filter(pk=old["id"]).values().first()
    return row and row | {"app_label": row["app_label"].replace("jobs", "bot")}


MOVED = {
    "django_content_type": _content_type,
    "bot_job": _job,
    "twitter_twitteraccount": _account,
    "twitter_tweet": _tweet,
    **publishing_moves.MOVED,
}
