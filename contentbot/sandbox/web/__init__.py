from .feeds import Entry, Feed
from .service import Web

__all__ = ["Entry", "Feed", "Web"]
