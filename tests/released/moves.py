"""Where values that a release stored are kept now, if not in the same table and column.

Each function takes a row as the release stored it, and returns it as it can be read today, or None if it is gone.
"""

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


MOVED = {"twitter_twitteraccount": _account, "twitter_tweet": _tweet}
