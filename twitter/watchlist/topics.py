"""Plain words name no source, so the user is offered the ways to watch them."""

import re
from collections import defaultdict

from django.db.models import QuerySet

from tenants.connections import Accounts
from tenants.models import Tenant
from tenants.parsing.decoding import strip_invisible
from twitter.models import Offer
from twitter.polling.readers import READERS
from twitter.sources.text import line
from twitter.watchlist.naming import sort_names

MOST_TOPICS = 5
_MOST_WORDS = 6
_MOST_CHARACTERS = 60
_SEPARATORS = re.compile(r"[,;\n，；、،]|\s(?=#)")


def offer_topics(user: Tenant, text: str) -> list[Offer]:
    """One for each topic in a message that has only a few short ones, and otherwise none. No request is made."""
    if not sort_names(text).has_only_words:
        return []
    phrases = (line(each).strip('"“”«».!?•- ') for each in _SEPARATORS.split(strip_invisible(text)))
    topics = list(dict.fromkeys(filter(None, phrases)))
    if len(topics) > MOST_TOPICS or any(len(t) > _MOST_CHARACTERS or len(t.split()) > _MOST_WORDS for t in topics):
        return []
    own = defaultdict(list)
    for account in Accounts(user).connected:
        own[account.network].append(account.server)
    offers = []
    for words in topics:
        ways = [way for reader in READERS for way in reader.ways_to_watch(words, own).items()]
        offer = topic_offers(user.chat_id).create(kind=Offer.Kind.TOPIC, title=words, count=len(ways), members=ways)
        offers.append(offer)
    return offers


def topic_offers(chat_id: int) -> QuerySet[Offer]:
    """The members of each are its ways: a label, and what to send to `watching.watch`."""
    return Offer.objects.for_chat(chat_id).filter(kind=Offer.Kind.TOPIC)
