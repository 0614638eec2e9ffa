from twitter.models.accounts import AccountOverview, TwitterAccount
from twitter.models.taste import Feedback, Taste
from twitter.models.tweets import Digest, Tweet

__all__ = ["AccountOverview", "Digest", "Feedback", "Taste", "Tweet", "TwitterAccount"]
