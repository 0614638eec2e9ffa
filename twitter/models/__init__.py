from twitter.models.embeddings import Embedding, PublicEmbedding
from twitter.models.folders import Folder
from twitter.models.items import Digest, Item
from twitter.models.offers import Offer
from twitter.models.pages import PublicPage
from twitter.models.public import PublicEntry, PublicFeed
from twitter.models.rules import WordRule
from twitter.models.sources import Source, SourceOverview
from twitter.models.taste import Feedback, Taste
from twitter.models.x import Tweet, TwitterAccount

__all__ = [
    "Digest",
    "Embedding",
    "Feedback",
    "Folder",
    "Item",
    "Offer",
    "PublicEmbedding",
    "PublicEntry",
    "PublicFeed",
    "PublicPage",
    "Source",
    "SourceOverview",
    "Taste",
    "Tweet",
    "TwitterAccount",
    "WordRule",
]
