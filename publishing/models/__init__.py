from publishing.models.cards import Card
from publishing.models.deliveries import Attempt, Delivery, Hold, with_status
from publishing.models.drafts import Draft, Media, Part, Version
from publishing.models.mentions import Inbox, Mention
from publishing.models.reviews import Review
from publishing.models.sets import AccountSet
from publishing.models.videos import Video
from publishing.models.voice import Correction, Voice

__all__ = [
    "AccountSet",
    "Attempt",
    "Card",
    "Correction",
    "Delivery",
    "Draft",
    "Hold",
    "Inbox",
    "Media",
    "Mention",
    "Part",
    "Review",
    "Version",
    "Video",
    "Voice",
    "with_status",
]
