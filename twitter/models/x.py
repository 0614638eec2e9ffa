"""The sources and items that are on X, under their own names."""

from django.db.models import Q

from twitter.models.items import Item
from twitter.models.sources import Source

KIND = "x"


class TwitterAccount(Source):
    """Its key is the account's id."""

    subset = Q(kind=KIND)

    class Meta:
        proxy = True
        verbose_name = "X account"


class Tweet(Item):
    """Its key is the post's id before any edit, and its version is the id after the latest."""

    subset = Q(source__kind=KIND)

    class Meta:
        proxy = True
