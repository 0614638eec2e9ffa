from twitter.models.accounts import AccountOverview, TwitterAccount
from twitter.models.offers import Offer
from twitter.models.public import PublicEntry, PublicFeed
from twitter.models.taste import Feedback, Taste
from twitter.models.tweets import Digest, Tweet

__all__ = [
    "AccountOverview",
    "Digest",
    "Feedback",
    "Offer",
    "PublicEntry",
    "PublicFeed",
    "Taste",
    "Tweet",
    "TwitterAccount",
]
